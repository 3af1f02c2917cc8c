"""A time clock's log: a row for each punch, which pair up into time at work."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from itertools import groupby

import polars as pl

from warehouse.periods import ALWAYS, HOUR_MS, to_ms
from warehouse.readers.columns import Field
from warehouse.readers.staff.hours import CLOCK_CHANGES, RosterTimeParser, with_plain_times
from warehouse.readers.staff.people import StaffTable
from warehouse.readers.times import TIME_OF_DAY

PUNCH_SPELLINGS = "punchtime punchdatetime punchedat checktime clocktime clockingtime swipetime"
TIME = Field(
    "time", f"{PUNCH_SPELLINGS} timestamp datetime eventtime logtime zeit uhrzeit punch clocking", required=False
)
DIRECTION = Field(
    "direction",
    "inout io clockinout checkinout punchtype punchdirection punchstate checktype clocktype clockingtype "
    "eventtype event action type punch",
    required=False,
)

DIRECTION_FIELDS = ("direction", "status")
DOUBLED_WITHIN_MS = 15 * 60_000
UNMARKED_DOUBLED_WITHIN_MS = 2 * 60_000  # without directions, a longer time may be a short break
MAX_STAY_MS = 18 * HOUR_MS
MAX_BREAK_MS = 4 * HOUR_MS
MAX_UNMARKED_STAY_MS = 13 * HOUR_MS
MIN_REST_MS = 11 * HOUR_MS

NO_OUT = "the IN has no OUT after it in this file"
NO_IN = "the OUT has no IN before it in this file"
HALF_A_BREAK = "the break lacks its other punch"
UNCLEAR = "no column says IN or OUT, and the punches around this one pair up in no single way; add such a column"


class PunchKind(StrEnum):
    IN = "in"
    OUT = "out"
    BREAK_START = "break start"
    BREAK_END = "break end"
    BREAK = "break"  # clocks differ on whether “Break In” starts or ends one, so the order tells


A_BREAK = r"(break|lunch|meal|pause)"
WORDS = (
    (rf"^(start|begin) (of )?{A_BREAK}|^{A_BREAK}.* (start|begin)", PunchKind.BREAK_START),
    (rf"^(end|stop) (of )?{A_BREAK}|^{A_BREAK}.* (end|stop|return)", PunchKind.BREAK_END),
    (A_BREAK, PunchKind.BREAK),
    (r"\b((clock|check|punch|sign)?out|off|end|exit|stop|gehen|sortie|salida)\b|^o$", PunchKind.OUT),
    (r"\b((clock|check|punch|sign)?in|on|start|begin|entry|enter|arrival|kommen|entrée|entrada)\b|^i$", PunchKind.IN),
)


@dataclass
class Punch:
    index: int
    ms: int
    kind: str
    day: date


def pair_punches(rows: pl.DataFrame, table: StaffTable) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the row of each IN with `start_ms` and `end_ms`, and the punches whose partner may be in another file.

    A punch that stays single is rejected.
    """
    rows = _with_kinds(_with_instants(rows, table), table)
    # Of two punches at one instant, as at midnight, the one that leaves comes first.
    rows = rows.sort("worker", "start_ms", "kind", descending=[False, False, True]).with_row_index("index")
    pairing = _Pairing(rows["day"].min(), rows["day"].max())
    for _, own in groupby(rows.select("worker", "index", "start_ms", "kind", "day").iter_rows(), lambda row: row[0]):
        punches = [Punch(*values) for _, *values in own]
        if punches[0].kind:
            pairing.by_direction(punches)
        else:
            pairing.by_order(punches)
    if pairing.double_count:
        table.remarks.append(f"Punches that were made twice, and count once: {pairing.double_count:,}.")
    index = pl.col("index")
    table.rejections.remove(rows, *((index.is_in(single), reason) for reason, single in pairing.singles.items()))
    pairs = pl.DataFrame(pairing.pairs, {"index": pl.UInt32, "end_ms": pl.Int64}, orient="row")
    at_edges = rows.filter(index.is_in(pairing.at_edges)).with_columns(end_ms=pl.col("start_ms") + 1000)
    return rows.join(pairs, "index", maintain_order="left"), at_edges


def has_directions(rows: pl.DataFrame) -> bool:
    """Whether most rows say IN or OUT."""
    counts = (rows.select(_kind_in(name).count()).item() for name in DIRECTION_FIELDS if name in rows)
    return any(2 * count > len(rows) for count in counts)


def _kind_in(name: str) -> pl.Expr:
    words = pl.col(name).str.replace_all(r"([a-z])([A-Z])", "$1 $2").str.replace_all(r"[\W_]+", " ").str.to_lowercase()
    return pl.coalesce(pl.when(words.str.contains(pattern)).then(pl.lit(kind.value)) for pattern, kind in WORDS)


