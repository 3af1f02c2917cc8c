"""The shift that runs now: positions go to the live feed each second, and the other systems' files now and then."""

from datetime import datetime, timedelta

import polars as pl

from footwork.demo.days import simulate_day
from footwork.demo.story import Story
from warehouse.feeds.live import options_of, source_named, store_batch
from warehouse.periods import to_ms
from warehouse.readers.live import read_body

FILES_EVERY = timedelta(minutes=5)


class LiveShift:
    """Positions from before `since` are in the site already."""

    def __init__(self, story: Story, since: datetime) -> None:
        self._story, self._fixes_at, self._files_at = story, since, since

    def advance(self, now: datetime) -> None:
        if now <= self._fixes_at:
            return
        story, span_ms = self._story, (to_ms(self._fixes_at), to_ms(now))
        days = [simulate_day(story, day) for day in story.current_days(now)]
        has_slept = now - self._fixes_at > FILES_EVERY
        if not has_slept:
            self._feed(pl.concat(each.due("traces", *span_ms) for each in days), now)
        is_handed_out = any(len(each.due("assignments", *span_ms)) for each in days)
        if is_handed_out or now - self._files_at >= FILES_EVERY:
            for each in days:
                each.send(to_ms(now), with_fixes=has_slept)
            self._files_at = now
        self._fixes_at = now

    def _feed(self, fixes: pl.DataFrame, now: datetime) -> None:
        if len(fixes):
            source = source_named(self._story.site, None)
            store_batch(source, read_body(fixes.write_csv().encode(), options_of(source, unit="m"), to_ms(now)))
