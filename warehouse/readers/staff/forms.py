"""The columns of a roster, and which layout a file has."""

from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise
from operator import attrgetter
from typing import IO

from warehouse.readers.columns import DATE, TAG_SPELLINGS, Field, match_columns, name_and_unit
from warehouse.readers.headers import possible_headers
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile, NoHeader, OpenChoice
from warehouse.readers.staff import punches, rota
from warehouse.readers.staff.people import (
    ID_SPELLINGS,
    NAME_SPELLINGS,
    PERSON_SPELLINGS,
    PLACE_FIELDS,
    StaffTable,
    combinations,
)
from warehouse.readers.staff.statuses import ABSENT_FLAG, PAY_CODE, STATUS


def _optional(name: str, spellings: str) -> Field:
    return Field(name, spellings, required=False)


def _clocked(way: str, edges: str) -> str:
    punched = combinations("clock check clocked checked punch sign time first last", way, "- time at")
    return f"{combinations('actual real', f'{edges} {way}', '- time')} {punched} {way} {way}time"


def _planned(edges: str) -> str:
    return combinations("planned plan scheduled sched rostered shift", edges, "- time")


CLOCKED_IN = _clocked("in", "start") + " clockon kommen in1 timein1 clockin1 start1"
CLOCKED_OUT = _clocked("out", "end finish") + " clockoff gehen out1 timeout1 clockout1 end1"
START = Field("start", f"starttime startdatetime shiftstart startsat begin from {_planned('start')} {CLOCKED_IN}")
END = Field(
    "end",
    f"endtime enddatetime shiftend endsat finish finishtime stop to until {_planned('end finish')} {CLOCKED_OUT}",
)
WORKER = Field(
    "worker",
    f"{ID_SPELLINGS} {PERSON_SPELLINGS} userid user badge badgeid badgeno badgenumber name {NAME_SPELLINGS}",
)
TAG = _optional("tag", TAG_SPELLINGS)
DAY = replace(DATE, spellings=f"shiftdate workdate startdate indate datein punchdate clockdate {DATE.spellings}")
END_DAY = _optional("end_date", "enddate outdate dateout finishdate")
WEEK = _optional("date", "weekstarting weekstart weekcommencing weekbeginning weekof wc")
SHIFT = _optional("shift", "shifttime shifttimes shifthours workinghours shiftname shiftcode schedule times hours")

BREAKS = ("break", "break2", "break3")
BREAK_FIELDS = tuple(
    _optional(f"{name}_{edge}", " ".join(combinations(stem, words, f"{end} {end}time") for stem, end in spelled))
    for name, spelled in zip(
        BREAKS,
        (
            [("break break1 pause", "-"), ("break", "1")],
            [("break2 lunch meal", "-"), ("break", "2")],
            [("break3", "-"), ("break", "3")],
        ),
        strict=True,
    )
    for edge, words in (("start", "start from begin out"), ("end", "end to until in"))
)
BREAK_LENGTH = _optional(
    "break",
    combinations(
        "break breaks unpaidbreak lunch meal mealbreak pause", "- min mins minutes length duration time hours"
    ),
)
LATER_PAIRS = (2, 3, 4)
# Beside the first start and end, a row may have those that were clocked, and further pairs.
FURTHER_TIMES = (
    _optional("actual_start", CLOCKED_IN),
    _optional("actual_end", CLOCKED_OUT),
    *(
        _optional(f"{edge}{number}", combinations(f"{way} time{way} clock{way} check{way}", str(number)))
        for number in LATER_PAIRS
        for edge, way in (("start", "in"), ("end", "out"))
    ),
)

ROSTER = (
    *(WORKER, START, END, DAY, TAG, *PLACE_FIELDS, *BREAK_FIELDS),
    *(STATUS, punches.TIME, punches.DIRECTION, SHIFT),
)
ASSIGNMENTS = (
    WORKER,
    replace(TAG, required=True),
    replace(START, spellings=f"{START.spellings} startdate"),
    replace(END, spellings=f"{END.spellings} enddate", required=False),
    DAY,
    END_DAY,
    _optional("own", "permanent personal"),
)


