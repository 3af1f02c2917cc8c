"""A site's recent picks as the trips that were walked, with what tags measured of them."""

import math

import numpy as np
import polars as pl
from django.db.models import Exists, OuterRef

from analytics.allocation.models import JobShare
from analytics.picking.picks import recent_jobs
from analytics.reporting.states import ranked
from analytics.savings.renewing import done_swaps
from mlcore.savings.goods import NO_SKU, current_locations
from warehouse.periods import from_ms, to_ms
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

DAY_S, WEEK_S, YEAR_DAYS, WORKING_DAYS = 86_400, 7 * 86_400, 365, 250
WORKING_DAY_S = 8 * 3600
SEEN = ("batch", "whole", "distance_mm", "ridden_mm", "on_duty_ms", "routed_travel_mm", "routed_travel_ms")


def seen_by_tags(site: Site, lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each of those jobs that lies in one shift with enough coverage: `job`, `worker` and SEEN."""
    is_ranked = Exists(Shift.objects.filter(ranked(site), pk=OuterRef("shift")))
    since = from_ms(lines.select(pl.col("ms").min()).item())
    shares = JobShare.objects.filter(is_ranked, job__site=site, job__end__gte=since)
    schema = dict.fromkeys(("job", "worker", *SEEN), pl.Int64)
    rows = pl.DataFrame(list(shares.values_list("job", "shift__worker", *SEEN)), schema, orient="row")
    return rows.filter(pl.col("job").is_unique())


def without_ridden(lines: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    return lines.join(seen.filter(pl.col("ridden_mm") > pl.col("distance_mm")), "job", "anti", maintain_order="left")


def with_goods_followed(site: Site, lines: pl.DataFrame) -> pl.DataFrame:
    """Adds `now`, where each line's goods lie today: after the swaps that were done, and where its SKU has moved."""
    now = pl.col("now")
    lines = lines.with_columns(now="key")
    for day, pairs in done_swaps(site):
        partner = {one.upper(): other.upper() for pair in pairs for one, other in (pair, pair[::-1])}
        first_day = site.days(day, day)
        earlier = pl.col("ms") < to_ms(first_day.start)
        # The swaps may have been done late that day. Until then, a SKU was still picked from its old bin.
        not_yet_moved = (pl.col("sku") != "") & earlier.any().over("sku", "now")
        earlier |= not_yet_moved & (pl.col("ms") < to_ms(first_day.end))
        lines = lines.with_columns(now=pl.when(earlier).then(now.replace(partner)).otherwise(now))
    codes = lines["now"].unique().sort()
    sku = np.where(lines["sku"] == "", NO_SKU, lines["sku"].rank("dense").cast(pl.Int64))
    index = lines["now"].rank("dense").cast(pl.Int64).to_numpy() - 1
    return lines.with_columns(now=codes.gather(current_locations(index, sku, lines["ms"].to_numpy())))


def with_local_seconds(site: Site, lines: pl.DataFrame) -> pl.DataFrame:
    """Adds `time_s`, which counts from 1970 on the site's clocks, so that its days are local dates.

    Jobs with only a date are spread evenly over a working day. Otherwise all of a day's would be batched together.
    """
    utc = pl.from_epoch("ms", "ms").dt.replace_time_zone("UTC")
    local_s = utc.dt.convert_time_zone(site.timezone).dt.replace_time_zone(None).dt.epoch("s")
    turn = ((pl.col("job").rank("dense") - 0.5) / pl.col("job").n_unique()).over("ms", "date_only")
    from_noon_s = pl.when("date_only").then((turn - 0.5) * WORKING_DAY_S).otherwise(0)
    return lines.with_columns(time_s=local_s + from_noon_s.cast(pl.Int64))


def yearly_weights(time_s: np.ndarray) -> np.ndarray:
    """How often a year each of these lines recurs, if the work stays as it was.

    Whole weeks count, back from the latest line, and among them only those with work. Less than a week of data is
    taken for as many of a year's 250 working days.
    """
    ago_s = time_s.max() - time_s
    if (days := max(1, math.ceil(ago_s.max() / DAY_S))) < 7:
        return np.full(len(time_s), WORKING_DAYS / min(days, len(np.unique(time_s // DAY_S))))
    week = ago_s // WEEK_S
    counts = week < days // 7
    return np.where(counts, YEAR_DAYS / 7 / len(np.unique(week[counts])), 0)


def yearly_lines(site: Site) -> float:
    """By all recent jobs, for a site that has more than are read."""
    ends = recent_jobs(site).order_by().values_list("end", "line_count")
    rows = ((to_ms(end), lines) for end, lines in ends.iterator() if end)
    jobs = pl.DataFrame(rows, {"ms": pl.Int64, "lines": pl.Int64}, orient="row").with_row_index("job")
    time_s = with_local_seconds(site, jobs.with_columns(date_only=False))["time_s"].to_numpy()
    return float(yearly_weights(time_s) @ jobs["lines"].to_numpy())
