"""Rotas: a cell for each worker and day, with hours such as 22:00-06:00, a shift's name, or OFF."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import polars as pl

from warehouse.periods import EPOCH
from warehouse.readers.problems import BadFile, OpenChoice
from warehouse.readers.staff.hours import RosterTimeParser
from warehouse.readers.staff.people import SiteVocabulary, StaffTable
from warehouse.readers.staff.statuses import says_absent
from warehouse.readers.times import EXCEL_DAY_OF_1970, EXCEL_DAYS, MONTHS

WEEKDAYS = {
    name: number
    for names in ("mon tue wed thu fri sat sun", "mo tu we th fr sa su", "mo di mi do fr sa so")
    for number, name in enumerate(names.split())
}
WEEKDAY = r"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|nes|ur)?(?:day)?|mo|tu|we|th|fr|sa|su|di|mi|do|so)"
PART = rf"\d{{1,4}}|(?:{'|'.join(MONTHS)})[a-z]*"
DATE = (
    rf"(?P<first>{PART})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?(?P<second>{PART})(?:st|nd|rd|th)?"
    r"(?:[-/., ] ?(?P<third>\d{1,4}))?\.?"
)
DAY_HEADERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (rf"(?:{WEEKDAY}[.,]*\s+)?{DATE}(?:[ T]00:00:00)?", rf"{DATE},?\s+\(?{WEEKDAY}\)?", WEEKDAY)
]
TIME = r"(\d{1,2})(?:[:.h]?(\d\d))?(?::00)? ?(?:([ap])\.?m?\b\.?|h\b)?"
HOURS = re.compile(rf"(?i)(?<![\d:-]){TIME} *(?:[-\u2013\u2014]|to|bis) *{TIME}(?![\d:-])")
BREAK_WORD = re.compile(r"(?i)\b(?:break|lunch|pause)\b")
DAYS_A_WEEK = 7
MAX_REASONS = 20
DAY_FIELD = "day "

Hours = list[tuple[str, str]]


def day_headers(headers: Sequence[str]) -> dict[str, dict[str, str]]:
    """The headers that name a day, each with its parts."""
    found = {}
    for header in headers:
        text = header
        if re.fullmatch("[0-9]{5}", header) and EXCEL_DAYS[0] <= int(header) <= EXCEL_DAYS[1]:
            text = str(EPOCH.date() + timedelta(days=int(header) - EXCEL_DAY_OF_1970))
        if match := next(filter(None, (pattern.fullmatch(text) for pattern in DAY_HEADERS)), None):
            found[header] = {name: part.lower() for name, part in match.groupdict().items() if part}
    days_of_month = [header for header in headers if re.fullmatch(r"(\w{2,3} )?[0-3]?[0-9]", header)]
    return found or ({header: {} for header in days_of_month} if len(days_of_month) >= DAYS_A_WEEK else {})


def cells_by_day(rows: pl.DataFrame, table: StaffTable, max_cells: int) -> pl.DataFrame:
    """A row with a `date` and a `shift` for each filled cell."""
    day_fields = {name: column.header for name, column in table.columns.items() if name.startswith(DAY_FIELD)}
    if sum(rows[name].count() for name in day_fields) > max_cells:
        raise BadFile(f"More than {max_cells:,} cells are filled. Split the file.")
    if len(again := rows.filter(pl.col("worker") == table.columns["worker"].header)):
        raise BadFile(f"Row {again['row'][0]} begins another rota. Hand in each by itself.")
    days = day_headers(list(day_fields.values()))
    if all("first" in parts for parts in days.values()):
        dates = [pl.lit(day) for day in _dates_of(days, table.options.date_order)]
    elif "date" in rows and all("weekday" in parts for parts in days.values()):
        first = pl.lit(RosterTimeParser(table).days(rows["date"]))
        later = ((_weekday(parts) + 1 - first.dt.weekday()) % DAYS_A_WEEK for parts in days.values())
        dates = [first + pl.duration(days=count) for count in later]
    else:
        raise BadFile(
            f"The column “{next(iter(days))}” does not say which date it is. "
            "Head each day with its date, or give weekdays a column “Week starting”."
        )
    people = pl.exclude(*day_fields, "date")
    return pl.concat(
        rows.select(people, date=day.cast(pl.String), shift=pl.col(name)).drop_nulls("shift")
        for name, day in zip(day_fields, dates, strict=True)
    )


def _weekday(parts: Mapping[str, str]) -> int:
    return WEEKDAYS.get(parts["weekday"][:3], 0)


def _dates_of(days: Mapping[str, Mapping[str, str]], date_order: str) -> list[date]:
    """Parses the day headers. Weekdays tell a missing year, and consecutive days the order of day and month."""
    first = next(iter(days))
    if any("third" not in parts and "weekday" not in parts for parts in days.values()):
        raise BadFile(f"The column “{first}” lacks its year. Head each day with its date, such as 2026-03-02.")
    this_year, readings = datetime.now(UTC).year, set()
    for order in [date_order] if date_order else ["dmy", "mdy"]:
        for year in range(this_year - 3, this_year + 2):
            with suppress(ValueError):
                readings.add(tuple(_read_dates(days, order, year)))
    if not readings:
        raise BadFile(f"The columns from “{first}” on are not all dates, or their weekdays do not fit them.")
    close = [
        dates for dates in readings if all(abs(later - day) <= timedelta(weeks=1) for day, later in pairwise(dates))
    ]
    if len(likely := close or list(readings)) > 1:
        raise OpenChoice(
            f"The date in “{first}” could be day first or month first. Choose the date order (dmy or mdy).",
            option="date_order",
        )
    return list(likely[0])


def _read_dates(days: Mapping[str, Mapping[str, str]], order: str, first_year: int) -> list[date]:
    dates: list[date] = []
    for parts in days.values():
        first, second = (
            int(part) if part.isdecimal() else MONTHS.index(part[:3]) + 1 for part in (parts["first"], parts["second"])
        )
        if first > 31:
            day = date(first, second, int(parts.get("third", 0)))
        else:
            either = parts["second"].isdecimal() and parts["mark"] != "."
            month, number = (
                (first, second) if parts["first"].isalpha() or (either and order == "mdy") else (second, first)
            )
            year = dates[-1].year if dates else first_year
            if dates and month < dates[-1].month:
                year += 1
            day = date(2000 + int(parts["third"]) % 100 if "third" in parts else year, month, number)
        if "weekday" in parts and day.weekday() != _weekday(parts):
            raise ValueError("It is another day of the week.")
        dates.append(day)
    return dates


def with_hours(rows: pl.DataFrame, table: StaffTable, site: SiteVocabulary) -> pl.DataFrame:
    """A row with a `start` and an `end` for each stretch in a `shift` cell, and one without for a day off."""
    named = _named_shifts(site.patterns)
    rows = rows.with_columns(hours=_hours_on_the_day(rows, table, site))
    cells = rows.select("shift", "hours").drop_nulls().unique().sort("shift", "hours")
    cells = cells.with_columns(off=says_absent(pl.col("shift")))
    twelve_hours = any(_runs_past_twelve(found) for cell in cells["shift"] for found in HOURS.findall(cell))
    meanings: list[tuple[str, str, str | None, str | None, str | None, bool, bool]] = []
    problems = {}
    for cell, text, off in cells.iter_rows():
        pattern = named.get(_shift_name(cell))
        remark = f"“{cell}” was read as the shift “{pattern}”."
        if pattern and _shift_name(pattern) != _shift_name(cell) and remark not in table.remarks:
            table.remarks.append(remark)
        if off and not pattern:
            meanings.append((cell, text, None, None, None, True, False))
        elif not HOURS.search(text):
            problems[cell] = "is neither hours such as 06:00-14:00, a shift of the site's pattern, nor a day off"
        elif twelve_hours and any(map(_may_be_either_half, HOURS.findall(text))):
            problems[cell] = "could be in either half of the day; write it as 14-22, or with am and pm"
        else:
            work, *pauses = BREAK_WORD.split(text)
            first_start = hours_in(text)[0][0]
            meanings += [(cell, text, *hours, first_start, False, False) for hours in hours_in(work)]
            meanings += [(cell, text, *hours, first_start, False, True) for hours in hours_in(" ".join(pauses))]
    checks = [
        (pl.col("shift") == cell, f"“{cell[:30]}” {problem}") for cell, problem in list(problems.items())[:MAX_REASONS]
    ]
    rows = table.rejections.remove(rows, *checks, (pl.col("shift").is_in(list(problems)), "a cell names no hours"))
    schema = dict.fromkeys(("shift", "hours", "start", "end", "follows"), pl.String) | {
        "off": pl.Boolean,
        "pause": pl.Boolean,
    }
    rows = rows.join(
        pl.DataFrame(meanings, schema, orient="row"), ["shift", "hours"], maintain_order="left_right"
    ).drop("hours")
    return rows.with_columns(pl.col("is_absence") | pl.col("off"), pl.col("is_break") | pl.col("pause"))


def _hours_on_the_day(rows: pl.DataFrame, table: StaffTable, site: SiteVocabulary) -> pl.Series:
    """Each cell's text, or the hours that the shift which it names had on the row's day."""
    named, cells = _named_shifts(site.patterns), rows["shift"]
    shifts = {cell: name for cell in cells.drop_nulls().unique() if (name := named.get(_shift_name(cell)))}
    hours = cells.replace({cell: site.patterns[name] for cell, name in shifts.items()})
    changed = {cell: site.hours_from[name] for cell, name in shifts.items() if name in site.hours_from}
    if changed and "date" in rows:
        days = RosterTimeParser(table).days(rows["date"])
        for cell, versions in changed.items():
            for (_, text), (next_day, _) in reversed(list(pairwise(versions))):
                hours = hours.set(((cells == cell) & (days < next_day)).fill_null(False), text)
    return hours


def hours_in(text: str) -> Hours:
    """Finds each start and end in the text, as times of day."""
    hours = []
    for start_h, start_min, start_half, end_h, end_min, end_half in HOURS.findall(text):
        if end_half and not start_half and int(start_h) <= 12:  # as in 2-10pm and 9-5pm
            same_half = int(start_h) % 12 < int(end_h) % 12
            start_half = end_half if same_half else {"a": "p", "p": "a"}[end_half.lower()]
        times = ((start_h, start_min, start_half), (end_h, end_min, end_half))
        start, end = (f"{hour}:{minute or '00'}" + (f" {half}m" if half else "") for hour, minute, half in times)
        hours.append((start, end))
    return hours


def _may_be_either_half(found: Sequence[str]) -> bool:
    start_h, _, start_half, end_h, _, end_half = found
    return not (start_half or end_half) and all(hour[0] != "0" and int(hour) <= 12 for hour in (start_h, end_h))


def _runs_past_twelve(found: Sequence[str]) -> bool:
    """As 9-5 does, which shows that the rota is on the 12-hour clock."""
    return _may_be_either_half(found) and (int(found[3]), found[4]) <= (int(found[0]), found[1])


def _shift_name(text: str) -> str:
    return re.sub(r"(s| shift)$", "", text.casefold()) if len(text) > 3 else text.casefold()


def _named_shifts(patterns: Mapping[str, str]) -> dict[str, str]:
    """Each pattern by its name, and by its initial where no other shares that."""
    initials = [name[0].casefold() for name in patterns]
    by_initial = {
        initial: name for initial, name in zip(initials, patterns, strict=True) if initials.count(initial) == 1
    }
    return by_initial | {_shift_name(name): name for name in patterns}
