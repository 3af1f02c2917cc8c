"""Importing rosters and tag assignments."""

from collections.abc import Iterable
from dataclasses import replace
from typing import IO, Any, TypeVar

from django.db.models import OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

from warehouse.periods import ALWAYS, Period
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.spans import Span, read_assignments, read_roster
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.traces.models import Tag
from warehouse.uploads.importers import Importer
from warehouse.workforce import breaks
from warehouse.workforce.changes import add_assignments, names_changed, remove_assignments
from warehouse.workforce.models import Assignment, JobRole, RosterEntry, Shift, Team, Worker, overlapping
from warehouse.workforce.naming import BY_BADGE, BY_ID, Names
from warehouse.workforce.people import forget_unmentioned_workers
from warehouse.workforce.roster import settle_roster
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import delete_workers
from warehouse.workforce.wearing import Changes, assignments_during

Named = TypeVar("Named", Worker, Tag, Team)


class AssignmentImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.spans, self.table = read_assignments(file, self.options)
        return self.table

    def publish(self) -> None:
        spans = self._find_people_and_tags()
        stored = Assignment.objects.filter(tag__in=self.tags.values(), roster_entry=None)
        rows = stored.values_list("worker__code", "tag__code", "start", "planned_end")
        known = {Span(worker, tag, "", "", "", "", Period(start, end)) for worker, tag, start, end in rows}
        self._count([replace(span, own=False) for span in spans], known)
        inputs_changed(self.site, add_assignments([self._assignment(span) for span in spans]))

    def undo(self) -> None:
        inputs_changed(self.site, *remove_assignments(self.upload.assignments.all()))
        forget_unmentioned_workers(self.site)

    def _find_people_and_tags(self) -> list[Span]:
        """Makes those that are new, and returns the distinct rows."""
        delete_workers(self.site.workers.filter(origin=Worker.Origin.STAND_IN))
        names, code_of = Names(self.site), dict(self.site.workers.values_list("pk", "code"))
        kinds = BY_BADGE if "badge" in self.table.columns["worker"].header.lower() else BY_ID
        trucks = set(self.site.tags.exclude(kind=Tag.Kind.WORN).values_list("code", flat=True))
        if worn := trucks & {span.tag for span in self.spans}:
            raise BadFile(
                f"These tags are on trucks, so nobody wears them: {some_of(worn)}. Take them out of the file."
            )
        found = (names.find(span.worker, span.period.start, kinds, exact=True) for span in self.spans)
        spans = list(
            dict.fromkeys(
                replace(span, worker=code_of[pk]) if pk else span for span, pk in zip(self.spans, found, strict=True)
            )
        )
        names_changed(self.site)
        codes = (span.worker for span in spans)
        self.workers = find_or_make(Worker, self.site, "code", codes, origin=Worker.Origin.IMPORTED)
        self.tags = find_or_make(Tag, self.site, "code", (span.tag for span in spans))
        return spans

    def _count(self, spans: list[Span], known: set[Span]) -> None:
        self.upload.new = sum(span not in known for span in spans)
        self.upload.repeated = len(self.spans) - self.upload.new

    def _assignment(self, span: Span, entry: RosterEntry | None = None) -> Assignment:
        return Assignment(
            site=self.site,
            upload=self.upload,
            roster_entry=entry,
            worker=self.workers[span.worker],
            tag=self.tags[span.tag],
            start=span.period.start,
            planned_end=span.period.end,
            ends=Assignment.Ends.DOCKED if span.period.end == ALWAYS.end and not span.own else Assignment.Ends.NEVER,
        )


