"""Importing rosters and tag assignments."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, takewhile
from typing import IO, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from warehouse.periods import ALWAYS, Period
from warehouse.readers.problems import some_of
from warehouse.readers.spans import Span, read_assignments, read_whole_roster
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.uploads import staff, statements
from warehouse.uploads.importers import Importer
from warehouse.uploads.statements import FileValue, Topic, digest
from warehouse.workforce import breaks
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import add_assignments, add_unsettled, names_changed, remove_assignments
from warehouse.workforce.inference import REACH
from warehouse.workforce.leavers import follow_last_shifts
from warehouse.workforce.models import PLACE, Assignment, Posting, RosterEntry, Shift, Statement, Worker, overlapping
from warehouse.workforce.naming import BY_BADGE, BY_ID, without_stand_ins
from warehouse.workforce.people import forget_unmentioned_workers
from warehouse.workforce.roster import PUNCH_LENGTH, settle_roster, starts_within
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import STANDING_IN, settle_stand_ins
from warehouse.workforce.wearing import Changes, assignments_during

Kind = RosterEntry.Kind


class RosterRow(NamedTuple):
    kind: str
    span: Span  # with the site's ids and names
    digest: str  # of the row as the file has it


class AssignmentImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.spans, self.table = read_assignments(file, self.options, staff.site_vocabulary(self.site))
        return self.table

    def publish(self) -> None:
        given = list(dict.fromkeys(self.spans))
        topics = defaultdict(list)
        for row, span in zip(given, self._resolved(given), strict=True):
            topics[Topic(digest(span.tag), Statement.Matter.WEARER, span.period.start)].append((row, span))
        ids = dict(without_stand_ins(self.site.workers.all()).values_list("code", "pk"))
        claims = {
            topic: FileValue(
                ids.get(pairs[0][1].worker), digest(*((row.period.end.timestamp(), row.own) for row, _ in pairs))
            )
            for topic, pairs in topics.items()
        }
        repeats = statements.note_repeats(self.upload, claims, statements.latest_statements(self.upload, claims))
        news = {topic: [span for _, span in pairs] for topic, pairs in topics.items() if topic not in repeats}
        spans = [span for each in news.values() for span in each]
        self._make_people_and_tags(spans)
        stored = Assignment.objects.filter(tag__in=self.tags.values(), roster_entry=None)
        rows = stored.values_list("worker__code", "tag__code", "start", "planned_end")
        known = {Span(worker, tag, "", "", "", "", Period(start, end)) for worker, tag, start, end in rows}
        self._count([replace(span, name="", own=False) for span in spans], known)
        made = Statement.objects.bulk_create(
            statements.new_statement(self.upload, topic, claims[topic], self.workers[each[0].worker].pk)
            for topic, each in news.items()
        )
        pairs = zip(made, news.values(), strict=True)
        assignments = [self._assignment(span, statement=statement) for statement, each in pairs for span in each]
        inputs_changed(self.site, add_assignments(assignments))
        settle_stand_ins(self.site)

    def undo(self) -> None:
        statements.transfer_to_repeats(self.upload)
        inputs_changed(self.site, *remove_assignments(self.upload.assignments.all()))
        self.upload.statements.all().delete()
        staff.take_back_ids(self.upload)
        forget_unmentioned_workers(self.site)

    def shifts_in_reach(self) -> QuerySet[Shift]:
        """A tag that is handed on does not go back, and tags stop standing in for all of their past."""
        first = min((span.period.start for span in self._all_spans()), default=ALWAYS.end)
        return self.site.shifts.filter(Q(end__gt=first - REACH) | STANDING_IN)

    def _all_spans(self) -> list[Span]:
        return self.spans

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

    def _assignment(
        self, span: Span, entry: RosterEntry | None = None, statement: Statement | None = None
    ) -> Assignment:
        return Assignment(
            site=self.site,
            upload=self.upload,
            roster_entry=entry,
            statement=statement,
            worker=self.workers[span.worker],
            tag=self.tags[span.tag],
            start=span.period.start,
            planned_end=span.period.end,
            ends=Assignment.Ends.DOCKED if span.period.end == ALWAYS.end and not span.own else Assignment.Ends.NEVER,
        )


class RosterImporter(AssignmentImporter):
    """A row that repeats one in force takes its place, with all that edits have made of it."""

    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.roster = read_whole_roster(file, self.options, staff.site_vocabulary(self.site))
        self.spans, self.table = self.roster.spans, self.roster.table
        return self.table

    def publish(self) -> None:
        if not (rows := self._rows()):
            return
        spans = [row.span for row in rows]
        self._make_people_and_tags(spans)
        worker_ids = [worker.pk for worker in self.workers.values()]
        around = Period.around(span.period for span in spans)
        known = _current_rows(worker_ids, around)
        entries = self._store(rows, around)
        news = [(row.span, entry) for row, entry in zip(rows, entries, strict=True) if not entry.repeats_id]
        self._count([span for span, entry in news if entry.kind == Kind.HOURS], known)

        own = self.upload.roster_entries
        successors = own.filter(repeats=OuterRef("roster_entry")).values("pk")[:1]
        inherited = Assignment.objects.filter(roster_entry__in=own.values("repeats"))
        inherited.update(roster_entry=Subquery(successors), upload=self.upload)
        add_unsettled([self._assignment(span, entry) for span, entry in news if span.tag])
        _follow_roster(self.site, worker_ids, {entry.worker_id for _, entry in news}, around)
        settle_stand_ins(self.site)
        self._note_effects(known - _current_rows(worker_ids, around), around)

    def _all_spans(self) -> list[Span]:
        return [*self.spans, *self.roster.absences, *self.roster.last_ins, *self.roster.first_outs]

    def _rows(self) -> list[RosterRow]:
        """The distinct rows with their kinds. An absence is kept only if there is a row for it to withdraw."""
        roster = self.roster
        given = {
            Kind.HOURS: roster.spans,
            Kind.ABSENCE: [replace(span, tag="") for span in roster.absences],
            Kind.PUNCH_IN: roster.last_ins,
            Kind.PUNCH_OUT: [replace(span, tag="") for span in roster.first_outs],
        }
        kinds = [kind for kind, spans in given.items() for _ in spans]
        spans, rows = [*chain(*given.values())], dict[tuple[str, Span], RosterRow]()
        for kind, as_given, span in zip(kinds, spans, self._resolved(spans), strict=True):
            rows.setdefault((kind, span), RosterRow(kind, span, _digest_of(kind, as_given)))
        absences = [(span.worker, span.period) for kind, span in rows if kind == Kind.ABSENCE]
        withdrawing = starts_within(self.site, absences)
        return [
            row
            for (kind, span), row in rows.items()
            if kind != Kind.ABSENCE or (span.worker, span.period) in withdrawing
        ]

    def _store(self, rows: list[RosterRow], around: Period) -> list[RosterEntry]:
        standing = Q(superseded=False) | Q(kind__in=(Kind.PUNCH_IN, Kind.LAPSED))
        stored = RosterEntry.objects.filter(standing, overlapping(around), worker__in=self.workers.values())
        originals = set(statements.identical_uploads(self.upload).values_list("pk", flat=True))
        by_digest, by_hours, by_worker = {}, {}, defaultdict(list)
        for entry in stored.order_by("end", "id"):
            by_digest[entry.worker_id, entry.digest] = entry
            by_worker[entry.worker_id].append(entry)
            if not entry.digest and entry.upload_id in originals:  # stored before digests were kept
                by_hours[entry.worker_id, entry.period] = entry
        repeated = []
        for row in rows:
            worker_id = self.workers[row.span.worker].pk
            repeated.append(
                by_digest.pop((worker_id, row.digest), None) or by_hours.pop((worker_id, row.span.period), None)
            )
        new = [row.span for row, earlier in zip(rows, repeated, strict=True) if not earlier]
        teams = staff.teams_named(self.site, (span.team for span in new))
        roles = staff.roles_named(self.site, (span.role for span in new))
        entries, now = [], timezone.now()
        for (kind, span, row_digest), earlier in zip(rows, repeated, strict=True):
            if earlier and earlier.kind == Kind.LAPSED:
                kind = Kind.LAPSED
            entry = RosterEntry(
                site=self.site,
                upload=self.upload,
                kind=kind,
                superseded=kind != Kind.HOURS,
                digest=row_digest,
                repeats=earlier,
                worker=self.workers[span.worker],
                name=span.name,
                breaks=breaks.stored(span.breaks),
                start=span.period.start,
                end=span.period.end,
            )
            if earlier:
                vars(entry).update({name: getattr(earlier, name) for name in (*PLACE, "placed_at")})
            else:
                entry.team, entry.role, entry.employer = teams.get(span.team), roles.get(span.role), span.employer
                entry.placed_at = _first_placed_at(entry, by_worker[entry.worker_id]) or now
            entries.append(entry)
        return RosterEntry.objects.bulk_create(entries)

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
        self._restore_repeated_rows()
        changes = remove_assignments(self.upload.assignments.all())
        self.upload.roster_entries.all().delete()
        worker_ids = list({entry.worker_id for entry in entries})
        if entries:
            renamed = {entry.worker_id for entry in entries if not entry.repeats_id}
            _follow_roster(self.site, worker_ids, renamed, Period.around(entry.period for entry in entries), *changes)
        staff.take_back_ids(self.upload)
        forget_unmentioned_workers(self.site)
        teams = self.site.teams.filter(pk__in={entry.team_id for entry in entries if entry.team_id})
        teams.filter(workers=None, shifts=None, roster_entries=None, postings=None).delete()

    def _restore_repeated_rows(self) -> None:
        """Before an undo: each repeated row gets its tag back, and later repeats refer to it."""
        own = self.upload.roster_entries
        repeat = own.filter(pk=OuterRef("roster_entry"))
        self.upload.assignments.filter(roster_entry__repeats__isnull=False).update(
            upload=Subquery(repeat.values("repeats__upload")), roster_entry=Subquery(repeat.values("repeats"))
        )
        later = RosterEntry.objects.filter(repeats__upload=self.upload)
        later.update(repeats=Subquery(own.filter(pk=OuterRef("repeats")).values("repeats")))


def _digest_of(kind: str, span: Span) -> str:
    times = [moment.timestamp() for period in (span.period, *span.breaks) for moment in (period.start, period.end)]
    return digest(kind, span.worker, span.tag, span.name, span.team, span.role, span.employer, times)


def _first_placed_at(entry: RosterEntry, stored: list[RosterEntry]) -> datetime | None:
    """Other hours with the same team, role and employer are no new word on those. `stored` is in the order of ends."""
    first = bisect_right(stored, entry.start, key=lambda each: each.end)
    overlapped = takewhile(lambda each: each.start < entry.end, stored[first:])
    same = (each for each in overlapped if all(getattr(each, name) == getattr(entry, name) for name in PLACE))
    return min((each.placed_at for each in same), default=None)


def _follow_roster(site: Site, worker_ids: list[int], with_news: set[int], around: Period, *changes: Changes) -> None:
    settled = settle_roster(worker_ids, around)
    _adopt_names_and_teams(with_news)
    inputs_changed(site, *settled, *changes, rostered={pk: [around] for pk in worker_ids})
    follow_last_shifts(site, worker_ids)


def _current_rows(worker_ids: list[int], around: Period) -> set[Span]:
    entries = RosterEntry.objects.filter(overlapping(around), worker__in=worker_ids, superseded=False)
    texts = "worker__code", "assignment__tag__code", "name", "team__name", "role__name", "employer"
    return {
        Span(*(text or "" for text in row), Period(start, end), tuple(breaks.restored(pauses)))  # type: ignore[call-arg, arg-type]
        for *row, start, end, pauses in entries.values_list(*texts, "start", "end", "breaks")
    }


def _adopt_names_and_teams(worker_ids: set[int]) -> None:
    """From each worker's latest roster row. What an admin entered stays."""
    latest = RosterEntry.objects.filter(worker=OuterRef("pk"), superseded=False).order_by("-end")
    workers = Worker.objects.filter(pk__in=worker_ids)
    imported = Q(origin=Worker.Origin.IMPORTED)
    before = dict(workers.values_list("pk", "name"))
    for name, empty in ("name", ""), ("team", None), ("role", None), ("employer", ""):
        newest = Subquery(latest.exclude(**{name: empty}).values(name)[:1])
        # A list of workers is surer than a roster.
        postings = Posting.objects.filter(worker=OuterRef("pk"))
        if name == "name":
            named = Statement.objects.filter(worker=OuterRef("pk"), matter=Statement.Matter.NAME)
            listed = Exists(postings) | Exists(named)
        else:
            listed = Q(Exists(postings.filter(field=Worker._meta.get_field(name).attname)))  # type: ignore[union-attr]
        open_to_it = workers.filter((imported & ~listed) | (Q(**{name: empty}) & (~listed if name != "name" else Q())))
        Worker.objects.filter(pk__in=open_to_it.values("pk")).update(
            **{name: newest if empty is None else Coalesce(newest, Value(""))}
        )
    Shift.objects.filter(
        worker__in=[pk for pk, name in workers.values_list("pk", "name") if name != before[pk]]
    ).changed(Cause.NAMES)
