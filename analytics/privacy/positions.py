"""The positions that are one worker's, whether or not they count in a shift."""

import io
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise

import polars as pl
from django.db.models import Max, Min

from warehouse.feeds.models import LiveBatch
from warehouse.periods import ALWAYS, Period, joined, to_ms
from warehouse.readers.live import SCHEMA
from warehouse.sites.models import Site
from warehouse.traces import activity, store
from warehouse.traces.merging import distinct
from warehouse.traces.models import Tag, TraceBlock
from warehouse.traces.rewriting import rewrite
from warehouse.uploads import expired
from warehouse.workforce.inference import MIN_REST
from warehouse.workforce.models import IN_FORCE, Worker
from warehouse.workforce.tag_changes import tags_changed
from warehouse.workforce.uncounted import MAX_EDGE_GAP, MAX_GAP
from warehouse.workforce.wearing import Stint, stints

Carried = dict[Tag, list[Period]]
DAY = timedelta(days=1)


def carried_by(worker: Worker) -> Carried:
    """For each tag, when it was assigned to them, and when it was in use just before or after, as in overtime."""
    tags = worker.site.tags.filter(pk__in=worker.assignments.filter(IN_FORCE).values("tag"))
    live, carried = _live_fixes(worker.site, [tag.code for tag in tags]), {}
    for tag in tags:
        held = list(stints(tag.assignments.filter(IN_FORCE).order_by("start")))
        heard_live = store.hourly_spans(live.filter(tag=tag.code)["t_ms"])
        periods = [each.period for each in held if each.worker_id == worker.pk]
        for before, after in pairwise([None, *held, None]):
            if any(each and each.worker_id == worker.pk for each in (before, after)):
                beside = _use_between(tag, before, after, heard_live)
                periods += [part for part, worker_id in beside if worker_id == worker.pk]
        carried[tag] = joined(periods)
    return carried


def _use_between(
    tag: Tag, before: Stint | None, after: Stint | None, heard_live: list[Period]
) -> Iterator[tuple[Period, int]]:
    """The tag's use between two assignments, with the wearer who had it a moment earlier or later.

    As on Review, a docking ends it, and a stretch as long as a shift is someone else's.
    """
    free = Period(before.period.end if before else ALWAYS.start, after.period.start if after else ALWAYS.end)
    if not free:
        return
    hours = activity.in_period(tag.hours.all(), free.padded(MAX_GAP))
    docked = [dock.end for dock in activity.marked(hours, "docks")[tag.pk]]
    stretches = joined(activity.in_use(hours)[tag.pk] + heard_live, MAX_GAP)
    for part in (piece for stretch in stretches for piece in (stretch & free).split(docked)):
        gaps = (Period(free.start, part.start), before), (Period(part.end, free.end), after)
        wearers = [
            (gap.length, gap.start, stint.worker_id)
            for gap, stint in gaps
            if stint and gap.length <= MAX_EDGE_GAP and not any(gap.start <= at <= gap.end for at in docked)
        ]
        if wearers and part.length <= MIN_REST:
            yield part, min(wearers)[2]


def fixes_of(site: Site, carried: Carried) -> Iterator[pl.DataFrame]:
    """The fixes in those periods, live ones included, at most a day at a time."""
    live, parts = _live_fixes(site, [tag.code for tag in carried]), []
    for tag, periods in carried.items():
        edges_ms = [*tag.hours.aggregate(Min("first_ms"), Max("last_ms")).values(), *live.filter(tag=tag.code)["t_ms"]]
        if known_ms := [each for each in edges_ms if each is not None]:
            heard = Period.of_fixes(min(known_ms), max(known_ms))
            days = [heard.start + number * DAY for number in range(heard.length.days + 1)]
            parts += [(part, tag) for period in periods for part in (period & heard).split(days)]
    for part, tag in sorted(parts, key=lambda each: each[0]):
        waiting = live.filter(_within([part]), tag=tag.code).drop_nulls("x_mm").select(*store.SCHEMA)
        yield distinct(pl.concat([store.read_fixes(tag.pk, part).select(*store.SCHEMA), waiting]))


def erase_positions(site: Site, carried: Carried) -> None:
    """Takes those periods out of the stored blocks and the live batches. The caller has locked the site."""
    changes = []
    for tag, periods in carried.items():
        for period in periods:
            stored = store.in_period(TraceBlock.objects.filter(tag=tag), period).select_related("floor")
            kept = ~_within([period])
            blocks, minutes = rewrite(site, stored.iterator(50), lambda fixes, kept=kept: fixes.filter(kept))  # type: ignore[misc]
            changes += [{tag.pk: [each & period for each in blocks[tag.pk] if each & period]}, minutes]
            expired.erase(tag, period)
            site.labelled_paths.filter(tag=tag.code, start__gte=period.start, start__lt=period.end).delete()
    tags_changed(site, *changes)
    theirs = pl.any_horizontal(False, *((pl.col("tag") == tag.code) & _within(own) for tag, own in carried.items()))
    for pk, fixes in _live_batches(site):
        if len(left := fixes.filter(~theirs)) < len(fixes):
            left.write_parquet(file := io.BytesIO(), statistics=False, compression="lz4")
            LiveBatch.objects.filter(pk=pk).update(data=file.getvalue(), fixes=len(left), tags=left["tag"].n_unique())


def _within(periods: list[Period]) -> pl.Expr:
    return pl.any_horizontal(pl.col("t_ms").is_between(to_ms(each.start), to_ms(each.end), "left") for each in periods)


def _live_fixes(site: Site, tags: list[str]) -> pl.DataFrame:
    own = (fixes.filter(pl.col("tag").is_in(tags)) for _, fixes in _live_batches(site))
    return pl.concat([pl.DataFrame(schema=SCHEMA), *own], how="vertical_relaxed")


def _live_batches(site: Site) -> Iterator[tuple[int, pl.DataFrame]]:
    """The fixes that no analysis has merged yet. The next one drops a damaged batch."""
    for pk, data in LiveBatch.objects.filter(site=site).values_list("pk", "data").iterator(100):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            fixes = pl.read_parquet(bytes(data))
            yield pk, fixes
