"""The finding about the WMS's clock. A site has one, which each day's data adds to."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import TypedDict

from analytics.alignment.inputs import Window
from analytics.alignment.models import Finding
from mlcore.alignment import Clock
from warehouse.periods import from_ms, to_ms
from warehouse.sites.models import Site

SAME_OFFSET_S = 3  # estimates differ this much from day to day, which is no reason to move any job
SAME_SETTING_S = 60
MOST_LISTED = 4


class Reading(TypedDict):
    """How far ahead the clock is from a stated time, as one date's data shows.

    A `doubtful` one is the other side of a change of which only one side is sure.
    """

    date: str
    since_ms: int
    offset_s: float
    low_s: float
    high_s: float
    sure: bool
    doubtful: bool


def update_clock(window: Window, clock: Clock) -> Finding:
    """Unsaved. It is open if there is anything to correct, unless it was decided before."""
    site = window.site
    finding = site.findings.filter(kind=Finding.Kind.CLOCK).first() or Finding(site=site, kind=Finding.Kind.CLOCK)
    old: list[Reading] = finding.change.get("readings", [])
    new = list(_readings(window, clock))
    if any(each["sure"] for each in (*old, *new)):
        old, new = ([each for each in readings if each["sure"] or each.get("doubtful")] for readings in (old, new))
        if not new:
            return finding
    for reading in new:
        _keep_known_offset(reading, old)
    dates = {each["date"] for each in new}
    readings = sorted([*(each for each in old if each["date"] not in dates), *new], key=lambda each: each["since_ms"])
    readings = list(_settled(readings))
    used = [each for each in readings if not _needs_asking(finding, each)]
    changes = used[:1] + [now for before, now in pairwise(used) if now["offset_s"] != before["offset_s"]]
    is_right = not any(each["offset_s"] for each in changes)

    finding.change = {"readings": readings, "periods": [_as_period(each) for each in changes]}
    finding.sure = all(each["sure"] for each in readings)
    finding.summary = "The WMS's clock agrees with the tags'." if is_right else _in_words(site, changes)
    _add_evidence(finding, clock, changes)
    finding.grounds += _caveats(readings, changes)
    if finding.state != Finding.State.DECLINED and (is_right or finding.state != Finding.State.APPLIED):
        finding.state = Finding.State.NOTED if is_right else Finding.State.OPEN
    return finding


def _readings(window: Window, clock: Clock) -> Iterator[Reading]:
    edges_ms = [-float("inf"), *(1000 * each.since_s for each in clock.periods[1:]), float("inf")]
    for day in window.dates:
        whole = window.site.days(day, day)
        for period, (since_ms, until_ms) in zip(clock.periods, pairwise(edges_ms), strict=True):
            start_ms, end_ms = (to_ms(edge) + 1000 * period.offset_s for edge in (whole.start, whole.end))
            if max(since_ms, start_ms) < min(until_ms, end_ms):
                yield Reading(
                    date=day.isoformat(),
                    since_ms=round(since_ms if since_ms > start_ms - 3_600_000 else start_ms),
                    offset_s=period.offset_s,
                    low_s=period.low_s,
                    high_s=period.high_s,
                    sure=period.sure,
                    doubtful=not period.sure and any(each.sure for each in clock.periods),
                )


def _settled(readings: list[Reading]) -> Iterator[Reading]:
    """Between two sure readings, a doubtful one is borne out by either of them, or else it was chance."""
    for index, reading in enumerate(readings):
        sides = readings[:index][::-1], readings[index + 1 :]
        around = [next((each for each in side if each["sure"]), None) for side in sides]
        if reading["sure"] or not all(around):
            yield reading
        elif any(each and abs(each["offset_s"] - reading["offset_s"]) <= SAME_SETTING_S for each in around):
            yield {**reading, "sure": True, "doubtful": False}


def _needs_asking(finding: Finding, reading: Reading) -> bool:
    """A correction that is in force follows new readings by itself, so a new doubt is kept out of it."""
    if finding.state != Finding.State.APPLIED or not reading.get("doubtful"):
        return False
    return _as_period(reading) not in finding.change["periods"]


def _as_period(reading: Reading) -> list[int]:
    return [reading["since_ms"], round(1000 * reading["offset_s"])]


def _caveats(readings: list[Reading], changes: list[Reading]) -> str:
    text = ""
    if doubt := next((each for each in readings if each.get("doubtful")), None):
        day = date.fromisoformat(doubt["date"])
        text += f" The clock may have changed on {day.day} {day:%b %Y}, but too few lines show it."
    if any(abs(before["offset_s"] - now["offset_s"] - 3600) <= SAME_SETTING_S for before, now in pairwise(changes)):
        text += " Any jobs in the hour that came twice may be an hour off."
    return text


def _keep_known_offset(reading: Reading, known: list[Reading]) -> None:
    nearest = min(known, key=lambda each: abs(each["since_ms"] - reading["since_ms"]), default=None)
    if nearest and abs(nearest["offset_s"] - reading["offset_s"]) <= SAME_OFFSET_S:
        reading["offset_s"] = nearest["offset_s"]


def _add_evidence(finding: Finding, clock: Clock, changes: list[Reading]) -> None:
    lines, explained, as_stated = (
        sum(getattr(each, name) for each in clock.periods) for name in ("lines", "explained", "explained_as_stated")
    )
    periods = [
        {
            "since": from_ms(each["since_ms"]).isoformat(),
            **{name: each[name] for name in ("offset_s", "low_s", "high_s")},
        }
        for each in changes
    ]
    finding.evidence = {
        "offset_s": changes[-1]["offset_s"],
        "periods": periods,
        "lines": lines,
        "explained": explained,
        "explained_as_stated": as_stated,
    }
    finding.grounds = f"{explained:,} lines were confirmed while their user's tag stood at the bin."
    if explained != as_stated:
        finding.grounds += f" With the times as stated, {as_stated:,} were."


def _in_words(site: Site, changes: list[Reading]) -> str:
    listed = changes[-MOST_LISTED:]
    parts = [f"The WMS's clock is {_offset_in_words(listed[0]['offset_s'])}"]
    for before, each in pairwise(listed):
        # A change is stated midway through the times that were skipped.
        since = from_ms(each["since_ms"] - round(500 * (before["offset_s"] + each["offset_s"]))).astimezone(site.zone)
        parts.append(f"from {since.day} {since:%b %Y, %H:%M} {_offset_in_words(each['offset_s'])}")
    return "; ".join(parts) + "."


def _offset_in_words(offset_s: float) -> str:
    minutes, seconds = divmod(round(abs(offset_s)), 60)
    amounts = (*divmod(minutes, 60), seconds)
    parts = [f"{amount} {unit}" for amount, unit in zip(amounts, ("h", "min", "s"), strict=True) if amount]
    return f"{' '.join(parts)} {'ahead' if offset_s > 0 else 'behind'}" if parts else "right"
