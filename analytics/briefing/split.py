"""Why walking changed: volume, order mix and efficiency, and beside those, what lost signal did.

Efficiency and the mix are estimated from the walking within jobs, of complete shifts, and for the time observed. So
neither lost signal nor hours without job data enter them. Volume is what remains, which makes the parts add up.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl
from django.db.models import Avg, F
from django.db.models.expressions import Combinable

from analytics.allocation.models import JobShare, JobSubtotal
from analytics.briefing.totals import OBSERVED_MM, OBSERVED_S, OBSERVED_SHIFTS, Crew, ShiftTotals, total_of
from analytics.reporting.briefing import JOB_COVERAGE, LINES, RATED_MM, RATED_SHIFTS, SplitRow
from analytics.reporting.formulas import ratio
from analytics.reporting.workload import DISTANCE_MM, ON_DUTY_S
from analytics.workload.equal_work import MIN_FITTED_SHIFTS, as_table, sampled
from mlcore.effects import compare_at_equal_work

MIN_GAPS_SHARE = 0.01  # of the walking before. Coverage always wavers a little
MAX_KINDS, SHIFTS_PER_KIND = 6, 15  # of job types, and of zones: more would fit noise
# Routes stand for the goods' places if most jobs have one, as many in each period, and the jobs to a trip held steady.
MIN_ROUTED_SHARE, MAX_ROUTED_DIFFERENCE, MAX_BATCH_CHANGE = 0.6, 0.1, 0.05
BATCH_SAMPLE_SHIFTS = 150
COLUMNS: dict[str, Combinable] = {
    "shift": F("pk"),
    "walked_mm": F("work__distance_mm"),
    "coverage": JOB_COVERAGE,
    "lines": F("work__lines"),
    "jobs": F("work__jobs"),
    "on_duty_s": F("result__on_duty_s"),
    "routed_jobs": F("work__routed_jobs"),
    "best_mm": F("work__best_mm"),
}


def split_of(totals: ShiftTotals) -> SplitRow | None:
    """None unless both periods have a well-observed shift on the days compared."""
    now, before = totals.compared
    if not (total_of(now, OBSERVED_S) and total_of(before, OBSERVED_MM)):
        return None
    now_mm, before_mm = total_of(now, DISTANCE_MM), total_of(before, DISTANCE_MM)
    parts_mm: dict[str, float] = {}
    if abs(gaps_mm := _gaps_mm(now, before)) >= MIN_GAPS_SHARE * before_mm:
        parts_mm["gaps_m"] = gaps_mm
    is_clear = False
    if shares := _shares_of_job_walking(totals):
        mix, efficiency, is_clear = shares
        parts_mm |= {"mix_m": mix * total_of(now, RATED_MM), "efficiency_m": efficiency * total_of(now, RATED_MM)}
    else:
        parts_mm["per_hour_m"] = total_of(now, OBSERVED_MM) - _mm_per_s(before) * total_of(now, OBSERVED_S)
    whole_mm = {name: round(mm) for name, mm in parts_mm.items()}
    whole_mm["volume_m"] = round(now_mm - before_mm) - sum(whole_mm.values())
    whole_mm |= {"now_m": round(now_mm), "before_m": round(before_mm), "change_m": round(now_mm - before_mm)}
    values = dict.fromkeys(SplitRow.declared) | {name: mm / 1000 for name, mm in whole_mm.items()}
    return SplitRow.given(totals.site, **values | {"efficiency_is_clear": is_clear})


def _mm_per_s(crews: Sequence[Crew]) -> float:
    return ratio(total_of(crews, OBSERVED_MM), total_of(crews, OBSERVED_S)) or 0


def _gaps_mm(now: Sequence[Crew], before: Sequence[Crew]) -> float:
    """How much of the change comes from time that was not well observed, had each team walked as it did before."""
    teams: dict[int | None, tuple[list[Crew], list[Crew]]] = defaultdict(lambda: ([], []))
    for side, crews in enumerate((now, before)):
        for crew in crews:
            teams[crew.team_id][side].append(crew)

    def error_mm(crews: Sequence[Crew], mm_per_s: float) -> float:
        likely_mm = mm_per_s * (total_of(crews, ON_DUTY_S) - total_of(crews, OBSERVED_S))
        return total_of(crews, DISTANCE_MM) - total_of(crews, OBSERVED_MM) - likely_mm

    rated = ((later, earlier, _mm_per_s(earlier) or _mm_per_s(later)) for later, earlier in teams.values())
    return sum(error_mm(later, rate) - error_mm(earlier, rate) for later, earlier, rate in rated)


def _shares_of_job_walking(totals: ShiftTotals) -> tuple[float, float, bool] | None:
    """The shares of the later walking in jobs that the mix and efficiency added, and whether the second is clear."""
    if not all(total_of(side, RATED_MM) for side in totals.compared):
        return None
    count = sum(total_of(side, RATED_SHIFTS) for side in totals.compared)
    shifts = sampled(totals.site, *totals.compared_with_jobs(), count=int(count))
    rows = as_table(*shifts, COLUMNS).filter(pl.col("walked_mm") > 0).sort("date", "worker", "shift")
    if len(rows) < MIN_FITTED_SHIFTS:
        return None
    work = np.column_stack([rows["on_duty_s"], rows["lines"], *_order_mix(totals, rows)])
    work, is_later = work * rows["coverage"].to_numpy()[:, None], rows["chosen"].to_numpy()
    volume = _volume(totals, rows)
    if not (found := compare_at_equal_work(rows["walked_mm"], work, volume, rows["worker"], rows["date"], is_later)):
        return None
    later, earlier = work[is_later].sum(axis=0), work[~is_later].sum(axis=0)
    at_earlier_mix = np.r_[later[:2], earlier[2:] * later[1] / earlier[1]]  # the later hours and lines
    expected = 1 / (1 + found.change)
    mix = expected * (1 - (found.costs @ at_earlier_mix) / (found.costs @ later))
    return float(mix), 1 - expected, found.is_clear


def _volume(totals: ShiftTotals, rows: pl.DataFrame) -> pl.Series:
    """Each shift's lines, scaled to add up to its day's, as if all the day's shifts had jobs.

    Otherwise a day with lost signal, or with only some of its jobs, would seem a quiet one.
    """
    days: dict[date, list[Crew]] = defaultdict(list)
    for crew in (*totals.compared[0], *totals.compared[1]):
        days[crew.date].append(crew)
    lines = {
        day: total_of(crews, LINES) * (ratio(total_of(crews, OBSERVED_SHIFTS), total_of(crews, RATED_SHIFTS)) or 1.0)
        for day, crews in days.items()
    }
    of_day = pl.col("date").replace_strict(lines, default=0.0)
    return rows.select(pl.col("lines") / pl.col("lines").sum().over("date") * of_day).to_series()


def _order_mix(totals: ShiftTotals, rows: pl.DataFrame) -> list[np.ndarray]:
    """Each shift's jobs, its lines by type of job, and where its goods lay: by their zones, and by their routes.

    The places are left out around a recorded change, since goods that were moved are an effect, not another mix.
    """
    mix, groupings, periods = [rows["jobs"].to_numpy()], [JobSubtotal.Grouping.TYPE], totals.periods
    if not totals.site.changes.filter(date__gt=periods.before[0], date__lte=periods.last).exists():
        groupings.append(JobSubtotal.Grouping.ZONE)
        if _routes_compare(rows):
            mix.append(_best_routes_mm(rows))
    return mix + _lines_by_kind(rows, groupings)


def _routes_compare(rows: pl.DataFrame) -> bool:
    """Lost signal takes the routes of long jobs first. Batching shortens the routes, and is efficiency."""
    sides = rows.partition_by("chosen")
    routed = [ratio(float(side["routed_jobs"].sum()), float(side["jobs"].sum())) or 0 for side in sides]
    if min(routed) < MIN_ROUTED_SHARE or max(routed) - min(routed) > MAX_ROUTED_DIFFERENCE:
        return False
    samples = (side["shift"].cast(pl.Int64).gather_every(len(side) // BATCH_SAMPLE_SHIFTS + 1) for side in sides)
    shares = (JobShare.objects.filter(shift__in=sample.to_list(), jobs=1) for sample in samples)
    batches = [each.aggregate(mean=Avg("batch", default=1))["mean"] for each in shares]
    return max(batches) <= (1 + MAX_BATCH_CHANGE) * min(batches)


def _best_routes_mm(rows: pl.DataFrame) -> np.ndarray:
    """A job without a route counts as the mean one of its period."""
    mean_mm = (pl.col("best_mm").sum() / pl.col("routed_jobs").sum()).over("chosen")
    return rows.select(pl.col("best_mm") + mean_mm * (pl.col("jobs") - pl.col("routed_jobs"))).to_series().to_numpy()


def _lines_by_kind(rows: pl.DataFrame, groupings: Sequence[str]) -> list[np.ndarray]:
    """Each shift's lines in the commonest types of job, or zones."""
    place = {int(pk): index for index, pk in enumerate(rows["shift"])}
    columns: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(len(rows)))
    subtotals = JobSubtotal.objects.filter(shift__in=place, grouping__in=groupings)
    for pk, by, name, lines in subtotals.values_list("shift", "grouping", "name", "lines"):
        columns[by, name][place[pk]] = lines
    found, is_later = [], rows["chosen"].to_numpy()
    # A name that only one period has may be another's new one, and its cost cannot be told from efficiency.
    in_both = [key for key in sorted(columns) if columns[key][is_later].any() and columns[key][~is_later].any()]
    for grouping in groupings:
        sizes = Counter({key: int(columns[key].sum()) for key in in_both if key[0] == grouping})
        if len(sizes) > 1:
            found += [columns[key] for key, _ in sizes.most_common(min(MAX_KINDS, len(rows) // SHIFTS_PER_KIND))]
    return found
