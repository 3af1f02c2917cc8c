"""What a crew has walked lately, and what follows for a plan: each one's limit, and whom to rotate."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import mean, median

from analytics.reporting.states import HAS_DATA, RELIABLE, ranked
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, Worker

RECENT_DAYS, STILL_FELT_DAYS = 7, 3
# Of the usual day with jobs. One such day is chance, so it takes two.
HEAVY_SHARE, MIN_HEAVY_DAYS = 1.25, 2
LIGHTER_SHARE = 1 / HEAVY_SHARE  # of what the rotated worker walks a day


@dataclass(frozen=True)
class Rotation:
    heavy_days: int
    partner: Worker | None


class RecentWalking:
    """The seven days before a date. What a gappy shift is known to hold counts against limits, as for overload."""

    def __init__(self, viewer: Viewer, day: date) -> None:
        self._site, self._day = viewer.site, day
        shifts = viewer.sees(Shift).filter(date__gte=day - timedelta(days=RECENT_DAYS), date__lt=day).order_by()
        self._walked_m: dict[int, dict[date, float]] = defaultdict(lambda: defaultdict(float))
        for worker, when, mm in shifts.filter(HAS_DATA, RELIABLE).values_list("worker", "date", "result__distance_mm"):
            self._walked_m[worker][when] += mm / 1000
        complete = shifts.filter(ranked(viewer.site))
        self._well_seen = set(complete.values_list("worker", flat=True))
        with_jobs = list(complete.filter(work__lines__gt=0).values_list("result__distance_mm", "work__distance_mm"))
        self._usual_m = median(mm for mm, _ in with_jobs) / 1000 if with_jobs else None
        self._between_jobs_m = median(mm - in_jobs_mm for mm, in_jobs_mm in with_jobs) / 1000 if with_jobs else 0

    def limit_m(self, worker: Worker) -> float:
        """What jobs may add, so that with the usual walking between them the site's limits still hold."""
        monday = self._day - timedelta(days=self._day.weekday())
        this_week_m = sum(metres for when, metres in self._walked_m[worker.pk].items() if when >= monday)
        left_m = min(self._site.max_shift_km * 1000, self._site.max_week_km * 1000 - this_week_m)
        return max(0, round(left_m - self._between_jobs_m, 1))

    def daily_m(self, worker: Worker) -> float:
        return mean(self._walked_m[worker.pk].values() or [0])

    def heavy_days(self, worker: Worker) -> int:
        """0 unless they call for a rotation: one over the limit or several heavy ones, the last not long ago."""
        days, most_m = self._walked_m[worker.pk], self._site.max_shift_km * 1000
        heavy_m = min(most_m, HEAVY_SHARE * self._usual_m) if self._usual_m else most_m
        heavy = [when for when, metres in days.items() if metres > heavy_m]
        if not heavy or (self._day - max(heavy)).days > STILL_FELT_DAYS:
            return 0
        return len(heavy) if len(heavy) >= MIN_HEAVY_DAYS or max(days.values()) > most_m else 0

    def rotations(self, seated: Collection[Worker], others: Sequence[Worker]) -> dict[Worker, Rotation]:
        """The heaviest worker changes places with the lightest of the others, or failing that, of those in the plan.

        A driver's job takes a licence.
        """
        drivers = set(self._site.roles.filter(drives=True).values_list("pk", flat=True))
        known = (each for each in (*others, *seated) if each.pk in self._well_seen and each.role_id not in drivers)
        partners, found = [each for each in known if not self.heavy_days(each)], {}
        partners.sort(key=lambda each: (each in seated, self.daily_m(each)))
        for worker in sorted(filter(self.heavy_days, seated), key=self.daily_m, reverse=True):
            most_m = LIGHTER_SHARE * self.daily_m(worker)
            partner = next((each for each in partners if self.daily_m(each) < most_m), None)
            if partner:
                partners.remove(partner)
            found[worker] = Rotation(self.heavy_days(worker), partner)
        return found
