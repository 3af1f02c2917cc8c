"""Who walks more than the site allows, and how they compare with others in their role."""

from collections import defaultdict
from datetime import date, timedelta

import polars as pl

from analytics.ledger.groups import Row, named
from analytics.ledger.parts import TOTALS
from analytics.ledger.reading import Ledger
from analytics.workload.report import m_per_hour
from analytics.workload.states import HAS_DATA, RELIABLE
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import real

MIN_PEERS = 2  # besides the worker
WALKED, RANKED = pl.col("distance_mm"), pl.col("ranked")
COMPARED = (
    *("distance_mm", "on_duty_s", "long_range_mm", "short_range_mm", "unintentional_mm", "on_foot_mm"),
    *("work_lines", "work_distance_mm"),
)


def _seen(viewer: Viewer, first: date, last: date) -> Ledger:
    return Ledger(viewer.site, viewer.sees(Shift).filter(date__range=(first, last)))


def _read(ledger: Ledger) -> pl.DataFrame:
    columns = "stamp", "worker_id", "role_id", "date", "week", "has_data", "reliable", "ranked", *COMPARED
    return ledger.read(TOTALS, columns).filter("reliable")


def overloaded(viewer: Viewer, chosen: Ledger, first: date, last: date) -> list[Row]:
    """Workers with a shift or a week above the limits, the furthest above first.

    A week counts whole if a chosen shift lies in it. What a gappy shift is known to hold counts too.
    An unreliable shift does not count, since noise can add any distance.
    """
    site, day = viewer.site, pl.col("date")
    most_shift_mm, most_week_mm = site.max_shift_km * 1e6, site.max_week_km * 1e6
    monday, sunday = first - timedelta(days=first.weekday()), last + timedelta(days=6 - last.weekday())
    before = first - (last - first) - timedelta(days=1)
    around = _read(_seen(viewer, min(monday, before), sunday))
    for_mean = {"ranked_mm": (WALKED * RANKED).sum(), "ranked": RANKED.sum()}
    people = list(real(viewer.sees(Worker)).values_list("pk", flat=True))
    own = (
        around.filter(pl.col("stamp").is_in(chosen.stamps.implode()), pl.col("worker_id").is_in(people), "has_data")
        .group_by("worker_id")
        .agg(
            shifts=pl.len(),
            over=(most_shift_mm < WALKED).sum(),
            most_mm=WALKED.max(),
            ranked_s=(pl.col("on_duty_s") * RANKED).sum(),
            **for_mean,
        )
    )
    weeks = around.filter(day >= monday).group_by("worker_id", "week").agg(WALKED.sum()).filter(most_week_mm < WALKED)
    long_weeks = dict(weeks.group_by("worker_id").agg(WALKED).iter_rows())
    earlier = around.filter(day >= before, day < first).group_by("worker_id").agg(**for_mean)
    earlier_m = {row["worker_id"]: _mean_m(row) for row in earlier.to_dicts()}
    comparison, rows = Comparison(viewer, around.filter(day.is_between(first, last))), []
    for keys, sums in named(site, "worker", own.to_dicts()):
        weeks_mm, then_m = long_weeks.get(pk := sums["worker_id"], []), earlier_m.get(pk)
        mean_m, most_mm = _mean_m(sums), sums["most_mm"] * bool(sums["over"])
        if sums["over"] or weeks_mm:
            rows.append(
                keys
                | {"mean_distance_m": mean_m, "m_per_hour": m_per_hour(sums["ranked_mm"], sums["ranked_s"])}
                | comparison.of(pk)
                | {
                    "shifts": sums["shifts"],
                    "shifts_over": sums["over"],
                    "furthest_shift_m": most_mm / 1000 or None,
                    "weeks_over": len(weeks_mm),
                    "furthest_week_m": max(weeks_mm, default=0) / 1000 or None,
                    "change": round(mean_m / then_m - 1, 4) if then_m and mean_m else None,
                    "excess": round(max(most_mm / most_shift_mm, max(weeks_mm, default=0) / most_week_mm) - 1, 4),
                }
            )
    return sorted(rows, key=lambda row: -row["excess"])


def _mean_m(sums: Row) -> float | None:
    return round(sums["ranked_mm"] / sums["ranked"] / 1000, 3) if sums["ranked"] else None


class Comparison:
    """Each worker beside the others in the role in which they worked most, over the ranked ones of some shifts."""

    def __init__(self, viewer: Viewer, totals: pl.DataFrame) -> None:
        rows = totals.filter(RANKED).group_by("worker_id", "role_id").agg(pl.col(COMPARED).sum(), shifts=pl.len())
        roles = rows.group_by("role_id").agg(pl.col(*COMPARED, "shifts").sum(), workers=pl.len())
        self._rows = rows
        self._own = {row["worker_id"]: row for row in rows.sort("on_duty_s", "role_id").to_dicts()}
        self._roles = {row.pop("role_id"): row for row in roles.to_dicts()}
        self._names = dict(viewer.site.roles.values_list("pk", "name"))

    @classmethod
    def between(cls, viewer: Viewer, first: date, last: date) -> "Comparison":
        return cls(viewer, _read(_seen(viewer, first, last)))

    def sides(self, worker_id: int) -> tuple[Row, Row] | None:
        """Their own sums and those of the others in their role, if there are enough others."""
        own = self._own.get(worker_id)
        if own is None or (role := self._roles[own["role_id"]])["workers"] <= MIN_PEERS:
            return None
        return own, {name: role[name] - own.get(name, 1) for name in role}

    def in_all_roles(self, worker_id: int) -> tuple[Row, Row]:
        """Their own sums and everyone else's, whatever the role."""
        is_own, sums = pl.col("worker_id") == worker_id, pl.col(*COMPARED, "shifts").sum()
        own, others = (
            self._rows.filter(whose).select(sums, workers=pl.col("worker_id").n_unique()).row(0, named=True)
            for whose in (is_own, ~is_own)
        )
        return own, others

    def of(self, worker_id: int) -> Row:
        found: Row = {
            "role": self._names.get(self._own.get(worker_id, {}).get("role_id", 0)),
            "role_m_per_hour": None,
            "against_role": None,
        }
        if sides := self.sides(worker_id):
            own, others = (3.6 * each["distance_mm"] / each["on_duty_s"] for each in sides)
            found |= {
                "role_m_per_hour": round(others, 1),
                "against_role": round(own / others - 1, 4) if others else None,
            }
        return found


def by_day(viewer: Viewer, worker_ids: list[int], first: date, last: date) -> dict[int, list[tuple[date, float]]]:
    found = defaultdict(list)
    shifts = viewer.sees(Shift).filter(HAS_DATA, RELIABLE, worker__in=worker_ids, date__range=(first, last))
    for worker_id, day, mm in shifts.values_list("worker", "date", "result__distance_mm"):
        found[worker_id].append((day, mm / 1000))
    return found
