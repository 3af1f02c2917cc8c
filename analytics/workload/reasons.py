"""Why someone walks as far as they do: what their distance is made of, beside that of others."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from analytics.ledger.groups import Row
from analytics.workload.overload import MIN_PEERS, Comparison
from warehouse.sites.access import Viewer

PAST_DAYS = 28

Measures = dict[str, tuple[str, Callable[[Row], float]]]  # by label, its kind and how it follows from the sums


@dataclass(frozen=True)
class Reasons:
    against: Literal["role", "site", "past"] | None
    role: str | None
    rows: list[Row]
    has_complete_shifts: bool = True


def reasons_for(viewer: Viewer, worker_id: int, first: date, last: date) -> Reasons:
    """Against the others in their role; where those are too few, against everyone else, or their own weeks before."""
    comparison = Comparison.between(viewer, first, last)
    role = comparison.of(worker_id)["role"]
    if sides := comparison.sides(worker_id):
        return Reasons("role", role, _side_by_side(*sides))
    own, others = comparison.in_all_roles(worker_id)
    if not own["shifts"]:
        return Reasons(None, role, [], has_complete_shifts=False)
    if others["workers"] >= MIN_PEERS:
        return Reasons("site", role, _side_by_side(own, others))
    before = Comparison.between(viewer, first - timedelta(days=PAST_DAYS), first - timedelta(days=1))
    past, _ = before.in_all_roles(worker_id)
    if past["shifts"]:
        return Reasons("past", role, _side_by_side(own, past, same_days=False))
    return Reasons(None, role, [])


def _side_by_side(own: Row, others: Row, *, same_days: bool = True) -> list[Row]:
    measures: Measures = {
        "Walked per shift": ("distance", lambda sums: sums["distance_mm"] / 1000 / sums["shifts"]),
        "Time on duty per shift": ("duration", lambda sums: sums["on_duty_s"] / sums["shifts"]),
    }
    if same_days:
        measures["Shifts worked"] = ("count", lambda sums: sums["shifts"] / sums.get("workers", 1))
    measures["Walked per hour on duty"] = ("distance", _m_per_hour("distance_mm"))
    # A phone cannot tell the two kinds of walking apart.
    if all(sums["on_foot_mm"] < sums["distance_mm"] / 2 for sums in (own, others)):
        measures |= {
            "… going from place to place": ("distance", _m_per_hour("long_range_mm", "on_foot_mm")),
            "… at shelves and benches": ("distance", _m_per_hour("short_range_mm", "unintentional_mm")),
        }
    if own["work_lines"] and others["work_lines"]:
        measures |= {
            "Job lines per hour on duty": ("count", lambda sums: 3600 * sums["work_lines"] / sums["on_duty_s"]),
            "Walked per line": ("distance", lambda sums: sums["work_distance_mm"] / 1000 / sums["work_lines"]),
        }
    rows: list[Row] = [
        {"label": label, "kind": kind, "own": measure(own), "others": measure(others)}
        for label, (kind, measure) in measures.items()
    ]
    return [row | {"change": row["own"] / row["others"] - 1 if row["others"] else None} for row in rows]


def _m_per_hour(*columns: str) -> Callable[[Row], float]:
    return lambda sums: 3.6 * sum(sums[column] for column in columns) / sums["on_duty_s"]
