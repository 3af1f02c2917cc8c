"""How each tag is doing, over the day up to its own latest fix."""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any, TypedDict

import numpy as np
import polars as pl
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from mlcore.distance.errors import MAX_VALIDATED_NOISE_M, MIN_VALIDATED_HZ
from warehouse.periods import ALWAYS, HOUR_MS, Period, from_ms, to_ms
from warehouse.sites.access import Viewer
from warehouse.traces import minutes
from warehouse.traces.models import Tag, TagHour, WrongClock
from warehouse.workforce.models import Assignment, Shift, overlapping
from warehouse.workforce.wearing import assignments_during, stints

WINDOW, CLOCK_KEPT = timedelta(days=1), timedelta(days=7)
FROZEN_MIN, REST_MIN, SLEEP_MIN, UNASSIGNED_MIN = 60, 240, 10, 12
SILENT, LOST = timedelta(minutes=30), timedelta(days=7)
BATCH_HOURS = 100
HOP_PER_NOISE = 1.665  # the median distance between two normal points, in standard deviations
ADVICE = {
    "frozen": "It repeats one exact position. Restart or replace it. That time counts as unobserved.",
    "silent": "It stopped during a shift, or a week ago. Check its battery, or the anchors where it was.",
    "unassigned": "It was carried while nobody had it. Say who wore it under Review, or mark it as a truck's.",
    "clock": "Its times are wrong. Set its clock, or the time zone in which they are read.",
    "noisy": "Its positions jitter by over half a metre. Check the anchors, that it is worn in the open, "
    "and that no other tag has its id.",
    "slow": "It reports less than every two seconds while moving. Raise its rate.",
}


class TagHealth(TypedDict, total=False):
    tag: str
    kind: str
    last_seen: datetime | None
    rate_hz: float
    noise_m: float | None
    coverage: float | None
    clock_offset_s: float | None
    flags: str
    advice: str


def tag_health(viewer: Viewer) -> list[TagHealth]:
    """A row of figures, flags and advice for each tag, those with flags first."""
    latest = TagHour.objects.filter(tag=OuterRef("pk")).order_by("-hour").values("last_ms")[:1]
    tags: list[Any] = list(viewer.sees(Tag).annotate(last_ms=Subquery(latest)))
    end = min(from_ms(max((tag.last_ms or 0 for tag in tags), default=0) + 1), timezone.now())
    window = Period(end - WINDOW, end)
    held, due = _wearing(viewer, window, assignments_during(window).filter(site=viewer.site))
    # A tag that stopped during a shift stays silent, whatever others have sent since.
    week = Period(end - LOST, end)
    if quiet := [tag.pk for tag in tags if to_ms(week.start) <= (tag.last_ms or 0) < to_ms(window.start)]:
        due |= _wearing(viewer, week, assignments_during(week).filter(tag__in=quiet))[1]
    held |= {tag.pk: [ALWAYS] for tag in tags if tag.kind != Tag.Kind.WORN}
    measured = _measured(_latest_minutes(tags, end), held, window)
    clocks = {each.tag: each for each in viewer.sees(WrongClock).filter(seen_at__gt=timezone.now() - CLOCK_KEPT)}
    rows = []
    for tag in tags:
        last = from_ms(tag.last_ms) if tag.last_ms else None
        figures, flags = measured.get(tag.pk, ({}, []))
        silent = (tag.pk in due and due[tag.pk] - (last or window.start) > SILENT) or (last and end - last > LOST)
        about = TagHealth(tag=tag.code, kind=tag.kind, last_seen=last and last.astimezone(viewer.site.zone))
        flags = [*flags, "silent"] if silent else flags
        rows.append(about | figures | _flagged(flags, clocks.pop(tag.code, None)))
    rows += [TagHealth(tag=code, kind=Tag.Kind.WORN) | _flagged([], clock) for code, clock in clocks.items()]
    return sorted(rows, key=lambda row: not row["flags"])


def _flagged(flags: list[str], clock: WrongClock | None) -> TagHealth:
    flags = [*flags, "clock"] if clock else flags
    return {
        "flags": " ".join(flags),
        "advice": " ".join(ADVICE[flag] for flag in flags),
        "clock_offset_s": clock.offset_s if clock else None,
    }


def _wearing(
    viewer: Viewer, window: Period, assignments: QuerySet[Assignment]
) -> tuple[dict[int, list[Period]], dict[int, datetime]]:
    """Per tag, when somebody had it, and until when it was last worn on a shift."""
    held, due, shifts = defaultdict(list), dict[int, datetime](), defaultdict(list)
    for each in stints(viewer.sees(Shift).filter(overlapping(window), worker__in=assignments.values("worker"))):
        shifts[each.worker_id].append(each.period & window)
    for each in stints(assignments):
        held[each.tag_id].append(each.period)
        for worn in filter(None, (shift & each.period for shift in shifts[each.worker_id])):
            due[each.tag_id] = (
                max(worn.end, due.get(each.tag_id, worn.end))
                if worn.length > SILENT
                else due.get(each.tag_id, window.start)
            )
    return held, due