class RosterImporter(AssignmentImporter):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.spans, self.table = read_roster(file, self.options)
        return self.table

    def publish(self) -> None:
        spans = self._find_people_and_tags()
        teams = find_or_make(Team, self.site, "name", (span.team for span in spans))
        roles = roles_named(self.site, (span.role for span in spans))
        worker_ids = [worker.pk for worker in self.workers.values()]
        around = Period.around(span.period for span in spans)
        known = _current_rows(worker_ids, around)
        self._count(spans, known)

        entries = RosterEntry.objects.bulk_create(
            RosterEntry(
                site=self.site,
                upload=self.upload,
                worker=self.workers[span.worker],
                name=span.name,
                team=teams.get(span.team),
                role=roles.get(span.role),
                employer=span.employer,
                breaks=breaks.stored(span.breaks),
                start=span.period.start,
                end=span.period.end,
            )
            for span in spans
        )
        gained = add_assignments([self._assignment(*pair) for pair in zip(spans, entries, strict=True) if pair[0].tag])
        self._follow_roster(worker_ids, around, gained)

        if replaced := len(known - _current_rows(worker_ids, around)):
            self.upload.notes.append(f"Earlier roster rows that this one overlaps, and so replaces: {replaced:,}.")
        with_tag = set(assignments_during(around).filter(worker__in=worker_ids).values_list("worker", flat=True))
        if tagless := [code for code, worker in self.workers.items() if worker.pk not in with_tag]:
            self.upload.notes.append(
                f"These workers have no tag in this period: {some_of(tagless)}. "
                "Without a phone's recording, their shifts show no data until one is handed out or assigned."
            )

    def undo(self) -> None:
        entries = list(self.upload.roster_entries.all())
        changes = remove_assignments(self.upload.assignments.all())
        self.upload.roster_entries.all().delete()
        worker_ids = list({entry.worker_id for entry in entries})
        self._follow_roster(worker_ids, Period.around(entry.period for entry in entries), *changes)
        forget_unmentioned_workers(self.site)
        teams = self.site.teams.filter(pk__in={entry.team_id for entry in entries if entry.team_id})
        teams.filter(workers=None, shifts=None, roster_entries=None, postings=None).delete()

    def _follow_roster(self, worker_ids: list[int], around: Period, *changes: Changes) -> None:
        settled = settle_roster(worker_ids, around)
        _adopt_names_and_teams(worker_ids)
        inputs_changed(self.site, *settled, *changes, rostered={pk: [around] for pk in worker_ids})


def _current_rows(worker_ids: list[int], around: Period) -> set[Span]:
    entries = RosterEntry.objects.filter(overlapping(around), worker__in=worker_ids, superseded=False)
    texts = "worker__code", "assignment__tag__code", "name", "team__name", "role__name", "employer"
    return {
        Span(*(text or "" for text in row), Period(start, end), tuple(breaks.restored(pauses)))  # type: ignore[call-arg, arg-type]
        for *row, start, end, pauses in entries.values_list(*texts, "start", "end", "breaks")
    }


def _adopt_names_and_teams(worker_ids: list[int]) -> None:
    """From each worker's latest roster row. What an admin entered stays."""
    latest = RosterEntry.objects.filter(worker=OuterRef("pk"), superseded=False).order_by("-end")
    workers = Worker.objects.filter(pk__in=worker_ids)
    imported = Q(origin=Worker.Origin.IMPORTED)
    before = dict(workers.values_list("pk", "name"))
    for name, empty in ("name", ""), ("team", None), ("role", None), ("employer", ""):
        newest = Subquery(latest.exclude(**{name: empty}).values(name)[:1])
        listed = Q(postings__isnull=False)  # a list of workers is surer than a roster
        open_to_it = workers.filter((imported & ~listed) | (Q(**{name: empty}) & (~listed if name != "name" else Q())))
        Worker.objects.filter(pk__in=open_to_it.values("pk")).update(
            **{name: newest if empty is None else Coalesce(newest, Value(""))}
        )
    Shift.objects.filter(
        worker__in=[pk for pk, name in workers.values_list("pk", "name") if name != before[pk]]
    ).touch()


def roles_named(site: Site, names: Iterable[str]) -> dict[str, JobRole]:
    return {name: JobRole.named(site, name) for name in sorted(set(names) - {""})}


def find_or_make(model: type[Named], site: Site, key: str, names: Iterable[str], **defaults: Any) -> dict[str, Named]:
    wanted = set(names) - {""}
    found = {getattr(row, key): row for row in model.objects.filter(site=site) if getattr(row, key) in wanted}
    made = model.objects.bulk_create(
        model(site=site, **{key: name}, **defaults) for name in sorted(wanted - found.keys())
    )
    return found | {getattr(row, key): row for row in made}
