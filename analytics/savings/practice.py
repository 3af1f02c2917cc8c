"""Since when a site has worked as it does now. Earlier trips would promise again what has been saved since."""

from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from django.utils import timezone

from analytics.savings.models import SLOTTING
from mlcore.savings.jobs import DAY_S
from warehouse.sites.models import Site

MIN_TRIPS = 30
# A step in the daily share of jobs that were batched: all days since lie that far from each of the days before.
MIN_STEP, MIN_JOBS_A_DAY, MIN_DAYS_SINCE, MIN_DAYS_BEFORE, MOST_DAYS_BEFORE = 0.2, 10, 2, 7, 14
EPOCH = date(1970, 1, 1)


class NewPractice(NamedTuple):
    first_day: date
    options: tuple[str, ...] = ()  # the keys of those that it carries out
    is_recorded: bool = True

    @property
    def in_force_s(self) -> int:
        """On the site's clocks. Its first day may have begun in the old way."""
        return ((self.first_day - EPOCH).days + 1) * DAY_S


def recorded_practices(site: Site) -> list[NewPractice]:
    """The changes that have begun, in order. Mere swaps are none, since goods are followed to their new bins."""
    changes = site.changes.filter(date__lte=site.local_date(timezone.now())).order_by("date", "id")
    found = []
    for day, proposal, swaps in changes.values_list("date", "proposal", "swaps"):
        options = tuple(key for key in proposal.split(",") if key and key != SLOTTING)
        if options or not swaps:
            found.append(NewPractice(day, options))
    return found


def present_practice(site: Site, picks: pl.DataFrame) -> NewPractice | None:
    """The latest after which some floor has enough trips to replay, unless all are after it.

    `picks` have a `floor_id`, `trip`, `job` and `time_s`.
    """
    trips = picks.group_by("floor_id", "trip").agg(pl.col("time_s").min())
    floors_s = [np.sort(own["time_s"]) for _, own in trips.group_by("floor_id") if len(own) >= MIN_TRIPS]
    usable = (
        each
        for each in recorded_practices(site) + _steps_in_batching(picks)
        if any(own_s[-MIN_TRIPS] >= each.in_force_s for own_s in floors_s)
        and any(own_s[0] < each.in_force_s for own_s in floors_s)
    )
    return max(usable, key=lambda each: each.first_day, default=None)


def _steps_in_batching(picks: pl.DataFrame) -> list[NewPractice]:
    """Carts may have come or gone without anybody recording it."""
    jobs = picks.group_by("trip", "job").agg(day=pl.col("time_s").min() // DAY_S)
    days = jobs.with_columns(share=pl.col("trip").is_duplicated()).group_by("day").agg(pl.mean("share"), pl.len())
    days = days.filter(pl.col("len") >= MIN_JOBS_A_DAY).sort("day")
    shares, found = days["share"].to_numpy(), []
    for first in range(MIN_DAYS_BEFORE, len(shares) - MIN_DAYS_SINCE + 1):
        before, since = shares[:first][-MOST_DAYS_BEFORE:], shares[first:]
        if max(since.min() - before.max(), before.min() - since.max()) >= MIN_STEP:
            found.append(NewPractice(date.fromordinal(EPOCH.toordinal() + days["day"][first]), is_recorded=False))
    return found