def _latest_minutes(tags: list[Any], end: datetime) -> pl.DataFrame:
    """Each tag's last day before `end`, by tag and time, with whether it was `moving` or `parked`."""
    by_last_hour = defaultdict(list)
    for tag in tags:
        if tag.last_ms:
            by_last_hour[min(tag.last_ms, to_ms(end)) // HOUR_MS].append(tag.pk)
    hours = WINDOW // timedelta(hours=1)
    days = [Q(tag__in=ids, hour__range=(last - hours, last)) for last, ids in by_last_hour.items()]
    rows: list[tuple[Any, ...]] = []
    for first in range(0, len(days), BATCH_HOURS):
        stored = TagHour.objects.filter(reduce(or_, days[first : first + BATCH_HOURS])).exclude(minutes=None)
        rows += stored.values_list("tag", "hour", "moving", "parked", "minutes")
    rows.sort()
    parts = [minutes.decode(bytes(row[-1] or b"")) for row in rows]
    each = np.frombuffer(b"".join(each.data for each in parts), minutes.MINUTE)
    of_hours = np.array([row[:-1] for row in rows], np.int64).reshape(-1, 4)
    tag, _, moving, parked = np.repeat(of_hours, [*map(len, parts)], 0).T
    verdicts = {name: (mask >> each["minute"] % 60) & 1 > 0 for name, mask in (("moving", moving), ("parked", parked))}
    return pl.DataFrame(
        {"tag": tag} | verdicts | {name: each[name].astype(np.int64) for name in each.dtype.names or ()}
    )


def _measured(
    each: pl.DataFrame, held: dict[int, list[Period]], window: Period
) -> dict[int, tuple[TagHealth, list[str]]]:
    """Per tag that was heard, its figures and its flags. `held` says who had which tag within the window."""
    tag, minute, moving, parked, fixes = map(pl.col, ("tag", "minute", "moving", "parked", "fixes"))
    spans = pl.DataFrame(
        [(pk, to_ms(span.start) // 60_000, to_ms(span.end) // 60_000) for pk, own in held.items() for span in own],
        dict.fromkeys(("tag", "since", "until"), pl.Int64),
        orient="row",
    )
    same_tag, hop_cm = tag.diff() == 0, (pl.col("x_cm").diff() ** 2 + pl.col("y_cm").diff() ** 2).sqrt()
    # A tag that sleeps where its wearer stands, or is put away between shifts, is not missing.
    gap = minute.diff() - 1
    missing = same_tag & ~(parked | parked.shift()) & (gap < REST_MIN) & ((gap > SLEEP_MIN) | (hop_cm >= 100))
    frozen = (same_tag & (hop_cm == 0) & (pl.col("spread_cm") == 0) & (pl.col("hop_mm") == 0)).fill_null(False)
    each = each.with_columns(missed=pl.when(missing).then(gap).otherwise(0), frozen=frozen, run=frozen.rle_id())
    runs = each.filter("frozen").group_by("tag", "run").agg(heard=pl.len(), long=minute.max() - minute.min() + 2)
    stuck = set(runs.filter(pl.col("heard") >= 10, pl.col("long") >= FROZEN_MIN)["tag"])
    sums = (
        each.join_asof(
            spans.sort("since", "until"), left_on="minute", right_on="since", by="tag", check_sortedness=False
        )
        .group_by("tag")
        .agg(
            rate=pl.coalesce(fixes.filter(moving).median(), fixes.median()),
            jitter=pl.col("hop_mm").filter(~moving & (fixes > 3)).median(),
            in_use=(~parked).sum(),
            missed=pl.col("missed").sum(),
            moved=moving.sum(),
            unassigned=(
                moving & (minute >= to_ms(window.start) // 60_000) & (minute > pl.col("until")).fill_null(True)
            ).sum(),
        )
    )
    found = {}
    for pk, rate, jitter_mm, in_use, missed, moved, unassigned in sums.iter_rows():
        figures: TagHealth = {
            "rate_hz": round(rate / 60, 2),
            "noise_m": None if jitter_mm is None else round(jitter_mm / 1000 / HOP_PER_NOISE, 3),
            "coverage": round(in_use / (in_use + missed), 4) if in_use else None,
        }
        flags = {
            "frozen": pk in stuck,
            "unassigned": unassigned >= (UNASSIGNED_MIN if held.get(pk) else 1),
            "noisy": (figures["noise_m"] or 0) > MAX_VALIDATED_NOISE_M,
            "slow": moved > 10 and figures["rate_hz"] < MIN_VALIDATED_HZ,
        }
        found[pk] = figures, [flag for flag, raised in flags.items() if raised]
    return found
