"""Importing a list of workers."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import IO, Any

from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.readers.workers import WorkerRow, read_workers
from warehouse.runs.lease import Lease
from warehouse.uploads import staff, statements
from warehouse.uploads.importers import Importer
from warehouse.uploads.statements import FileValue, Topic, digest
from warehouse.workforce import people
from warehouse.workforce.careers import Career
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import add_assignments, names_changed, remove_assignments
from warehouse.workforce.leavers import set_last_days
from warehouse.workforce.models import PLACE, Alias, Assignment, Posting, Shift, Statement, Worker
from warehouse.workforce.naming import CODE, held, without_stand_ins
from warehouse.workforce.postings import follow_postings, listed_postings, withdraw_postings
from warehouse.workforce.shift_log import MEASURED
from warehouse.workforce.shifts import inputs_changed

Matter = Statement.Matter
PLACES = dict(zip((Matter.TEAM, Matter.ROLE, Matter.EMPLOYER), PLACE, strict=True))
HOLDINGS = (Matter.BADGE, Matter.WMS, Matter.TAG)


class WorkerImporter(Importer):
    """Only what the file says anew counts. A row without a start holds from today, or always if it is the first."""

    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.rows, self.table = read_workers(file, self.options, staff.site_vocabulary(self.site))
        return self.table

    def publish(self) -> None:
        site, self.now = self.site, timezone.now()
        rows = list(dict.fromkeys(self.rows))
        mentions = [staff.Mention(row.worker, row.name, self.now) for row in rows]
        codes = staff.worker_codes(self.upload, mentions, (CODE, Alias.Kind.ID))
        self.spelled = dict(zip(rows, staff.as_the_site_spells(site, rows, codes), strict=True))
        self.news = self._record_news(self._by_topic(rows))
        self.upload.new = len({row for _, rows in self.news for row in rows})
        self.upload.repeated = len(self.rows) - self.upload.new
        if not self.news:
            return
        self._rename()
        self._assign_tags()
        self._give_aliases()
        self._post()
        people.aliases_changed(site)
        follow_postings(site, [worker.pk for worker in self.workers.values()])
        self._set_last_days()

    def _by_topic(self, rows: list[WorkerRow]) -> dict[Topic, list[WorkerRow]]:
        """The rows that speak on each topic. An empty team, role, employer or end says that there is none."""
        topics, shared = defaultdict(list), self._shared_tags()
        for row in rows:
            subject = digest(row.worker.casefold())
            dated = [Matter.LISTED, *(matter for matter in PLACES if matter in self.table.columns)]
            dated += [matter for matter in (Matter.BADGE, Matter.WMS) if getattr(row, matter)]
            if row.tag and row.tag not in shared:
                dated.append(Matter.TAG)
            for matter in dated:
                topics[Topic(subject, matter, row.start)].append(row)
            # Rows are in the order of their starts, so the last one decides these.
            if row.name:
                topics[Topic(subject, Matter.NAME, ALWAYS.start)] = [row]
            if "end" in self.table.columns:
                topics[Topic(subject, Matter.LAST_DAY, ALWAYS.start)] = [row]
        return topics

    def _shared_tags(self) -> set[str]:
        """A start is often the day of hiring, so it does not say whose a shared tag was when."""
        pairs = {(row.tag, row.worker) for row in self.spelled.values() if row.tag}
        tags = {tag for tag, _ in pairs}
        stored = Assignment.objects.filter(
            site=self.site, tag__code__in=tags, worker__in=without_stand_ins(self.site.workers.all())
        )
        wearers = Counter(tag for tag, _ in pairs.union(stored.values_list("tag__code", "worker__code").distinct()))
        if shared := {tag for tag in tags if wearers[tag] > 1}:
            self.upload.notes.append(
                f"These tags have several wearers, so they were not assigned: {some_of(shared)}. "
                "Say who had them when, in a roster or a file of assignments."
            )
        return shared

    def _record_news(self, topics: dict[Topic, list[WorkerRow]]) -> list[tuple[Statement, list[WorkerRow]]]:
        """Stores each new statement, and returns it with its rows. Makes the workers who are new."""
        ids = dict(without_stand_ins(self.site.workers.all()).values_list("code", "pk"))
        codes = {topic: self.spelled[rows[0]].worker for topic, rows in topics.items()}
        claims = {
            topic: FileValue(ids.get(codes[topic]), _digest(topic.matter, rows)) for topic, rows in topics.items()
        }
        latest = statements.latest_statements(self.upload, claims)
        repeats = statements.note_repeats(self.upload, claims, latest)
        with_news = {codes[topic] for topic in topics if topic not in repeats}
        made = with_news - ids.keys()
        found = staff.imported_workers(self.site, with_news)
        self.workers = self.site.workers.prefetch_related("postings").in_bulk([each.pk for each in found.values()])
        self.said_before = {(each.subject, each.matter) for each in latest.values()}
        news = [
            (statements.new_statement(self.upload, topic, claims[topic], found[codes[topic]].pk), rows)
            for topic, rows in topics.items()
            if topic not in repeats or codes[topic] in made
        ]
        Statement.objects.bulk_create(statement for statement, _ in news)
        return news

    def _news_on(self, *matters: str) -> list[tuple[Statement, Worker, WorkerRow]]:
        """Each row as the site spells it. A merged duplicate's row only adds badges and tags to the worker's own."""
        own = {row for row, spelled in self.spelled.items() if row.worker.casefold() == spelled.worker.casefold()}
        with_own_row = {self.spelled[row].worker for row in own}
        return [
            (statement, self.workers[statement.worker_id], self.spelled[row])
            for statement, rows in self.news
            if statement.matter in matters
            for row in rows
            if row in own or statement.matter in HOLDINGS or self.spelled[row].worker not in with_own_row
        ]

    def _is_first(self, statement: Statement) -> bool:
        return (statement.subject, statement.matter) not in self.said_before

    def _rename(self) -> None:
        news, renamed = self._news_on(Matter.NAME), []
        for statement, worker, row in news:
            statement.before, statement.after = worker.name, row.name
            if worker.name != row.name:
                worker.name = row.name
                renamed.append(worker)
        Statement.objects.bulk_update([statement for statement, *_ in news], ["before", "after"], batch_size=200)
        Worker.objects.bulk_update(renamed, ["name"], batch_size=200)
        Shift.objects.filter(worker__in=renamed).changed(Cause.NAMES)

    def _assign_tags(self) -> None:
        news = self._news_on(Matter.TAG)
        tags = staff.worn_tags_named(self.site, (row.tag for *_, row in news))
        assignments = [
            Assignment(**self._made_by(statement), tag=tags[row.tag], start=row.start, planned_end=row.end)
            for statement, _, row in news
        ]
        inputs_changed(self.site, add_assignments(assignments))

    def _made_by(self, statement: Statement) -> dict[str, Any]:
        return {"site": self.site, "upload": self.upload, "statement": statement, "worker_id": statement.worker_id}

    def _give_aliases(self) -> None:
        stored = self.site.aliases.select_related("worker")
        holders = {(alias.kind, alias.value.casefold()): alias for alias, _ in held(stored)}
        listed = {(each.kind, each.value.casefold(), each.worker_id): each for each in stored.exclude(upload=None)}
        aliases, taken = [], []
        for statement, worker, row in self._news_on(Matter.BADGE, Matter.WMS):
            kind, value = statement.matter, getattr(row, statement.matter)
            holder = holders.get((kind, value.casefold()))
            if row.start > ALWAYS.start or not holder:
                since = row.start
            elif holder.worker_id == worker.pk:
                since = holder.since
            elif self._is_first(statement) and (earlier := listed.get((kind, value.casefold(), worker.pk))):
                since = earlier.since  # a list said so before statements were kept
            else:
                since = self.now
            if since < row.end:
                aliases.append(Alias(**self._made_by(statement), kind=kind, value=value, since=since, until=row.end))
                other = holder if holder and holder.worker_id != worker.pk else None
                if other and other.since <= since < min(other.until, other.worker.works_until):
                    taken.append(value)
        Alias.objects.bulk_create(aliases)
        if taken:
            self.upload.notes.append(f"These badges or WMS users were taken from other workers: {some_of(taken)}.")

    def _post(self) -> None:
        news = self._news_on(*PLACES)
        teams = staff.teams_named(self.site, (row.team for each, _, row in news if each.matter == Matter.TEAM))
        roles = staff.roles_named(self.site, (row.role for each, _, row in news if each.matter == Matter.ROLE))
        careers = {pk: Career(worker.postings.all()) for pk, worker in self.workers.items()}
        postings = []
        for statement, worker, row in news:
            name, career = PLACES[Matter(statement.matter)], careers[worker.pk]
            value = {
                "team_id": getattr(teams.get(row.team), "pk", None),
                "role_id": getattr(roles.get(row.role), "pk", None),
                "employer": row.employer,
            }[name]
            since = self.site.local_date(row.start) if row.start > ALWAYS.start else None
            for posting in listed_postings(worker, career, name, value, since, is_first=self._is_first(statement)):
                career.add(posting)
                if posting.kind != Posting.Kind.EARLIER:
                    posting.upload, posting.statement = self.upload, statement
                postings.append(posting)
        Posting.objects.bulk_create(postings)

    def _set_last_days(self) -> None:
        """The end of a worker's last row is their last day. A file takes no measured shift away by it."""
        last_days, changed, at_work = {}, [], []
        for statement, worker, row in self._news_on(Matter.LAST_DAY):
            last_day = self.site.local_date(row.end - timedelta(seconds=1)) if row.end < ALWAYS.end else None
            if not last_day and self._is_first(statement):
                continue
            if last_day and worker.statements.filter(matter=Matter.LISTED, start__gte=row.end).exists():
                continue
            if last_day and worker.shifts.filter(MEASURED, date__gt=last_day).exists():
                at_work.append(worker.code)
                continue
            statement.before, statement.after = _as_text(worker.left_on), _as_text(last_day)
            changed.append(statement)
            last_days[worker.pk] = last_day
        Statement.objects.bulk_update(changed, ["before", "after"], batch_size=200)
        set_last_days(self.site, last_days)
        if at_work:
            self.upload.notes.append(
                f"These workers have measured shifts after their end, so they were not archived: {some_of(at_work)}."
            )

    def undo(self) -> None:
        statements.transfer_to_repeats(self.upload)
        inputs_changed(self.site, *remove_assignments(self.upload.assignments.all()))
        staff.take_back_ids(self.upload)
        self.upload.aliases.all().delete()
        for pk, name in self._values_to_restore(Matter.NAME).items():
            Worker.objects.filter(pk=pk).update(name=name)
            Shift.objects.filter(worker=pk).changed(Cause.NAMES)
        days = self._values_to_restore(Matter.LAST_DAY)
        set_last_days(self.site, {pk: date.fromisoformat(text) if text else None for pk, text in days.items()})
        withdraw_postings(self.site, self.upload.postings.all())
        self.upload.statements.all().delete()
        people.forget_unmentioned_workers(self.site)
        names_changed(self.site)

    def _values_to_restore(self, matter: str) -> dict[int, str]:
        """By worker's id, what they had before this file, unless an edit or a later file has decided since."""
        values = {}
        for own in self.upload.statements.filter(matter=matter, worker__isnull=False).select_related("worker"):
            if not own.worker or own.before == own.after:
                continue
            later = own.worker.statements.filter(matter=matter, pk__gt=own.pk, before=own.after).order_by("id")
            if successor := later.first():
                Statement.objects.filter(pk=successor.pk).update(before=own.before)
            elif _as_text(getattr(own.worker, matter)) == own.after:
                values[own.worker.pk] = own.before
        return values


def _digest(matter: str, rows: list[WorkerRow]) -> str:
    if matter == Matter.LISTED:
        return digest()
    if matter == Matter.LAST_DAY:
        return digest(rows[-1].end.timestamp())
    if matter in HOLDINGS:
        return digest(*((getattr(row, matter), row.end.timestamp()) for row in rows))
    return digest(getattr(rows[-1], matter))


def _as_text(value: date | str | None) -> str:
    return str(value or "")
