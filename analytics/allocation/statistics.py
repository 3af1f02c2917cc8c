"""How jobs and walking fall, by any grouping. Rates rest on complete shifts only."""

from collections import defaultdict
from typing import Any

import polars as pl
from django.db.models import F, QuerySet

from analytics.allocation.models import SUMS, JobShare
from analytics.ledger.groups import Row, key_of, named
from analytics.ledger.parts import TALLIES, TOTALS
from analytics.ledger.reading import Ledger
from analytics.workload.states import State
from mlcore.statuses import TRAVELLING
from warehouse.sites.models import Site

OF_JOBS = ("type", "zone")
GROUPINGS = ("worker", "team", "role", "employer", *OF_JOBS, "day", "week")
# What a grouping of shifts counts besides: all of their walking and time, in jobs or not.
OF_SHIFT = {
    "all_mm": pl.col("distance_mm"),
    "all_s": pl.col("on_duty_s"),
    "seen_s": pl.col("on_duty_s") * pl.col("coverage"),
    "travel_s": pl.sum_horizontal(f"{status.key}_s" for status in TRAVELLING),
    "worked": pl.col("ranked") & (pl.col("work_lines") > 0),
}
OF_TALLY = {
    "all_mm": pl.col("work_distance_mm"),
    "all_s": pl.col("work_on_duty_ms") / 1e3,
    "seen_s": pl.col("work_observed_ms") / 1e3,
    "travel_s": pl.col("work_travel_ms") / 1e3,
    "worked": pl.col("ranked"),
}


def allocation_by(ledger: Ledger, group_by: str) -> list[Row]:
    """In the order of their names, and the group without one last."""
    found = _sums(_parts(ledger, of_jobs=group_by in OF_JOBS), key_of(group_by))
    rows = [_group(keys) | _figures(sums) for keys, sums in named(ledger.site, group_by, found)]
    return sorted(rows, key=lambda row: not row["group"])


def allocation_total(ledger: Ledger) -> Row:
    found = _sums(_parts(ledger, of_jobs=False).with_columns(everyone=True), "everyone")
    return _figures(found[0] if found else defaultdict(int))


def _parts(ledger: Ledger, *, of_jobs: bool) -> pl.LazyFrame:
    if of_jobs:
        return ledger.read(TALLIES).lazy().with_columns(**OF_TALLY)
    return ledger.read(TOTALS).lazy().filter(pl.col("state") != State.PENDING.value).with_columns(**OF_SHIFT)


def _group(keys: Row) -> Row:
    group, *_ = keys.values()
    return {
        "group": group or None,
        "name": keys.get("worker_name", str(group or "")),
        "worker_id": keys.get("worker_id"),
    }


def _sums(parts: pl.LazyFrame, key: str) -> list[Row]:
    """Over all of a group's parts, those of `ranked` shifts, and those of such shifts as were `worked` on jobs.

    Evenness is of metres an hour, and weighs each worker by their hours.
    """
    counted = {
        "ranked": ("all_mm", "all_s", "seen_s", "travel_s"),
        "worked": ("work_distance_mm", "work_lines", "all_s"),
    }
    sums = {name: pl.col(f"work_{name}") for name in SUMS} | {name: pl.col(name) for name in ("all_mm", "all_s")}
    sums |= {f"{those}_{name}": pl.col(name) * pl.col(those) for those, names in counted.items() for name in names}
    sums["gappy_s"] = pl.col("all_s").filter(~pl.col("ranked"), pl.col("state") != State.UNRELIABLE.value)
    mm, seconds = (pl.col(f"ranked_all_{unit}").filter(pl.col("ranked_all_s") > 0) for unit in ("mm", "s"))
    against_mean = mm / seconds / (mm.sum() / seconds.sum()) - 1
    return (
        parts.group_by(*dict.fromkeys([key, "worker_id"]), maintain_order=True)
        .agg(**{name: each.sum() for name, each in sums.items()})
        .group_by(key)
        .agg(
            pl.col(*sums).sum(),
            workers=seconds.len(),
            spread=((against_mean**2 * seconds).sum() / seconds.sum()).sqrt(),
            heaviest=against_mean.max(),
        )
        .collect(engine="in-memory")
        .to_dicts()
    )


def _figures(sums: Row) -> Row:
    comparable = sums["workers"] > 1 and sums["ranked_all_mm"]
    return {
        "jobs": sums["jobs"],
        "lines": sums["lines"],
        "hours": round(sums["all_s"] / 3600, 3),
        "distance_m": sums["all_mm"] / 1000,
        "in_jobs_m": sums["distance_mm"] / 1000,
        "between_jobs_m": (sums["all_mm"] - sums["distance_mm"]) / 1000,
        "at_least": sums["gappy_s"] > 0,
        "m_per_hour": _ratio(3.6 * sums["ranked_all_mm"], sums["ranked_all_s"], 1),
        "m_per_line": _ratio(sums["worked_work_distance_mm"] / 1000, sums["worked_work_lines"], 2),
        "lines_per_hour": _ratio(3600 * sums["worked_work_lines"], sums["worked_all_s"], 2),
        "travel_share": _ratio(sums["ranked_travel_s"], sums["ranked_seen_s"], 4),
        "workers": sums["workers"],
        **{name: round(sums[name], 4) if comparable else None for name in ("spread", "heaviest")},
        **excess(sums),
    }


def excess(sums: Any) -> Row:
    """What routed jobs' walking is made of. Hours are at the pace at which those jobs were walked."""
    metres = {
        "best": sums["best_mm"],
        "ordering": sums["given_mm"] - sums["best_mm"],
        "detours": sums["routed_travel_mm"] - sums["given_mm"],
        "excess": sums["routed_travel_mm"] - sums["best_mm"],
        "at_shelves": sums["routed_mm"] - sums["routed_travel_mm"],
    }
    hours_per_mm = sums["routed_travel_ms"] / 3.6e6 / (sums["routed_travel_mm"] or 1)
    figures = {"routed_m": sums["routed_mm"] / 1000, "given_m": sums["given_mm"] / 1000}
    figures |= {f"{name}_m": mm / 1000 for name, mm in metres.items()}
    figures |= {f"{name}_h": round(metres[name] * hours_per_mm, 4) for name in ("ordering", "detours")}
    return {"routed_jobs": sums["routed_jobs"]} | (figures if sums["routed_jobs"] else dict.fromkeys(figures))


def _ratio(amount: float, base: float, decimals: int) -> float | None:
    return round(amount / base, decimals) if base else None


def most_excess_first(shares: QuerySet[JobShare]) -> QuerySet[JobShare]:
    """Those that have a route, by how much further than the best one they were walked."""
    return shares.filter(routed_jobs=1).order_by(F("best_mm") - F("routed_travel_mm"), *JobShare.PUBLIC_ORDER)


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
            "shift": site.public_id("shift", values["shift"]),
            "date": values["shift__date"],
            "worker": code,
            "worker_name": name,
        },
        "job": values["job__code"],
        "job_id": values["job"] and site.public_id("job", values["job"]),
        "type": values["job__type"],
        "zone": values["zone"],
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