class RosterLayout(Enum):
    START_AND_END = auto()
    PUNCHES = auto()
    COLUMN_PER_DAY = auto()
    ROW_PER_DAY = auto()


_PERSON = (WORKER, TAG, *PLACE_FIELDS)
_STATUSES = (STATUS, PAY_CODE, ABSENT_FLAG)
_FIELDS = {
    RosterLayout.START_AND_END: (
        *_PERSON,
        START,
        END,
        DAY,
        END_DAY,
        *BREAK_FIELDS,
        BREAK_LENGTH,
        *FURTHER_TIMES,
        *_STATUSES,
    ),
    RosterLayout.PUNCHES: (*_PERSON, replace(punches.TIME, required=True), DAY, punches.DIRECTION, STATUS),
    RosterLayout.ROW_PER_DAY: (
        *_PERSON,
        replace(DAY, required=True),
        replace(SHIFT, required=True),
        BREAK_LENGTH,
        *_STATUSES,
    ),
}


def open_roster(file: IO[bytes], options: ReadOptions) -> tuple[RosterLayout, StaffTable]:
    """Detects the layout and opens the table. A file that fits none gets the error for START_AND_END."""
    try:
        return RosterLayout.START_AND_END, _with_start_and_end(file, options)
    except NoHeader as problem:
        lacking = problem
    try:
        headers = StaffTable(file, _PERSON, options).headers
    except NoHeader:
        heads = sorted(
            (head for head in possible_headers(file, "") if len(head.filled_cells) > 1), key=attrgetter("row")
        )
        if heads and 2 * len(rota.day_headers(heads[0].cells)) >= len(heads[0].cells):
            message = "No column of the rota is headed as the workers'. Head it “Name” or “Worker”, or say which it is."
            raise NoHeader(message, option="columns.worker") from None
        raise lacking from None
    if days := rota.day_headers(headers):
        chosen = {f"{rota.DAY_FIELD}{number}": header for number, header in enumerate(days, 1)}
        fields = [*_PERSON, WEEK, *map(Field, chosen)]
        return RosterLayout.COLUMN_PER_DAY, StaffTable(
            file, fields, replace(options, columns={**options.columns, **chosen})
        )
    if not match_columns(headers, [START, END], options.columns):
        for layout in RosterLayout.PUNCHES, RosterLayout.ROW_PER_DAY:
            found = match_columns(headers, _FIELDS[layout], options.columns)
            if all(field.name in found for field in _FIELDS[layout] if field.required):
                return layout, StaffTable(file, _FIELDS[layout], options)
    raise lacking


def _with_start_and_end(file: IO[bytes], options: ReadOptions) -> StaffTable:
    try:
        return StaffTable(file, _FIELDS[RosterLayout.START_AND_END], options)
    except OpenChoice:
        # A timecard repeats its headers for each pair, as In, Out, In, Out.
        found = match_columns(StaffTable(file, _PERSON, options).headers, [START, END], options.columns)
        pairs = list(zip(found.get("start", []), found.get("end", []), strict=False))
        if not 1 < len(pairs) <= LATER_PAIRS[-1] or any(
            earlier[1].index > later[0].index for earlier, later in pairwise(pairs)
        ):
            raise
    chosen: dict[str, str] = {}
    for number, (start, end) in zip(("", *LATER_PAIRS), pairs, strict=False):
        chosen |= {f"start{number}": start.header, f"end{number}": end.header}
    return StaffTable(
        file, _FIELDS[RosterLayout.START_AND_END], replace(options, columns={**options.columns, **chosen})
    )


def is_roster(file: IO[bytes]) -> bool:
    """Whether its columns alone show that it is one. A worker and a time are in many other kinds of file."""
    try:
        layout, table = open_roster(file, ReadOptions())
    except BadFile:
        return False
    if (
        layout == RosterLayout.PUNCHES
        and name_and_unit(table.columns["time"].header)[0] not in punches.PUNCH_SPELLINGS.split()
    ):
        try:
            return punches.has_directions(next(table.batches()))
        except (BadFile, StopIteration):
            return False
    return True
