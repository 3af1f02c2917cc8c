"""How jobs and walking fall, by any grouping. Rates rest on complete shifts only."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import Case, F, QuerySet, Sum, Value, When

from analytics.allocation.models import SUMS, JobShare, ShiftWork, Tally
from analytics.workload.report import GROUPS, Row, ranked
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

OF_JOBS = ("type", "zone")
GROUPINGS = ("worker", "team", "role", "employer", *OF_JOBS, "day", "week")
# What a grouping of shifts counts besides: all of their walking and time, in jobs or not.
OF_SHIFT = {
    "all_mm": F("result__distance_mm"),
    "all_s": F("result__on_duty_s"),
    "seen_s": F("result__on_duty_s") * F("result__coverage"),
    "travel_s": F("result__long_range_s") + F("result__on_foot_s") + F("result__riding_s") + F("result__uncertain_s"),
}
OF_TALLY = {
    "all_mm": F("distance_mm"),
    "all_s": F("on_duty_ms") / 1e3,
    "seen_s": F("observed_ms") / 1e3,
    "travel_s": F("travel_ms") / 1e3,
}


class Allocation:
    def __init__(self, site: Site, shifts: QuerySet[Shift], group_by: str) -> None:
        self._parts = list(_parts(site, shifts.order_by(), group_by))

    def total(self) -> Row:
        return _figures(self._parts)

    def rows(self) -> list[Row]:
        groups = defaultdict(list)
        for part in self._parts:
            groups[part["group"]].append(part)
        ordered = sorted(groups, key=lambda group: (not group[0], group[0] or ""))
        return [_named(group) | _figures(groups[group]) for group in ordered]


def _named(group: tuple) -> Row:
    """Only a worker has several keys."""
    if group[1:]:
        return {"group": group[0], "name": group[2], "worker_id": group[1]}
    return {"group": group[0] or None, "name": str(group[0] or ""), "worker_id": None}


def route_sums(shifts: QuerySet[Shift], group_by: str) -> tuple[list[Row], Row]:
    """The groups with routes, and the total. It leaves out the rates, which cost most."""
    table, keys = (
        (Tally, [group_by]) if group_by in OF_JOBS else (ShiftWork, [f"shift__{key}" for key in GROUPS[group_by]])
    )
    rows: Any = table._default_manager.filter(shift__in=shifts.order_by()).values_list(*keys).order_by(*keys)
    groups, total = [], Counter[str]()
    for row in rows.annotate(**{f"sum_{name}": Sum(name) for name in SUMS}):
        total.update(sums := dict(zip(SUMS, row[len(keys) :], strict=True)))
        groups += [_named(row[: len(keys)]) | excess(sums)] * bool(sums["routed_jobs"])
    return groups, {"jobs": total["jobs"], "lines": total["lines"]} | excess(total)


def _parts(site: Site, shifts: QuerySet[Shift], group_by: str) -> Iterator[Row]:
    """Sums for each group and worker, apart for complete shifts and for those with jobs."""
    rows: Any
    if group_by in OF_JOBS:
        keys: tuple[str, ...] = (group_by,)
        rows = Tally.objects.filter(shift__in=shifts).annotate(
            who=F("shift__worker"), counts=Case(When(ranked(site, "shift__"), then=1), default=0), worked=Value(1)
        )
        sums = {f"sum_{name}": Sum(name) for name in SUMS} | {name: Sum(value) for name, value in OF_TALLY.items()}
    else:
        keys = GROUPS[group_by]
        rows = shifts.filter(result__isnull=False).annotate(
            who=F("worker"),
            counts=Case(When(ranked(site), then=1), default=0),
            worked=Case(When(work__lines__gt=0, then=1), default=0),
        )
        sums = {f"sum_{name}": Sum(f"work__{name}") for name in SUMS} | {
            name: Sum(value) for name, value in OF_SHIFT.items()
        }
    for row in rows.values(*keys, "who", "counts", "worked").annotate(**sums):
        own = {name.removeprefix("sum_"): row[name] or 0 for name in sums}
        yield {
            "group": tuple(row[key] for key in keys),
            "sums": own,
            **{name: row[name] for name in ("who", "counts", "worked")},
        }


def _figures(parts: list[Row]) -> Row:
    every, complete, worked = Counter[str](), Counter[str](), Counter[str]()
    each: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for part in parts:
        for total in (every, complete, worked)[: 1 + part["counts"] * (1 + part["worked"])]:
            total.update(part["sums"])
        if part["counts"] and part["sums"]["all_s"]:
            each[part["who"]] += part["sums"]["all_mm"], part["sums"]["all_s"]
    return {
        "jobs": every["jobs"],
        "lines": every["lines"],
        "hours": round(every["all_s"] / 3600, 3),
        "distance_m": every["all_mm"] / 1000,
        "in_jobs_m": every["distance_mm"] / 1000,
        "between_jobs_m": (every["all_mm"] - every["distance_mm"]) / 1000,
        "at_least": every["all_s"] > complete["all_s"] + 1e-6,
        "m_per_hour": _ratio(3.6 * complete["all_mm"], complete["all_s"], 1),
        "m_per_line": _ratio(worked["distance_mm"] / 1000, worked["lines"], 2),
        "lines_per_hour": _ratio(3600 * worked["lines"], worked["all_s"], 2),
        "travel_share": _ratio(complete["travel_s"], complete["seen_s"], 4),
        **_evenness(np.array(list(each.values())).reshape(-1, 2)),
        **excess(every),
    }


def _evenness(workers: np.ndarray) -> Row:
    """Of metres an hour, weighing each worker by their hours."""
    mm, seconds = workers.T
    if len(workers) < 2 or not mm.any():
        return {"workers": len(workers), "spread": None, "heaviest": None}
    against_mean = mm / seconds / (mm.sum() / seconds.sum()) - 1
    spread = np.sqrt(np.average(against_mean**2, weights=seconds))
    return {"workers": len(workers), "spread": round(float(spread), 4), "heaviest": round(float(against_mean.max()), 4)}


def excess(sums: Any) -> Row:
    """What routed jobs' walking is made of. Hours are at the pace at which those jobs were walked."""
    metres = {
        "best": sums["best_mm"],
        "ordering": sums["given_mm"] - sums["best_mm"],
        "detours": sums["routed_travel_mm"] - sums["given_mm"],
        "at_shelves": sums["routed_mm"] - sums["routed_travel_mm"],
    }
    hours_per_mm = sums["routed_travel_ms"] / 3.6e6 / (sums["routed_travel_mm"] or 1)
    figures = {"routed_m": sums["routed_mm"] / 1000, "given_m": sums["given_mm"] / 1000}
    figures |= {f"{name}_m": mm / 1000 for name, mm in metres.items()}
    figures |= {f"{name}_h": round(metres[name] * hours_per_mm, 4) for name in ("ordering", "detours")}
    return {"routed_jobs": sums["routed_jobs"]} | (figures if sums["routed_jobs"] else dict.fromkeys(figures))


