"""One date's three shifts, as the positioning system, the kiosk and the WMS record them.

A date is simulated by itself and always alike, so dates can be sent in any order, and one can be sent in parts.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from footwork.demo import crew
from footwork.demo.goods import with_goods
from footwork.demo.importing import complete, send_rows
from footwork.demo.story import Story
from mlcore.savings.progress import Watch, unwatched
from mlcore.simulation.crew import CHARGING_S, PlannedShift, Records, TagPool
from mlcore.simulation.radio import Radio
from warehouse.periods import to_ms
from warehouse.uploads.models import Upload

RADIO = Radio(jitter_m=0.15)
FLAT_BEFORE_THE_DEMO = timedelta(minutes=8)
MIN_WORN_FIXES = 20_000  # fewer are those of a tag on the rack
DUE = "due_ms"  # when a row is known


@dataclass(frozen=True)
class SimulatedDay:
    story: Story
    day: date
    tables: dict[str, pl.DataFrame]  # by kind of upload, in the order in which they depend on each other

    def due(self, kind: str, since_ms: int, until_ms: int) -> pl.DataFrame:
        return self.tables[kind].filter(pl.col(DUE).is_between(since_ms, until_ms, "left")).drop(DUE)

    def send(self, until_ms: int, *, with_fixes: bool = True) -> list[Upload]:
        """Uploads what has become known since the last time."""
        uploads, since_ms = [], self.story.sent_ms(self.day)
        for kind in self.tables:
            if (with_fixes or kind != "traces") and len(rows := self.due(kind, since_ms, until_ms)):
                ending, options = (".parquet", {"unit": "m"}) if kind == "traces" else ("", {})
                uploads.append(send_rows(self.story.site, kind, rows, f"{kind}-{self.day}{ending}", None, **options))
        self.story.note_sent(self.day, max(since_ms, until_ms))
        return uploads


def import_days(story: Story, days: Iterable[date], until_ms: int, watch: Watch = unwatched) -> None:
    """Each day is simulated while the one before it is imported."""
    days = list(days)
    with ThreadPoolExecutor(1) as simulator:
        coming = [simulator.submit(simulate_day, story, day) for day in days[:1]]
        for done in range(1, len(days) + 1):
            simulated = coming.pop().result()
            coming = [simulator.submit(simulate_day, story, day) for day in days[done : done + 1]]
            for upload in simulated.send(until_ms):
                complete(upload)
            watch(done / len(days))


@lru_cache(2)  # the two that can be current
def simulate_day(story: Story, day: date) -> SimulatedDay:
    crews = [list(crew.shifts_on(story.site, day, rank, story.change_day)) for rank in range(len(crew.PATTERNS))]
    records = [_work(story, shifts, rank) for rank, shifts in enumerate(crews) if shifts]
    roster = pl.DataFrame(
        {"worker": one.worker, "start": one.start_s, "end": one.end_s} for own in crews for one in own
    )
    hand_outs = pl.DataFrame(row for each in records for row in each.hand_outs)
    fixes = pl.concat(part for each in records for part in each.fixes)
    users = {code: member.row["wms_user"] for code, member in crew.MEMBERS.items()}
    lines = with_goods(pl.DataFrame(row for each in records for row in each.job_lines))
    tables = {
        "assignments": hand_outs.with_columns((pl.col("start") * 1000).alias(DUE)),
        "roster": roster.with_columns(pl.lit(0).alias(DUE)),
        "traces": fixes.with_columns(
            pl.col("time").alias(DUE), pl.col("time").cast(pl.Datetime("ms", "UTC")), pl.col("x", "y").round(2)
        ),
        "jobs": lines.with_columns(
            pl.col("worker").replace(users), (pl.col("time").max().over("job") * 1000).alias(DUE)
        ),
    }
    return SimulatedDay(story, day, tables)


def _work(story: Story, shifts: list[PlannedShift], rank: int) -> Records:
    """Each pattern has a rack of its own, where tags sleep after half an hour. Whoever comes first takes the first."""
    rng = np.random.default_rng(shifts[0].seed)
    tags = len(shifts) + sum(each.swap_s is not None for each in shifts)
    pool = TagPool(tags, shifts[0].start_s, RADIO, first_number=101 + 100 * rank)
    asleep_s = max(each.end_s + each.overtime_s for each in shifts) + CHARGING_S
    records = pool.work([shifts[index] for index in rng.permutation(len(shifts))], rest_until_s=asleep_s)
    flat_ms = to_ms(story.made_at - FLAT_BEFORE_THE_DEMO)
    last = max(records.worked, key=lambda each: (each.turn.role == "packer", each.turn.worker))
    flat_tag = last.tags[-1] if last.turn.start_s < flat_ms / 1000 < last.turn.end_s else None
    for index, fixes in enumerate(records.fixes):
        if len(fixes) > MIN_WORN_FIXES and fixes["tag"][0] not in crew.TRUCKS:
            records.fixes[index] = _with_gaps(rng, fixes, flat_ms if fixes["tag"][0] == flat_tag else None)
    records.worked.clear()  # the truth is large, and the demo does not need it
    return records


def _with_gaps(rng: np.random.Generator, fixes: pl.DataFrame, flat_ms: int | None) -> pl.DataFrame:
    """Now and then someone steps out of range, and rarely a battery runs flat. One does just before the demo opens."""
    first_ms = fixes["time"][0]
    away_ms, lasts_ms = first_ms + rng.uniform(0, 120e6), first_ms + rng.uniform(12e6, 1600e6)
    is_away = pl.col("time").is_between(away_ms, away_ms + rng.uniform(700e3, 1800e3))
    return fixes.filter(~is_away, pl.col("time") < (flat_ms or lasts_ms))
