"""Finding a worker by what a person, a badge or another system calls them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet

from warehouse.periods import Period
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.spelling import Spellings, spelled
from warehouse.workforce.models import Alias, Worker

CODE = "code"
BY_ID = (CODE, Alias.Kind.ID, Alias.Kind.BADGE)
BY_BADGE = (Alias.Kind.BADGE, CODE, Alias.Kind.ID)
BY_WMS_USER = (Alias.Kind.WMS, CODE, Alias.Kind.ID, Alias.Kind.BADGE)


def without_stand_ins(workers: QuerySet[Worker]) -> QuerySet[Worker]:
    return workers.exclude(origin=Worker.Origin.STAND_IN)


def only_tags_have_shifts(viewer: Viewer) -> bool:
    """Whether no tag has a wearer yet, so that pages speak of tags in place of workers."""
    return not without_stand_ins(viewer.sees(Worker)).filter(shifts__isnull=False).exists()


def employers(site: Site) -> Spellings:
    return Spellings(site.workers.order_by().values_list("employer", flat=True).distinct())


def worker_named(viewer: Viewer, code: str | None) -> Worker:
    """Without an id, a worker's own login means that worker."""
    people = without_stand_ins(viewer.sees(Worker)).select_related("site")
    if not code and not viewer.worker_id:
        raise ValidationError({"worker": "Say whose it is, by the worker's id."})
    if code:
        by_id = spelled(people, "code", code) if viewer.is_admin or viewer.worker_id else people.none()
        people = by_id if by_id.exists() else spelled(people, "shown_code", code)
    if worker := people.first():
        return worker
    raise ValidationError({"worker": f"There is no worker with the id “{code}”."})


class WorkerLookup:
    """Finds workers by id or alias. It ignores letter case, since scanners and warehouse systems do."""

    def __init__(self, site: Site) -> None:
        self._codes = dict(without_stand_ins(site.workers.all()).values_list("code", "pk"))
        self._folded = {code.casefold(): pk for code, pk in self._codes.items()}
        self._holders: dict[tuple[str, str], list[tuple[Period, int]]] = defaultdict(list)
        for alias, period in held(site.aliases.all()):
            self._holders[alias.kind, alias.value.casefold()].append((period, alias.worker_id))

    def holders(self, name: str, kinds: Sequence[str]) -> list[tuple[Period | None, int]]:
        """Who is meant in which period, the surest first. An id holds at all times."""
        found: list[tuple[Period | None, int]] = []
        for kind in kinds:
            if kind != CODE:
                found += self._holders.get((kind, name.casefold()), [])
            elif pk := self._codes.get(name) or self._folded.get(name.casefold()):
                found.append((None, pk))
        return found

    def find(self, name: str, at: datetime, kinds: Sequence[str]) -> int | None:
        holders = self.holders(name, kinds)
        return next((pk for period, pk in holders if period is None or period.start <= at < period.end), None)


def held(aliases: QuerySet[Alias]) -> list[tuple[Alias, Period]]:
    """Each alias with the period in which it holds. Giving it to someone ends it for whoever had it.

    So does leaving, but an earlier id goes on meaning a leaver.
    """
    found: list[tuple[Alias, Period]] = []
    next_start: dict[tuple[str, str], datetime] = {}
    for alias in aliases.annotate(works_until=F("worker__works_until")).order_by("-since", "-id"):
        key = alias.kind, alias.value.casefold()
        until = alias.until if alias.kind == Alias.Kind.ID else min(alias.until, alias.works_until)
        if period := Period(alias.since, min(until, next_start.get(key, until))):
            found.append((alias, period))
        if alias.since < until:
            next_start[key] = alias.since
    return found[::-1]


def holder_of(site: Site, badge: str, at: datetime) -> Worker | None:
    found = site.workers.filter(pk=WorkerLookup(site).find(badge, at, BY_BADGE) or 0)
    return found.exclude(left_on__lt=site.local_date(at)).first()
