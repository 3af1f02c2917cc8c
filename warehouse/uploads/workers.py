"""Importing a list of workers."""

from typing import IO

from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.readers.table import Table
from warehouse.readers.workers import read_workers
from warehouse.runs.lease import Lease
from warehouse.uploads.importers import Importer
from warehouse.uploads.rosters import find_or_make, roles_named
from warehouse.workforce import people
from warehouse.workforce.changes import names_changed
from warehouse.workforce.models import PLACE, Alias, Posting, Shift, Team, Worker
from warehouse.workforce.naming import CODE, Names, held
from warehouse.workforce.stand_ins import delete_workers


class WorkerImporter(Importer):
    """A row without a start holds for the past too if it is the first word on the matter, and else from today."""

    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.rows, self.table = read_workers(file, self.options)
        return self.table

    def publish(self) -> None:
        site, now, rows = self.site, timezone.now(), list(dict.fromkeys(self.rows))
        delete_workers(site.workers.filter(origin=Worker.Origin.STAND_IN))
        names = Names(site)
        ids = {row.worker: names.find(row.worker, now, (CODE, Alias.Kind.ID), exact=True) for row in rows}
        made = find_or_make(
            Worker, site, "code", (code for code, pk in ids.items() if not pk), origin=Worker.Origin.IMPORTED
        )
        known = site.workers.prefetch_related("postings").in_bulk([pk or made[code].pk for code, pk in ids.items()])
        workers = {code: known[pk or made[code].pk] for code, pk in ids.items()}
        teams, roles = (
            find_or_make(Team, site, "name", (row.team for row in rows)),
            roles_named(site, (row.role for row in rows)),
        )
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
            self.upload.new += new
        self.upload.repeated = len(self.rows) - self.upload.new
        Worker.objects.bulk_update(renamed, ["name"], batch_size=200)
        Shift.objects.filter(worker__in=renamed).touch()
        Posting.objects.bulk_create(postings)
        Alias.objects.bulk_create(aliases)
        people.aliases_changed(site)
        people.follow_postings(site, list(known))

    def undo(self) -> None:
        worker_ids = list(self.upload.postings.values_list("worker", flat=True).distinct())
        self.upload.postings.all().delete()
        self.upload.aliases.all().delete()
        people.forget_unmentioned_workers(self.site)
        people.follow_postings(self.site, worker_ids)
        names_changed(self.site)
