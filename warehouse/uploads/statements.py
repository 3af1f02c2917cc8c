"""Tells what a file says that is new from what it only repeats. A repeat must undo no edit that was made since."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from warehouse.uploads.models import Upload
from warehouse.workforce.models import Statement

IDS_AT_ONCE = 5000


class Topic(NamedTuple):
    """A later word on the same topic replaces an earlier one."""

    subject: str
    matter: str
    start: datetime


class Claim(NamedTuple):
    """What a file says on a topic, and of whom. A worker who does not exist has no id."""

    worker_id: int | None
    digest: str


def digest(*values: object) -> str:
    return hashlib.sha256("\x1f".join(map(str, values)).encode()).hexdigest()[:32]


def latest_statements(upload: Upload, claims: Mapping[Topic, Claim]) -> dict[Topic, Statement]:
    stored = upload.site.statements.filter(matter__in={topic.matter for topic in claims}).order_by("id")
    pairs = ((Topic(each.subject, each.matter, each.start), each) for each in stored.iterator())
    latest = {topic: statement for topic, statement in pairs if topic in claims}
    return latest | _credit_original(upload, {topic: claims[topic] for topic in claims if topic not in latest})


def identical_uploads(upload: Upload) -> QuerySet[Upload]:
    """The earlier imports of the same bytes that were read the same way."""
    same = upload.site.uploads.in_force().filter(kind=upload.kind, sha256=upload.sha256, pk__lt=upload.pk)
    return same.filter(pk__in=[each.pk for each in same if each.options == upload.options])


def _credit_original(upload: Upload, claims: Mapping[Topic, Claim]) -> dict[Topic, Statement]:
    """An identical file that was imported before statements were kept has said the same, so it gets them now."""
    original = identical_uploads(upload).order_by("pk").last()
    if not original or original.statements.exists():
        return {}
    if not (original.postings.exists() or original.assignments.exists()):  # it was only a repeat itself
        return {}
    later = upload.site.uploads.filter(kind=upload.kind, pk__gt=original.pk)
    overtaken = {None, *later.values_list("postings__worker", flat=True).distinct()}
    overtaken.update(later.values_list("assignments__worker", flat=True).distinct())
    made = {
        topic: new_statement(original, topic, claim, claim.worker_id)
        for topic, claim in claims.items()
        if claim.worker_id not in overtaken
    }
    Statement.objects.bulk_create(made.values())
    first = Subquery(original.statements.filter(worker=OuterRef("worker")).order_by("id").values("pk")[:1])
    for records in original.postings, original.aliases, original.assignments:
        records.update(statement=first)
    return made


def note_repeats(upload: Upload, claims: Mapping[Topic, Claim], latest: Mapping[Topic, Statement]) -> set[Topic]:
    """Returns the topics on which the file says what the latest file said, and records that it did."""
    repeats = {topic for topic, each in latest.items() if claims[topic] == (each.worker_id, each.digest)}
    by_uploads = defaultdict(list)
    for topic in repeats:
        by_uploads[(*latest[topic].repeated_by, upload.pk)].append(latest[topic].pk)
    for upload_ids, ids in by_uploads.items():
        _update(ids, repeated_by=list(upload_ids))
    return repeats


def new_statement(upload: Upload, topic: Topic, claim: Claim, worker_id: int | None) -> Statement:
    return Statement(site=upload.site, upload=upload, worker_id=worker_id, digest=claim.digest, **topic._asdict())


def pass_on(upload: Upload) -> None:
    """Before an undo: what a later upload repeated becomes that one's, and so stays."""
    in_force = set(upload.site.uploads.in_force().values_list("pk", flat=True)) - {upload.pk}
    by_heirs = defaultdict(list)
    for pk, repeated_by in upload.statements.values_list("pk", "repeated_by"):
        if heirs := tuple(each for each in repeated_by if each in in_force):
            by_heirs[heirs].append(pk)
    for (heir, *others), ids in by_heirs.items():
        _update(ids, upload=heir, repeated_by=others)
    owner = Subquery(Statement.objects.filter(pk=OuterRef("statement")).values("upload"))
    for records in upload.postings, upload.aliases, upload.assignments:
        records.exclude(statement=None).update(upload=owner)


def _update(ids: list[int], **values: object) -> None:
    for first in range(0, len(ids), IDS_AT_ONCE):
        Statement.objects.filter(pk__in=ids[first : first + IDS_AT_ONCE]).update(**values)
