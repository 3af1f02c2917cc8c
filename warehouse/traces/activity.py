"""Keeps each tag's hours in step with its fixes, and answers when it was in use. Write with the site locked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import groupby

import numpy as np
import polars as pl
from django.db.models import QuerySet

from warehouse.floors.models import Zone
from warehouse.floors.zones import ZoneMap
from warehouse.periods import HOUR_MS, MILLISECOND, Period, from_ms, joined, to_ms
from warehouse.sites.models import Site
from warehouse.traces import minutes, parking
from warehouse.traces.frames import Frames
from warehouse.traces.models import Tag, TagHour

VERDICTS = ("moving", "parked", "docks", "rests")
BATCH_TAGS = 100

ByTag = dict[int, list[Period]]


def hours_of(tag: Tag, fixes: pl.DataFrame, floor_ids: Mapping[str, int]) -> list[TagHour]:
    """Builds unsaved TagHour rows from all of the tag's distinct fixes in some whole hours."""
    if (fixes := fixes.drop_nulls("x_mm")).is_empty():
        return []
    t_ms = fixes["t_ms"].to_numpy()
    each = minutes.minutes_of(fixes, floor_ids)
    hours, firsts, counts = np.unique(t_ms // HOUR_MS, return_index=True, return_counts=True)
    parts = np.split(each, np.searchsorted(each["minute"], hours[1:] * 60))
    return [
        TagHour(
            site_id=tag.site_id,
            tag=tag,
            hour=hour,
            first_ms=t_ms[first],
            last_ms=t_ms[first + count - 1],
            fixes=count,
            heard=minutes.mask_of(part["minute"]),
            minutes=minutes.encode(part),
        )
        for hour, first, count, part in zip(hours.tolist(), firsts, counts.tolist(), parts, strict=True)
    ]


def in_period(rows: QuerySet[TagHour], period: Period) -> QuerySet[TagHour]:
    return rows.filter(hour__range=(to_ms(period.start) // HOUR_MS, (to_ms(period.end) - 1) // HOUR_MS))


def replace_hours(site: Site, hours: Mapping[int, Collection[int]], rows: Iterable[TagHour]) -> ByTag:
    """Replaces the given hours of each tag id with these rows. Returns the periods whose verdicts changed."""
    new: dict[int, dict[int, TagHour | None]] = {tag_id: dict.fromkeys(own) for tag_id, own in hours.items() if own}
    for row in rows:
        new[row.tag_id][row.hour] = row
    ids = list(new)
    changes: ByTag = {}
    for first in range(0, len(ids), BATCH_TAGS):
        part = {tag_id: new[tag_id] for tag_id in ids[first : first + BATCH_TAGS]}
        every = [hour for own in part.values() for hour in own]
        changes |= _update_hours(site, part, Period(from_ms(min(every) * HOUR_MS), from_ms((max(every) + 1) * HOUR_MS)))
    return changes


def judge_again(site: Site, tag_id: int, period: Period) -> ByTag:
    return _update_hours(site, {tag_id: {}}, period)


def _update_hours(site: Site, new: dict[int, dict[int, TagHour | None]], period: Period) -> ByTag:
    window = period.padded(parking.REACH)
    chargers = ZoneMap(site, site.zone_versions.ever().filter(kind=Zone.Kind.CHARGER))
    frames = Frames.of(site.pk) if chargers.zones else Frames([])
    stored: dict[int, dict[int, TagHour]] = defaultdict(dict)
    for row in in_period(TagHour.objects.filter(tag__in=new), window.padded(parking.REACH)):
        stored[row.tag_id][row.hour] = row
    changes: ByTag = defaultdict(list)
    gone, written = [], []
    for tag_id, own in new.items():
        before = {hour: [getattr(row, name) for name in VERDICTS] for hour, row in stored[tag_id].items()}
        rows = {hour: row for hour, row in sorted((stored[tag_id] | own).items()) if row}
        judged = _set_verdicts([row for row in rows.values() if row.minutes], chargers, frames, window)
        for hour in own.keys() | {row.hour for row in judged}:
            was, now = before.get(hour, [0] * 4), [getattr(rows.get(hour), name, 0) for name in VERDICTS]
            differs = (was[1] ^ now[1]) | (was[2] ^ now[2]) | (was[3] ^ now[3])
            changes[tag_id] += minutes.periods_of(hour, differs)
            if hour in own or was != now:
                gone += [stored[tag_id][hour].pk] if hour in before else []
                written += [rows[hour]] if hour in rows else []
    TagHour.objects.filter(pk__in=gone).delete()
    for row in written:
        row.pk = None  # so that an id stands for one state of the hour
    TagHour.objects.bulk_create(written, batch_size=500)
    return changes


def _set_verdicts(rows: list[TagHour], chargers: ZoneMap, frames: Frames, window: Period) -> list[TagHour]:
    """Sets the verdicts of the rows within the window, and returns those."""
    if not rows:
        return []
    heard = np.concatenate([minutes.decode(bytes(row.minutes or b"")) for row in rows])
    t_ms = heard["minute"].astype(np.int64) * 60_000

    def in_chargers(floor_ids: np.ndarray, at_m: np.ndarray) -> np.ndarray:
        return chargers.index_at(floor_ids, frames.places_on_map(floor_ids, at_m, t_ms), t_ms) >= 0

    verdicts = parking.judge(heard, in_chargers)
    within = [row for row in rows if to_ms(window.start) - HOUR_MS < row.hour * HOUR_MS < to_ms(window.end)]
    for name in VERDICTS:
        found = getattr(verdicts, name).astype(np.int64)
        edges = np.searchsorted(found, np.array([[row.hour, row.hour + 1] for row in within], np.int64) * 60)
        for row, (first, end) in zip(within, edges.reshape(-1, 2), strict=True):
            setattr(row, name, minutes.mask_of(found[first:end]) if end > first else 0)
    return within


def in_use(rows: QuerySet[TagHour], silence: timedelta = MILLISECOND) -> ByTag:
    """Per tag, in time order: from the first to the last fix of each hour, less the time that it was parked.

    Stretches are joined across shorter silences than this.
    """
    spans: dict[int, list[list[int]]] = defaultdict(list)
    silence_ms = silence // MILLISECOND
    values = rows.order_by().values_list("tag", "hour", "first_ms", "last_ms", "heard", "parked")
    for tag_id, hour, first_ms, last_ms, heard, parked in sorted(values):
        own = spans[tag_id]
        for start_ms, end_ms in minutes.in_use_ms(hour, heard, parked) if parked else [(first_ms, last_ms + 1)]:
            start_ms, end_ms = max(start_ms, first_ms), min(end_ms, last_ms + 1)
            if own and start_ms - own[-1][1] < silence_ms:
                own[-1][1] = end_ms
            else:
                own.append([start_ms, end_ms])
    return defaultdict(list, {pk: [Period(*map(from_ms, each)) for each in own] for pk, own in spans.items()})


def marked(rows: QuerySet[TagHour], verdict: str) -> ByTag:
    """Per tag, in time order, the minutes with one of VERDICTS."""
    values = rows.exclude(**{verdict: 0}).order_by("tag_id", "hour").values_list("tag", "hour", verdict)

    def periods(own: Iterable[tuple[int, int, int]]) -> Iterator[Period]:
        return (period for _, hour, mask in own for period in minutes.periods_of(hour, mask))

    return defaultdict(list, {tag_id: joined(periods(own)) for tag_id, own in groupby(values, lambda row: row[0])})


def recent_places(site: Site, floor_ids: Collection[int], *, recorded: bool = False) -> np.ndarray:
    """A few thousand recent positions in metres, of no one in particular: on the map, or as they were `recorded`."""
    rows = (
        TagHour.objects.filter(site=site)
        .exclude(minutes=None)
        .order_by("-hour")
        .values_list("minutes", flat=True)[:100]
    )
    found = np.concatenate([np.zeros(0, minutes.MINUTE), *(minutes.decode(bytes(each or b"")) for each in rows)])
    found = found[np.isin(found["floor"], list(floor_ids))]
    at_m, t_ms = (found["x_cm"] // 10 + 1j * (found["y_cm"] // 10)) / 10, found["minute"].astype(np.int64) * 60_000
    return np.unique(at_m if recorded else Frames.of(site.pk).places_on_map(found["floor"], at_m, t_ms).round(1))
