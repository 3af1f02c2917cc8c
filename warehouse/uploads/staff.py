"""Finding and making the workers, teams and roles that a file names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.spans import Span
from warehouse.readers.staff.people import SiteVocabulary
from warehouse.readers.workers import WorkerRow
from warehouse.sites.models import Site
from warehouse.spelling import Spellings
from warehouse.traces.models import Tag
from warehouse.uploads.models import Upload
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import names_changed
from warehouse.workforce.models import Alias, JobRole, Team, Worker
from warehouse.workforce.naming import WorkerLookup, employers, without_stand_ins
from warehouse.workforce.patterns import hours_by_day

Named = TypeVar("Named", Worker, Tag, Team)
Row = TypeVar("Row", Span, WorkerRow)


class Mention(NamedTuple):
    worker: str
    name: str
    at: datetime


def site_vocabulary(site: Site) -> SiteVocabulary:
    hours = hours_by_day(site)
    return SiteVocabulary(
        patterns={name: versions[-1][1] for name, versions in hours.items()},
        case_variants=set().union(*(known.case_variants for known in _spellings(site).values())),
        hours_from={name: versions for name, versions in hours.items() if len({text for _, text in versions}) > 1},
    )


def _spellings(site: Site) -> dict[str, Spellings]:
    return {
        "worker": Spellings(without_stand_ins(site.workers.all()).values_list("code", flat=True)),
        "team": Spellings(site.teams.values_list("name", flat=True)),
        "role": Spellings(site.roles.values_list("name", flat=True)),
        "employer": employers(site),
    }


def as_the_site_spells(site: Site, rows: Sequence[Row], codes: Sequence[str]) -> list[Row]:
    """The rows with these workers' ids, and with teams, roles and employers in the letter case that they have."""
    known = _spellings(site)
    team, role = (
        _present_names(groups.all(), known[name]) for name, groups in (("team", site.teams), ("role", site.roles))
    )
    employer = known["employer"]
    return [
        replace(row, worker=code, team=team(row.team), role=role(row.role), employer=employer(row.employer))
        for row, code in zip(rows, codes, strict=True)
    ]


def _present_names(groups: Iterable[Team | JobRole], spelling: Spellings) -> Callable[[str], str]:
    """A name that a team or role had before it was renamed or merged still means it, unless another has it now."""
    names = {former.casefold(): group.name for group in groups for former in group.former_names}
    for group in groups:
        names.pop(group.name.casefold(), None)
    return lambda name: names.get(name.casefold()) or spelling(name)


def worker_codes(upload: Upload, mentions: Sequence[Mention], kinds: Sequence[str]) -> list[str]:
    """The id of each one's worker, who is found by an id or alias of these kinds, or else by a name of their own."""
    site = upload.site
    names = WorkerLookup(site)
    workers = without_stand_ins(site.workers.all()).in_bulk()
    namesakes = defaultdict(list)
    for worker in workers.values():
        namesakes[_name_key(worker.name)].append(worker)
    codes, unknown = [], set()
    for mention in mentions:
        if pk := names.find(mention.worker, mention.at, kinds):
            codes.append(workers[pk].code)
        elif not mention.name and (found := namesakes.get(_name_key(mention.worker))):
            codes.append(_only_namesake(found, mention, site).code)
        else:
            codes.append(mention.worker)
            unknown.add((mention.worker, _name_key(mention.name)))
    named_here = set(codes)
    _give_ids(upload, unknown, [worker for worker in workers.values() if worker.code not in named_here])
    return codes


def _name_key(name: str) -> str:
    """The same for “Lee, Ann” and “Ann Lee”."""
    return " ".join(sorted(name.casefold().replace(",", " ").split()))


def _only_namesake(namesakes: list[Worker], mention: Mention, site: Site) -> Worker:
    day = site.local_date(mention.at)
    present = [worker for worker in namesakes if day <= (worker.left_on or day)] or namesakes
    if len(present) > 1:
        codes = some_of([worker.code for worker in present])
        raise BadFile(f"“{mention.worker}” is the name of several workers ({codes}). Give the file a column of ids.")
    return present[0]


def _give_ids(upload: Upload, unknown: set[tuple[str, str]], others: Iterable[Worker]) -> None:
    """Someone whose name has served as their id gets the id that the file has beside that name."""
    by_name = {_name_key(worker.code): worker for worker in others if not worker.code.isdecimal()}
    bearers, given = Counter(name for _, name in unknown), set()
    for code, name in sorted(unknown):
        if (worker := by_name.get(name)) and bearers[name] == 1 and code not in given:
            upload.aliases.create(site=upload.site, worker=worker, kind=Alias.Kind.ID, value=worker.code)
            _change_id(worker, code)
            given.add(code)
    if given:
        upload.notes.append(f"Workers who were known only by name, and now have their id: {len(given):,}.")


def take_back_ids(upload: Upload) -> None:
    """Unless a later file has used the id, or another worker has the old one."""
    for alias in upload.aliases.filter(kind=Alias.Kind.ID).select_related("worker"):
        worker = alias.worker
        mentions = worker.roster_entries, worker.assignments, worker.postings, worker.statements
        used = any(rows.filter(upload__gt=upload.pk).exists() for rows in mentions)
        if not used and not without_stand_ins(upload.site.workers.filter(code=alias.value)).exists():
            _change_id(worker, alias.value)
        alias.delete()


def _change_id(worker: Worker, code: str) -> None:
    Worker.objects.filter(pk=worker.pk).update(code=code)
    worker.shifts.changed(Cause.NAMES)
    names_changed(worker.site)


def imported_workers(site: Site, codes: Iterable[str]) -> dict[str, Worker]:
    return _find_or_make(without_stand_ins(site.workers.all()), site, "code", codes, origin=Worker.Origin.IMPORTED)


def teams_named(site: Site, names: Iterable[str]) -> dict[str, Team]:
    return _find_or_make(site.teams.all(), site, "name", names)


def roles_named(site: Site, names: Iterable[str]) -> dict[str, JobRole]:
    return {name: JobRole.named(site, name) for name in sorted(set(names) - {""})}


def worn_tags_named(site: Site, codes: Iterable[str]) -> dict[str, Tag]:
    tags = _find_or_make(site.tags.all(), site, "code", codes)
    if trucks := [code for code, tag in tags.items() if tag.kind != Tag.Kind.WORN]:
        raise BadFile(f"These tags are on trucks, so nobody wears them: {some_of(trucks)}. Take them out of the file.")
    return tags


def _find_or_make(
    known: QuerySet[Named], site: Site, key: str, names: Iterable[str], **defaults: Any
) -> dict[str, Named]:
    wanted = set(names) - {""}
    found = {getattr(row, key): row for row in known if getattr(row, key) in wanted}
    made = known.model.objects.bulk_create(
        known.model(site=site, **{key: name}, **defaults) for name in sorted(wanted - found.keys())
    )
    return found | {getattr(row, key): row for row in made}
