"""Who walks more than the site allows, and how they compare with others in their role."""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, F, Max, Q, QuerySet, Sum

from analytics.workload.report import HAS_DATA, Row, m_per_hour, ranked
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import real

MIN_PEERS = 2  # besides the worker
WALKED = F("result__distance_mm")


def overloaded(viewer: Viewer, shifts: QuerySet[Shift], first: date, last: date) -> list[Row]:
    """Workers with a shift or a week above the limits, the furthest above first.

    A week counts whole if a chosen shift lies in it. What a gappy shift is known to hold counts too.
    """
    site, shifts = viewer.site, shifts.filter(HAS_DATA, worker__in=real(viewer.sees(Worker))).order_by()
    most_shift_mm, most_week_mm = site.max_shift_km * 1e6, site.max_week_km * 1e6
    sums: dict[str, Any] = {
        "count": Count("id"),
        "over": Count("id", filter=Q(result__distance_mm__gt=most_shift_mm)),
        "most_mm": Max(WALKED),
        "ranked_s": Sum("result__on_duty_s", filter=ranked(site)),
        **_for_mean(viewer),
    }
    chosen: dict[int, Any] = {row["worker"]: row for row in shifts.values("worker").annotate(**sums)}
    mondays = [day - timedelta(days=day.weekday()) for day in (first, last)]
    whole = viewer.sees(Shift).filter(date__range=(mondays[0], mondays[1] + timedelta(days=6))).order_by()
    long_weeks = defaultdict(list)
    for worker_id, _, mm in whole.values_list("worker", "week").annotate(mm=Sum(WALKED)).filter(mm__gt=most_week_mm):
        long_weeks[worker_id].append(mm)
    if not (ids := [pk for pk, own in chosen.items() if own["over"] or long_weeks[pk]]):
        return []

    comparison = Comparison(viewer, first, last)
    before = viewer.sees(Shift).filter(
        date__range=(first - (last - first) - timedelta(days=1), first - timedelta(days=1)), worker__in=ids
    )
    earlier = {row["worker"]: _mean_m(row) for row in before.order_by().values("worker").annotate(**_for_mean(viewer))}
    rows = []
    for pk, code, name in (
        site.workers.filter(pk__in=ids).order_by("shown_code").values_list("pk", "shown_code", "shown_name")
    ):
        own, weeks_mm, then_m = chosen[pk], long_weeks[pk], earlier.get(pk)
        mean_m, most_mm = _mean_m(own), own["most_mm"] * bool(own["over"])
        rows.append(
            {"worker": code, "worker_name": name, "worker_id": pk, "mean_distance_m": mean_m}
            | {"m_per_hour": m_per_hour(own["ranked_mm"], own["ranked_s"])}
            | comparison.of(pk)
            | {
                "shifts": own["count"],
                "shifts_over": own["over"],
                "furthest_shift_m": most_mm / 1000 or None,
                "weeks_over": len(weeks_mm),
                "furthest_week_m": max(weeks_mm, default=0) / 1000 or None,
                "change": round(mean_m / then_m - 1, 4) if then_m and mean_m else None,
                "excess": round(max(most_mm / most_shift_mm, max(weeks_mm, default=0) / most_week_mm) - 1, 4),
            }
        )
    return sorted(rows, key=lambda row: -row["excess"])


def _for_mean(viewer: Viewer) -> dict[str, Any]:
    """A whole report would add up thirty columns for these two."""
    return {"ranked_mm": Sum(WALKED, filter=ranked(viewer.site)), "ranked": Count("id", filter=ranked(viewer.site))}


def _mean_m(sums: Any) -> float | None:
    return round(sums["ranked_mm"] / sums["ranked"] / 1000, 3) if sums["ranked"] else None


class Comparison:
    """Each worker beside the others in the role in which they worked most, over ranked shifts on those days."""

    SUMS = ("distance_mm", "on_duty_s", "long_range_mm", "short_range_mm", "unintentional_mm", "on_foot_mm")

    def __init__(self, viewer: Viewer, first: date, last: date, *, with_jobs: bool = False) -> None:
        shifts = viewer.sees(Shift).filter(ranked(viewer.site), date__range=(first, last)).order_by()
        sums: dict[str, Any] = {name: Sum(f"result__{name}") for name in self.SUMS}
        if with_jobs:
            sums |= {"lines": Sum("work__lines", default=0), "in_jobs_mm": Sum("work__distance_mm", default=0)}
        rows: Any = shifts.values("worker", "role__name").annotate(shifts=Count("id"), **sums)
        self._own: dict[int, Row] = {row["worker"]: row for row in sorted(rows, key=lambda row: row["on_duty_s"])}
        self._roles: dict[str | None, Row] = defaultdict(lambda: defaultdict(float))
        for row in rows:
            for name in (*sums, "shifts"):
                self._roles[row["role__name"]][name] += row[name]
            self._roles[row["role__name"]]["workers"] += 1

    def sides(self, worker_id: int) -> tuple[Row, Row] | None:
        """Their own sums and the others', if there are enough others."""
        own = self._own.get(worker_id)
        if own is None or (role := self._roles[own["role__name"]])["workers"] <= MIN_PEERS:
            return None
        return own, {name: role[name] - own.get(name, 1) for name in role}

    def of(self, worker_id: int) -> Row:
        found: Row = {
            "role": self._own.get(worker_id, {}).get("role__name"),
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

    def reasons(self, worker_id: int) -> list[Row]:
        """What their distance is made of, beside the others'."""
        if not (sides := self.sides(worker_id)):
            return []
        measures = {
            "Walked per shift": ("distance", lambda each: each["distance_mm"] / 1000 / each["shifts"]),
            "Time on duty per shift": ("duration", lambda each: each["on_duty_s"] / each["shifts"]),
            "Shifts worked": ("count", lambda each: each["shifts"] / each.get("workers", 1)),
            "Walked per hour on duty": ("distance", lambda each: 3.6 * each["distance_mm"] / each["on_duty_s"]),
            "… going from place to place": (
                "distance",
                lambda each: 3.6 * (each["long_range_mm"] + each["on_foot_mm"]) / each["on_duty_s"],
            ),
            "… at shelves and benches": (
                "distance",
                lambda each: 3.6 * (each["short_range_mm"] + each["unintentional_mm"]) / each["on_duty_s"],
            ),
        }
        if all(each.get("lines") for each in sides):
            measures |= {
                "Job lines per hour on duty": ("count", lambda each: 3600 * each["lines"] / each["on_duty_s"]),
                "Walked per line": ("distance", lambda each: each["in_jobs_mm"] / 1000 / each["lines"]),
            }
        rows = [
            {"label": label, "kind": kind, "own": of(sides[0]), "others": of(sides[1])}
            for label, (kind, of) in measures.items()
        ]
        return [row | {"change": row["own"] / row["others"] - 1 if row["others"] else None} for row in rows]


def by_day(viewer: Viewer, worker_ids: list[int], first: date, last: date) -> dict[int, list[tuple[date, float]]]:
    found = defaultdict(list)
    shifts = viewer.sees(Shift).filter(HAS_DATA, worker__in=worker_ids, date__range=(first, last))
    for worker_id, day, mm in shifts.values_list("worker", "date", "result__distance_mm"):
        found[worker_id].append((day, mm / 1000))
    return found
