"""How each tag is doing, over the day up to the site's latest fix."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from mlcore.distance.errors import MAX_VALIDATED_NOISE_M, MIN_VALIDATED_HZ
from mlcore.runs import true_runs
from warehouse.periods import ALWAYS, Period, from_ms, to_ms
from warehouse.sites.access import Viewer
from warehouse.traces import activity, minutes
from warehouse.traces.models import Tag, TagHour, WrongClock
from warehouse.workforce.models import Shift, overlapping
from warehouse.workforce.wearing import assignments_during

WINDOW, CLOCK_KEPT = timedelta(days=1), timedelta(days=7)
FROZEN_MIN, REST_MIN, SLEEP_MIN, UNASSIGNED_MIN = 60, 240, 10, 12
SILENT, LOST = timedelta(minutes=30), timedelta(days=7)
HOP_PER_NOISE = 1.665  # the median distance between two normal points, in standard deviations
ADVICE = {
    "frozen": "It repeats one exact position. Restart or replace it. That time counts as unobserved.",
    "silent": "It stopped during a shift, or a week ago. Check its battery, or the anchors where it was.",
    "unassigned": "It was carried while nobody had it. Say who wore it under Review, or mark it as a truck's.",
    "clock": "Its times are wrong. Set its clock, or the time zone in which they are read.",
    "noisy": "Its positions jitter by over half a metre. Check the anchors, and that it is worn in the open.",
    "slow": "It reports less than every two seconds while moving. Raise its rate.",
}


def tag_health(viewer: Viewer) -> list[dict[str, Any]]:
    """Those with flags first."""
    latest = TagHour.objects.filter(tag=OuterRef("pk")).order_by("-hour").values("last_ms")[:1]
    tags: list[Any] = list(viewer.sees(Tag).annotate(last_ms=Subquery(latest)))
    end = min(from_ms(max((tag.last_ms or 0 for tag in tags), default=0) + 1), timezone.now())
    window, hours = Period(end - WINDOW, end), defaultdict(list)
    for row in (
        activity.in_period(TagHour.objects.filter(site=viewer.site), window).exclude(minutes=None).order_by("hour")
    ):
        hours[row.tag_id].append(row)
    held, due = _wearing(viewer, window)
    clocks = {each.tag: each for each in viewer.sees(WrongClock).filter(seen_at__gt=timezone.now() - CLOCK_KEPT)}
    rows = []
    for tag in tags:
        last = from_ms(tag.last_ms) if tag.last_ms else None
        figures, flags = _figures(hours[tag.pk], held[tag.pk] if tag.kind == Tag.Kind.WORN else [ALWAYS])
        silent = (tag.pk in due and due[tag.pk] - (last or window.start) > SILENT) or (last and end - last > LOST)
        about = {"tag": tag.code, "kind": tag.kind, "last_seen": last and last.astimezone(viewer.site.zone)}
        rows.append(about | figures | _flagged([*flags, *["silent"] * bool(silent)], clocks.pop(tag.code, None)))
    rows += [{"tag": code, "kind": Tag.Kind.WORN} | _flagged([], clock) for code, clock in clocks.items()]
    return sorted(rows, key=lambda row: not row["flags"])


def _flagged(flags: list[str], clock: WrongClock | None) -> dict[str, Any]:
    flags = flags + ["clock"] * bool(clock)
    return {
        "flags": " ".join(flags),
        "advice": " ".join(ADVICE[flag] for flag in flags),
        "clock_offset_s": clock and clock.offset_s,
    }


def _wearing(viewer: Viewer, window: Period) -> tuple[dict[int, list[Period]], dict[int, datetime]]:
    """Per tag, when somebody had it, and until when it was last worn on a shift."""
    held, due, shifts = defaultdict(list), dict[int, datetime](), defaultdict(list)
    for worker_id, start, end in viewer.sees(Shift).filter(overlapping(window)).values_list("worker", "start", "end"):
        shifts[worker_id].append(Period.between(start, end) & window)
    for each in assignments_during(window).filter(site=viewer.site):
        held[each.tag_id].append(each.period)
        for worn in filter(None, (shift & each.period for shift in shifts[each.worker_id])):
            due[each.tag_id] = (
                max(worn.end, due.get(each.tag_id, worn.end))
                if worn.length > SILENT
                else due.get(each.tag_id, window.start)
            )
    return held, due


def _figures(hours: list[TagHour], held: list[Period]) -> tuple[dict[str, Any], list[str]]:
    if not hours:
        return {}, []
    parts = [minutes.decode(bytes(row.minutes or b"")) for row in hours]
    each = np.concatenate(parts)
    moving, parked = (
        np.concatenate(
            [
                (getattr(row, name) >> (part["minute"].astype(np.int64) % 60)) & 1
                for row, part in zip(hours, parts, strict=True)
            ]
        )
        > 0
        for name in ("moving", "parked")
    )
    number, at_m = each["minute"].astype(np.int64), (each["x_cm"] + 1j * each["y_cm"]) / 100
    frozen = np.r_[False, np.diff(at_m) == 0] & (each["spread_cm"] == 0) & (each["hop_mm"] == 0)
    # A tag that sleeps where its wearer stands, or is put away between shifts, is not missing.
    gaps = (np.diff(number) - 1) * ~(parked[1:] | parked[:-1])
    gaps[(gaps >= REST_MIN) | ((gaps <= SLEEP_MIN) & (np.abs(np.diff(at_m)) < 1))] = 0
    jitter, in_use = each["hop_mm"][~moving & (each["fixes"] > 3)], int((~parked).sum())
    figures = {
        "rate_hz": round(float(np.median(each["fixes"][moving if moving.any() else slice(None)])) / 60, 2),
        "noise_m": round(float(np.median(jitter)) / 1000 / HOP_PER_NOISE, 3) if len(jitter) else None,
        "coverage": round(in_use / (in_use + int(gaps.sum())), 4) if in_use else None,
    }
    assigned = np.zeros(len(number), bool)
    for period in held:
        assigned |= (number >= to_ms(period.start) // 60_000) & (number <= to_ms(period.end) // 60_000)
    firsts, ends = true_runs(frozen)
    flags = {
        "frozen": ((ends - firsts >= 10) & (number[ends - 1] - number[firsts] + 2 >= FROZEN_MIN)).any(),
        "unassigned": (moving & ~assigned).sum() >= (UNASSIGNED_MIN if held else 1),
        "noisy": (figures["noise_m"] or 0) > MAX_VALIDATED_NOISE_M,
        "slow": moving.sum() > 10 and (figures["rate_hz"] or 0) < MIN_VALIDATED_HZ,
    }
    return figures, [flag for flag, raised in flags.items() if raised]
