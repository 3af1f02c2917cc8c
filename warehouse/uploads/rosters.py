"""Importing rosters and tag assignments."""

from collections.abc import Iterable
from typing import IO, Any, TypeVar

from django.db.models import Exists, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

from warehouse.periods import Period
from warehouse.readers.problems import some_of
from warehouse.readers.spans import Span, read_assignments, read_roster
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.traces.models import Tag
from warehouse.uploads.importers import Importer
from warehouse.workforce.changes import add_assignments, remove_assignments, settle_around
from warehouse.workforce.models import Assignment, RosterEntry, Team, Worker, overlapping
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.wearing import Changes, assignments_during

Named = TypeVar("Named", Worker, Tag, Team)


class AssignmentImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.spans, table = read_assignments(file, self.options)
        return table

    def publish(self) -> None:
        spans = self._find_people_and_tags()
        stored = Assignment.objects.filter(tag__in=self.tags.values(), roster_entry=None)
        rows = stored.values_list("worker__code", "tag__code", "start", "planned_end")
        self._count(spans, {Span(worker, tag, "", "", Period(start, end)) for worker, tag, start, end in rows})
        inputs_changed(self.site, add_assignments([self._assignment(span) for span in spans]))

    def undo(self) -> None:
        inputs_changed(self.site, *remove_assignments(self.upload.assignments.all()))
        _forget_unmentioned_workers(self.site)

    def _find_people_and_tags(self) -> list[Span]:
        """Makes those that are new, and returns the distinct rows."""
        spans = list(dict.fromkeys(self.spans))
        self.site.workers.filter(origin=Worker.Origin.STAND_IN).delete()
        codes = (span.worker for span in spans)
        self.workers = _find_or_make(Worker, self.site, "code", codes, origin=Worker.Origin.IMPORTED)
        self.tags = _find_or_make(Tag, self.site, "code", (span.tag for span in spans))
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
        )


class RosterImporter(AssignmentImporter):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.spans, table = read_roster(file, self.options)
        return table

    def publish(self) -> None:
        spans = self._find_people_and_tags()
        teams = _find_or_make(Team, self.site, "name", (span.team for span in spans))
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
                "Their shifts show no data until a tag is assigned."
            )

    def undo(self) -> None:
        entries = list(self.upload.roster_entries.all())
        changes = remove_assignments(self.upload.assignments.all())
        self.upload.roster_entries.all().delete()
        worker_ids = list({entry.worker_id for entry in entries})
        self._follow_roster(worker_ids, Period.around(entry.period for entry in entries), *changes)
        _forget_unmentioned_workers(self.site)
        teams = self.site.teams.filter(pk__in={entry.team_id for entry in entries if entry.team_id})
        teams.filter(workers=None, shifts=None, roster_entries=None).delete()

    def _follow_roster(self, worker_ids: list[int], around: Period, *changes: Changes) -> None:
        entries = RosterEntry.objects.filter(overlapping(around), worker__in=worker_ids)
        later = RosterEntry.objects.filter(
            worker=OuterRef("worker"),
            upload__gt=OuterRef("upload"),
            start__lt=OuterRef("end"),
            end__gt=OuterRef("start"),
        )
        entries.update(superseded=Exists(later))
        settled = settle_around(Assignment.objects.filter(roster_entry__in=entries))
        _adopt_names_and_teams(worker_ids)
        inputs_changed(self.site, settled, *changes, rostered={pk: [around] for pk in worker_ids})


def _current_rows(worker_ids: list[int], around: Period) -> set[Span]:
    entries = RosterEntry.objects.filter(overlapping(around), worker__in=worker_ids, superseded=False)
    rows = entries.values_list("worker__code", "assignment__tag__code", "name", "team__name", "start", "end")
    return {
        Span(worker, tag or "", name, team or "", Period(start, end)) for worker, tag, name, team, start, end in rows
    }


def _adopt_names_and_teams(worker_ids: list[int]) -> None:
    """From each worker's latest roster row. What an admin entered stays."""
    latest = RosterEntry.objects.filter(worker=OuterRef("pk"), superseded=False).order_by("-end")
    workers = Worker.objects.filter(pk__in=worker_ids)
    imported = Q(origin=Worker.Origin.IMPORTED)
    workers.filter(imported | Q(name="")).update(
        name=Coalesce(Subquery(latest.exclude(name="").values("name")[:1]), Value(""))
    )
    workers.filter(imported | Q(team=None)).update(team=Subquery(latest.exclude(team=None).values("team")[:1]))


def _forget_unmentioned_workers(site: Site) -> None:
    site.workers.filter(
        origin=Worker.Origin.IMPORTED, roster_entries=None, assignments=None, uploads=None, memberships=None
    ).delete()
    settle_stand_ins(site)


def _find_or_make(model: type[Named], site: Site, key: str, names: Iterable[str], **defaults: Any) -> dict[str, Named]:
    wanted = set(names) - {""}
    found = {getattr(row, key): row for row in model.objects.filter(site=site) if getattr(row, key) in wanted}
    made = model.objects.bulk_create(
        model(site=site, **{key: name}, **defaults) for name in sorted(wanted - found.keys())
    )
    return found | {getattr(row, key): row for row in made}
