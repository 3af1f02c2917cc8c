"""Jobs' lines as a table, and which of them are picks on a round trip."""

import re
from collections.abc import Iterable
from datetime import timedelta

import polars as pl
from django.db.models import Max, QuerySet

from warehouse.jobs.models import Job, Line
from warehouse.periods import Period
from warehouse.sites.models import Site

HISTORY_DAYS, MAX_LINES = 84, 600_000
LINES_FOR_DROP_OFFS = 50_000
LINES = {
    **{"job": pl.Int64, "user": pl.String, "type": pl.String, "line": pl.Int64, "key": pl.String},
    **{"destination": pl.String, "sku": pl.String, "ms": pl.Int64, "due_ms": pl.Int64, "date_only": pl.Boolean},
}
JOB_COLUMNS = ("pk", "user", "type", "stored_lines")
OTHER_WORK = r"(?i)put.?away|replen|count|receiv|receipt|inbound|purchas|einlager|nachschub|inventur|wareneingang"
IN_PICK_JOB = (pl.col("key") != "") & ~pl.col("type").str.contains(OTHER_WORK)
# A drop-off is where at least this share of jobs end.
MIN_END_SHARE = 0.005
# Some systems list the drop-off as a job's last line. Such places are nearly always last, and together end most jobs.
NEARLY_ALWAYS, MOST_JOBS, MIN_ENDS = 0.97, 0.6, 5


def recent_period(site: Site) -> Period | None:
    """Twelve weeks up to the latest done job, however long ago that is."""
    if (latest := site.jobs.aggregate(latest=Max("end"))["latest"]) is None:
        return None
    last_day = site.local_date(latest)
    return site.days(last_day - timedelta(days=HISTORY_DAYS - 1), last_day)


def recent_jobs(site: Site) -> QuerySet[Job]:
    period = recent_period(site)
    return site.jobs.filter(end__gte=period.start) if period else site.jobs.none()


def done_lines(site: Site, most_lines: int) -> pl.DataFrame:
    """Of the recent period, or of as many of its latest jobs as have that many lines."""
    return latest_lines(recent_jobs(site), most_lines)


def latest_lines(jobs: QuerySet[Job], most_lines: int) -> pl.DataFrame:
    return lines_of(jobs.order_by("-end", "-code").values_list(*JOB_COLUMNS).iterator(), most_lines).sort("job", "line")


def lines_of(jobs: Iterable[tuple], most_lines: int = MAX_LINES) -> pl.DataFrame:
    """Each job has the values of JOB_COLUMNS. Codes are put in upper case."""
    rows: list[tuple] = []
    for pk, user, kind, stored in jobs:
        if len(rows) >= most_lines:
            break
        for index, line in enumerate(map(Line.of_job, stored)):
            stated = line.location, line.destination, line.sku, line.ms, line.due_ms, line.date_only
            rows.append((pk, user, kind, index, *stated))
    return pl.DataFrame(rows, LINES, orient="row").with_columns(pl.col("user", "key", "destination").str.to_uppercase())


def is_other_work(job_type: str) -> bool:
    """Whether it is a put-away, a count or the like, which no proposal shortens."""
    return bool(re.search(OTHER_WORK, job_type))


def only_picks(lines: pl.DataFrame, mapped: pl.Series) -> pl.DataFrame:
    """Leaves out put-aways, moves and lines at a drop-off. Adds `drop_off`, the code of where the job ends, or null.

    `mapped` has the codes that are on the map. A destination that is not, such as a tote, says nothing.
    """
    lines, drop_offs = lines.filter(IN_PICK_JOB), drop_off_codes(lines).implode()
    destination, key = pl.col("destination"), pl.col("key")
    is_move = (destination.is_in(mapped.implode()) & ~destination.is_in(drop_offs)).any().over("job")
    end = pl.coalesce(pl.when(destination.is_in(drop_offs)).then(destination), pl.when(key.is_in(drop_offs)).then(key))
    return lines.with_columns(drop_off=end.drop_nulls().last().over("job")).filter(~is_move, ~key.is_in(drop_offs))


def drop_off_codes(lines: pl.DataFrame) -> pl.Series:
    """Where these lines' pick jobs end, by their destinations or their last lines."""
    lines = lines.filter(IN_PICK_JOB)
    return pl.concat([_frequent_destinations(lines), _last_lines(lines)])


def _frequent_destinations(lines: pl.DataFrame) -> pl.Series:
    """But for bins that are often refilled, which are picked from far more often still."""
    brought = lines.group_by(key="destination").agg(brought=pl.col("job").n_unique())
    counts = brought.join(lines.group_by("key").agg(taken=pl.col("job").n_unique()), "key", "left").fill_null(0)
    is_frequent = pl.col("brought") >= MIN_END_SHARE * lines["job"].n_unique()
    return counts.filter(pl.col("key") != "", is_frequent, 2 * pl.col("brought") >= pl.col("taken"))["key"]


def _last_lines(lines: pl.DataFrame) -> pl.Series:
    """A best seller at the end of the route is last too. But it is also picked alone, or always has the same SKU."""
    key, sku = pl.col("key"), pl.col("sku")
    stops = lines.with_columns(last=((key == key.last()) & (key.n_unique() > 1)).over("job"))
    stops = stops.unique(["job", "key"], keep="last")
    jobs = int(stops["last"].sum())
    places = stops.group_by("key").agg(
        ends=pl.col("last").sum(), share=pl.col("last").mean(), has_goods=((sku != "") & (sku == sku.first())).all()
    )
    is_frequent = pl.col("ends") >= max(MIN_ENDS, MIN_END_SHARE * jobs)
    places = places.filter(pl.col("share") >= NEARLY_ALWAYS, is_frequent, ~pl.col("has_goods"))
    return places["key"] if places["ends"].sum() >= MOST_JOBS * jobs else places["key"].clear()