def _ratio(amount: float, base: float, decimals: int) -> float | None:
    return round(amount / base, decimals) if base else None


def share_values(shares: QuerySet[JobShare]) -> QuerySet[JobShare, Any]:
    about = (
        "shift__date",
        "shift__worker__shown_code",
        "shift__worker__shown_name",
        "job__code",
        "job__type",
        "job__start",
        "job__end",
    )
    return shares.values(*SUMS, *about, "shift", "job", "zone", "batch", "ridden_mm", "status_seconds")


def share_row(site: Site, values: Row) -> Row:
    code, name = values["shift__worker__shown_code"], values["shift__worker__shown_name"]
    seconds = values["status_seconds"]
    return {
        **{
            "shift": values["shift"],
            "date": values["shift__date"],
            "worker": code,
            "worker_name": name,
        },
        **{"job": values["job__code"], "job_id": values["job"], "type": values["job__type"], "zone": values["zone"]},
        **{edge: (at := values[f"job__{edge}"]) and at.astimezone(site.zone) for edge in ("start", "end")},
        **{"lines": values["lines"], "batch": values["batch"], "seconds": round(sum(seconds.values()), 3)},
        **{
            "distance_m": values["distance_mm"] / 1000,
            "ridden_m": values["ridden_mm"] / 1000,
            "status_seconds": seconds,
        },
        "coverage": _ratio(values["observed_ms"], values["on_duty_ms"], 4),
        **excess(values),
    }