def _with_instants(rows: pl.DataFrame, table: StaffTable) -> pl.DataFrame:
    clock, days = RosterTimeParser(table), None
    rows = with_plain_times(rows, "time")
    if "date" in rows:
        days = clock.days(rows["date"].set(~rows["time"].str.contains(TIME_OF_DAY).fill_null(False), None))
    rows = rows.hstack(clock.on("time", rows["time"], days).rename({"ms": "start_ms"}))
    readable = pl.col("start_ms").is_between(to_ms(ALWAYS.start), to_ms(ALWAYS.end) - MAX_STAY_MS).fill_null(False)
    return table.rejections.remove(
        rows.with_columns(day=clock.local_days(rows["start_ms"])),
        *CLOCK_CHANGES,
        (~readable, "the time is not a date and time such as 2026-03-02 06:00"),
    )


def _with_kinds(rows: pl.DataFrame, table: StaffTable) -> pl.DataFrame:
    """`kind` is from the column whose words are directions. Clocks disagree on what 0 and 1 mean."""
    candidates = [name for name in DIRECTION_FIELDS if name in rows]
    for name in candidates:
        marked = rows.with_columns(kind=_kind_in(name))
        if marked["kind"].is_not_null().any():
            header, column = table.header_of(name), table.columns[name]
            table.leave_unused(*candidates)
            table.columns["direction"] = column
            return table.rejections.remove(marked, (pl.col("kind").is_null(), f"{header} is not IN, OUT or a break"))
    table.leave_unused(*candidates)
    table.remarks.append("No column says IN or OUT, so each worker's punches were paired in the order of time.")
    return rows.with_columns(kind=pl.lit(""))


class _Pairing:
    """Takes one worker's punches at a time, in time order. The two days are those of the whole file."""

    def __init__(self, first_day: object, last_day: object) -> None:
        self._days = first_day, last_day
        self.pairs: list[tuple[int, int]] = []  # the index of an IN, and when its OUT was
        self.singles: dict[str, list[int]] = {reason: [] for reason in (NO_OUT, NO_IN, HALF_A_BREAK, UNCLEAR)}
        self.at_edges: list[int] = []
        self.double_count = 0

    def by_direction(self, punches: list[Punch]) -> None:
        kept = list(self._breaks_as_in_and_out(self._without_doubles(punches)))
        at = 0
        while at < len(kept):
            punch, following = kept[at], kept[at + 1] if at + 1 < len(kept) else None
            stay_ms = following.ms - punch.ms if following and following.kind == PunchKind.OUT else None
            if punch.kind == PunchKind.IN and stay_ms and stay_ms <= MAX_STAY_MS:
                self.pairs.append((punch.index, punch.ms + stay_ms))
                at += 2
                continue
            self.singles[NO_OUT if punch.kind == PunchKind.IN else NO_IN].append(punch.index)
            if punch is (kept[-1] if punch.kind == PunchKind.IN else kept[0]):
                self.at_edges.append(punch.index)
            at += 1

    def by_order(self, punches: list[Punch]) -> None:
        """Between two long rests, an even number of punches are IN and OUT in turn."""
        runs: list[list[Punch]] = []
        for punch in self._without_doubles(punches):
            if runs and punch.ms - runs[-1][-1].ms <= MAX_UNMARKED_STAY_MS:
                runs[-1].append(punch)
            else:
                runs.append([punch])
        for run in runs:
            pairs = list(zip(run[::2], run[1::2], strict=False))
            # 06:00 and 18:00 may as well be the end of one night and the start of the next, if the file is cut there.
            could_be_rests = (run[0].day, run[-1].day) == self._days and any(
                out.ms - into.ms >= MIN_REST_MS for into, out in pairs
            )
            if len(run) % 2 or could_be_rests:
                self.singles[UNCLEAR] += [punch.index for punch in run]
            else:
                self.pairs += [(into.index, out.ms) for into, out in pairs]

    def _without_doubles(self, punches: list[Punch]) -> list[Punch]:
        """Of a doubled OUT the last counts, and of any other the first."""
        kept: list[Punch] = []
        for punch in punches:
            within_ms = UNMARKED_DOUBLED_WITHIN_MS if punch.kind in ("", PunchKind.BREAK) else DOUBLED_WITHIN_MS
            if not kept or kept[-1].kind != punch.kind or punch.ms - kept[-1].ms > within_ms:
                kept.append(punch)
                continue
            self.double_count += 1
            if punch.kind == PunchKind.OUT:
                kept[-1] = punch
        return kept

    def _breaks_as_in_and_out(self, punches: list[Punch]) -> Iterator[Punch]:
        """Half a break is left out, so that it does not cost the shift around it."""
        for punch, following in zip(punches, [*punches[1:], None], strict=True):
            leaves = punch.kind in (PunchKind.BREAK_START, PunchKind.BREAK, PunchKind.OUT)
            soon = following and following.ms - punch.ms <= MAX_BREAK_MS
            if leaves and following and soon and following.kind in (PunchKind.BREAK_END, PunchKind.BREAK, PunchKind.IN):
                punch.kind, following.kind = PunchKind.OUT, PunchKind.IN
            if punch.kind in (PunchKind.IN, PunchKind.OUT):
                yield punch
            else:
                self.singles[HALF_A_BREAK].append(punch.index)
