"""Importing rosters and tag assignments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import IO

from django.db.models import Exists, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

from warehouse.periods import ALWAYS, Period
from warehouse.readers.problems import some_of
from warehouse.readers.spans import Span, read_assignments, read_whole_roster
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.uploads import staff
from warehouse.uploads.importers import Importer
from warehouse.workforce import breaks
from warehouse.workforce.changes import add_assignments, names_changed, remove_assignments
from warehouse.workforce.models import Assignment, RosterEntry, Shift, Worker, overlapping
from warehouse.workforce.naming import BY_BADGE, BY_ID
from warehouse.workforce.people import forget_unmentioned_workers
from warehouse.workforce.roster import PUNCH_LENGTH, settle_roster, starts_within
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.wearing import Changes, assignments_during

Kind = RosterEntry.Kind


class AssignmentImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.spans, self.table = read_assignments(file, self.options, staff.site_words(self.site))
        return self.table

    def publish(self) -> None:
        spans = list(dict.fromkeys(self._resolved(self.spans)))
        self._make_people_and_tags(spans)
        stored = Assignment.objects.filter(tag__in=self.tags.values(), roster_entry=None)
        rows = stored.values_list("worker__code", "tag__code", "start", "planned_end")
        known = {Span(worker, tag, "", "", "", "", Period(start, end)) for worker, tag, start, end in rows}
        self._count([replace(span, name="", own=False) for span in spans], known)
        inputs_changed(self.site, add_assignments([self._assignment(span) for span in spans]))
        settle_stand_ins(self.site)

    def undo(self) -> None:
        inputs_changed(self.site, *remove_assignments(self.upload.assignments.all()))
        staff.take_back_ids(self.upload)
        forget_unmentioned_workers(self.site)

    def _resolved(self, spans: Sequence[Span]) -> list[Span]:
        """The same rows, with the ids and names that the site has."""
        kinds = BY_BADGE if "badge" in self.table.columns["worker"].header.lower() else BY_ID
        mentions = [staff.Mention(span.worker, span.name, span.period.start) for span in spans]
        return staff.as_the_site_spells(self.site, spans, staff.worker_codes(self.upload, mentions, kinds))

    def _make_people_and_tags(self, spans: Sequence[Span]) -> None:
        self.tags = staff.worn_tags_named(self.site, (span.tag for span in spans))
        self.workers = staff.imported_workers(self.site, (span.worker for span in spans))
        names_changed(self.site)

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
        self.roster = read_whole_roster(file, self.options, staff.site_words(self.site))
        self.spans, self.table = self.roster.spans, self.roster.table
        return self.table

    def publish(self) -> None:
        if not (rows := self._rows()):
            return
        spans = [span for _, span in rows]
        self._make_people_and_tags(spans)
        worker_ids = [worker.pk for worker in self.workers.values()]
        around = Period.around(span.period for span in spans)
        known = _current_rows(worker_ids, around)
        self._count([span for kind, span in rows if kind == Kind.HOURS], known)

        entries = self._store(rows)
        gained = add_assignments([self._assignment(*pair) for pair in zip(spans, entries, strict=True) if pair[0].tag])
        self._follow_roster(worker_ids, around, gained)
        settle_stand_ins(self.site)
        self._note_effects(known - _current_rows(worker_ids, around), around)

    def _rows(self) -> list[tuple[str, Span]]:
        """The distinct rows with their kinds. An absence is kept only if there is a row for it to withdraw."""
        roster = self.roster
        given = {
            Kind.HOURS: roster.spans,
            Kind.ABSENCE: [replace(span, tag="") for span in roster.absences],
            Kind.PUNCH_IN: roster.last_ins,
            Kind.PUNCH_OUT: [replace(span, tag="") for span in roster.first_outs],
        }
        kinds = [kind for kind, spans in given.items() for _ in spans]
        rows = list(dict.fromkeys(zip(kinds, self._resolved([*chain(*given.values())]), strict=True)))
        absences = [(span.worker, span.period) for kind, span in rows if kind == Kind.ABSENCE]
        telling = starts_within(self.site, absences)
        return [(kind, span) for kind, span in rows if kind != Kind.ABSENCE or (span.worker, span.period) in telling]

    def _store(self, rows: list[tuple[str, Span]]) -> list[RosterEntry]:
        teams = staff.teams_named(self.site, (span.team for _, span in rows))
        roles = staff.roles_named(self.site, (span.role for _, span in rows))
        return RosterEntry.objects.bulk_create(
            RosterEntry(
                site=self.site,
                upload=self.upload,
                kind=kind,
                superseded=kind != Kind.HOURS,
                worker=self.workers[span.worker],
                name=span.name,
                team=teams.get(span.team),
                role=roles.get(span.role),
                employer=span.employer,
                breaks=breaks.stored(span.breaks),
                start=span.period.start,
                end=span.period.end,
            )
            for kind, span in rows
        )

    def _note_effects(self, replaced: set[Span], around: Period) -> None:
        notes, own = self.upload.notes, self.upload.roster_entries
        if replaced:
            notes.append(f"Earlier roster rows that this one replaces or withdraws: {len(replaced):,}.")
        ends_here = own.filter(kind=Kind.PUNCH_OUT, worker=OuterRef("worker"), start=OuterRef("end"))
        punched = RosterEntry.objects.filter(
            overlapping(around.padded(PUNCH_LENGTH)), site=self.site, kind=Kind.PUNCHED
        )
        if count := punched.filter(Q(upload=self.upload) | Exists(ends_here)).count():
            notes.append(f"Single punches that count after all, since another file has their other punch: {count:,}.")
        at_work = own.filter(superseded=False).exclude(worker__in=assignments_during(around).values("worker"))
        if tagless := set(at_work.values_list("worker__code", flat=True)):
            notes.append(
                f"These workers have no tag in this period: {some_of(tagless)}. "
                "Without a phone's recording, their shifts show no data until one is handed out or assigned."
            )

    def undo(self) -> None:
        entries = list(self.upload.roster_entries.all())
        changes = remove_assignments(self.upload.assignments.all())
        self.upload.roster_entries.all().delete()
        worker_ids = list({entry.worker_id for entry in entries})
        if entries:
            self._follow_roster(worker_ids, Period.around(entry.period for entry in entries), *changes)
        staff.take_back_ids(self.upload)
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
