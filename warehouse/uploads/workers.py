"""Importing a list of workers."""

from collections import Counter
from typing import IO

from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.readers.workers import WorkerRow, read_workers
from warehouse.runs.lease import Lease
from warehouse.uploads import staff
from warehouse.uploads.importers import Importer
from warehouse.workforce import people
from warehouse.workforce.changes import add_assignments, names_changed, remove_assignments
from warehouse.workforce.models import PLACE, Alias, Assignment, Posting, Shift, Worker
from warehouse.workforce.naming import CODE, held, real
from warehouse.workforce.shifts import inputs_changed


class WorkerImporter(Importer):
    """A row without a start holds for the past too if it is the first word on the matter, and else from today."""

    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.rows, self.table = read_workers(file, self.options, staff.site_words(self.site))
        return self.table

    def publish(self) -> None:
        site, now = self.site, timezone.now()
        mentions = [staff.Mention(row.worker, row.name, now) for row in self.rows]
        codes = staff.worker_codes(self.upload, mentions, (CODE, Alias.Kind.ID))
        rows = list(dict.fromkeys(staff.as_the_site_spells(site, self.rows, codes)))
        made = set(codes) - set(real(site.workers.all()).values_list("code", flat=True))
        ids = [worker.pk for worker in staff.imported_workers(site, codes).values()]
        known = site.workers.prefetch_related("postings").in_bulk(ids)
        workers = {worker.code: worker for worker in known.values()}
        teams = staff.teams_named(site, (row.team for row in rows))
        roles = staff.roles_named(site, (row.role for row in rows))
        tagged = self._assign_tags(rows, workers)
        holders = {(alias.kind, alias.value.casefold()): alias for alias, _ in held(site.aliases.all())}
        postings, aliases, renamed = [], [], []
        for row in rows:
            worker, dated = workers[row.worker], row.start > ALWAYS.start
            if new := bool(row.name) and row.name != worker.name:
                worker.name = row.name
                renamed.append(worker)
            history = list(worker.postings.all())
            since = site.local_date(row.start) if dated else people.ALWAYS_SINCE
            before = next((each for each in reversed(history) if not dated or each.since <= since), worker)
            given = {
                "team_id": getattr(teams.get(row.team), "pk", None),
                "role_id": getattr(roles.get(row.role), "pk", None),
                "employer": row.employer,
            }
            place = {
                name: given[name] if name.removesuffix("_id") in self.table.columns else getattr(before, name)
                for name in PLACE
            }
            if differs := any(getattr(before, name) != place[name] for name in PLACE) or row.worker in made:
                new = True
            if not dated and history:
                since = site.local_date(now) if differs else before.since  # type: ignore[union-attr]
            postings.append(Posting(worker=worker, upload=self.upload, since=since, **place))
            for kind, value in (Alias.Kind.BADGE, row.badge), (Alias.Kind.WMS, row.wms):
                if value:
                    holder = holders.get((kind, value.casefold()))
                    theirs = holder is not None and holder.worker_id == worker.pk
                    start = row.start if dated or not holder else holder.since if theirs else now
                    new |= not (
                        theirs or site.aliases.filter(worker=worker, kind=kind, value=value, since=start).exists()
                    )
                    if start < row.end:
                        aliases.append(
                            Alias(
                                site=site,
                                upload=self.upload,
                                worker=worker,
                                kind=kind,
                                value=value,
                                since=start,
                                until=row.end,
                            )
                        )
            self.upload.new += new or row in tagged
        self.upload.repeated = len(self.rows) - self.upload.new
        Worker.objects.bulk_update(renamed, ["name"], batch_size=200)
        Shift.objects.filter(worker__in=renamed).touch()
        Posting.objects.bulk_create(postings)
        Alias.objects.bulk_create(aliases)
        people.aliases_changed(site)
        people.follow_postings(site, list(known))

    def _assign_tags(self, rows: list[WorkerRow], workers: dict[str, Worker]) -> set[WorkerRow]:
        """A tag beside a worker is their own, unless others have it too. Returns the rows that give a new one."""
        tags = staff.worn_tags_named(self.site, (row.tag for row in rows))
        stored = Assignment.objects.filter(tag__in=tags.values(), worker__in=real(self.site.workers.all()))
        before = set(stored.values_list("tag__code", "worker__code").distinct())
        wearers = Counter(tag for tag, _ in before | {(row.tag, row.worker) for row in rows if row.tag})
        # A start is often the day of hiring, so it does not say whose a shared tag was when.
        if shared := {row.tag for row in rows if wearers[row.tag] > 1}:
            self.upload.notes.append(
                f"These tags have several wearers, so they were not assigned: {some_of(shared)}. "
                "Say who had them when, in a roster or a file of assignments."
            )
        own = [row for row in rows if row.tag and row.tag not in shared]
        common = {"site": self.site, "upload": self.upload}
        assignments = [
            Assignment(**common, worker=workers[row.worker], tag=tags[row.tag], start=row.start, planned_end=row.end)
            for row in own
        ]
        inputs_changed(self.site, add_assignments(assignments))
        return {row for row in own if (row.tag, row.worker) not in before}

    def undo(self) -> None:
        inputs_changed(self.site, *remove_assignments(self.upload.assignments.all()))
        staff.take_back_ids(self.upload)
        worker_ids = list(self.upload.postings.values_list("worker", flat=True).distinct())
        self.upload.postings.all().delete()
        self.upload.aliases.all().delete()
        people.forget_unmentioned_workers(self.site)
        people.follow_postings(self.site, worker_ids)
        names_changed(self.site)
