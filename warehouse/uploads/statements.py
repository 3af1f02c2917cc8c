"""Tells what a file says that is new from what it only repeats. A repeat must undo no edit that was made since."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from warehouse.uploads.models import Upload
from warehouse.workforce.models import Statement

BATCH_IDS = 5000


class Topic(NamedTuple):
    """A later word on the same topic replaces an earlier one."""

    subject: str
    matter: str
    start: datetime


class FileValue(NamedTuple):
    """What a file says on a topic, and of whom. A worker who does not exist has no id."""

    worker_id: int | None
    digest: str


def digest(*values: object) -> str:
    return hashlib.sha256("\x1f".join(map(str, values)).encode()).hexdigest()[:32]


def latest_statements(upload: Upload, values: Mapping[Topic, FileValue]) -> dict[Topic, Statement]:
    stored = upload.site.statements.filter(matter__in={topic.matter for topic in values}).order_by("id")
    pairs = ((Topic(each.subject, each.matter, each.start), each) for each in stored.iterator())
    latest = {topic: statement for topic, statement in pairs if topic in values}
    return latest | _credit_original(upload, {topic: values[topic] for topic in values if topic not in latest})


def identical_uploads(upload: Upload) -> QuerySet[Upload]:
    """The earlier imports of the same bytes that were read the same way."""
    same = upload.site.uploads.in_force().filter(kind=upload.kind, sha256=upload.sha256, pk__lt=upload.pk)
    return same.filter(pk__in=[each.pk for each in same if each.options == upload.options])


def _credit_original(upload: Upload, values: Mapping[Topic, FileValue]) -> dict[Topic, Statement]:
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
        topic: new_statement(original, topic, value, value.worker_id)
        for topic, value in values.items()
        if value.worker_id not in overtaken
    }
    Statement.objects.bulk_create(made.values())
    first = Subquery(original.statements.filter(worker=OuterRef("worker")).order_by("id").values("pk")[:1])
    for records in original.postings, original.aliases, original.assignments:
        records.update(statement=first)
    return made


def note_repeats(upload: Upload, values: Mapping[Topic, FileValue], latest: Mapping[Topic, Statement]) -> set[Topic]:
    """Returns the topics on which the file says what the latest file said, and records that it did."""
    repeats = {topic for topic, each in latest.items() if values[topic] == (each.worker_id, each.digest)}
    by_uploads = defaultdict(list)
    for topic in repeats:
        by_uploads[(*latest[topic].repeated_by, upload.pk)].append(latest[topic].pk)
    for upload_ids, ids in by_uploads.items():
        _update(ids, repeated_by=list(upload_ids))
    return repeats


def new_statement(upload: Upload, topic: Topic, value: FileValue, worker_id: int | None) -> Statement:
    return Statement(site=upload.site, upload=upload, worker_id=worker_id, digest=value.digest, **topic._asdict())


def transfer_to_repeats(upload: Upload) -> None:
    """Before an undo: what a later upload repeated becomes that one's, and so stays."""
    in_force = set(upload.site.uploads.in_force().values_list("pk", flat=True)) - {upload.pk}
    by_successors = defaultdict(list)
    for pk, repeated_by in upload.statements.values_list("pk", "repeated_by"):
        if successors := tuple(each for each in repeated_by if each in in_force):
            by_successors[successors].append(pk)
    for (successor, *others), ids in by_successors.items():
        _update(ids, upload=successor, repeated_by=others)
    owner = Subquery(Statement.objects.filter(pk=OuterRef("statement")).values("upload"))
    for records in upload.postings, upload.aliases, upload.assignments:
        records.exclude(statement=None).update(upload=owner)


def _update(ids: list[int], **values: object) -> None:
    for first in range(0, len(ids), BATCH_IDS):
        Statement.objects.filter(pk__in=ids[first : first + BATCH_IDS]).update(**values)
