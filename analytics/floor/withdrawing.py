"""Taking shifts out of surveys that cannot be made again, because the positions have expired.

A worker's own survey expires with their positions, so the smallest part that can be taken out is a team's day.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from analytics.floor import survey
from analytics.floor.models import FloorDay
from warehouse.uploads.models import Upload
from warehouse.workforce.consequences import shifts_in_words, warn
from warehouse.workforce.shift_log import MEASURED

UNTRACEABLE = (
    "The floor's heatmap and zone hours keep what this file added on dates that an earlier version of Footwork "
    "summed up, and that have other shifts whose positions have expired."
)


@contextmanager
def withdrawing_from_floor(upload: Upload) -> Iterator[None]:
    """Goes around the undoing of an upload. The frozen shifts that lose their figures leave the surveys too."""
    site = upload.site
    frozen = site.shifts.filter(frozen=True).order_by()
    before = dict(frozen.filter(MEASURED, pk__in=upload.sources.values("shift")).values_list("pk", "date"))
    yield
    if not before:
        return
    staying = dict(frozen.filter(date__in=set(before.values())).values_list("pk", "date"))
    withdrawn, lost = before.keys() - staying.keys(), set[int]()
    for day in {before[pk] for pk in withdrawn} & set(staying.values()):  # any other date is surveyed again
        made_together = defaultdict(list)
        for row in FloorDay.objects.filter(site=site, date=day):
            made_together[row.inputs].append(row)
        surveyed = {pk for rows in made_together.values() for row in rows for pk in _ids(row)}
        has_older_rows = any(rows[0].shift_ids is None for rows in made_together.values())
        if has_older_rows and any(before[pk] == day for pk in withdrawn - surveyed):
            warn(UNTRACEABLE)
        for rows in made_together.values():
            lost |= _withdraw(rows, withdrawn)
    if dates := [staying[pk] for pk in lost & staying.keys()]:
        warn(
            f"The floor's heatmap and zone hours also lose {shifts_in_words(dates)} of the same teams, which can no "
            "longer be told apart from this file's. Their other figures stay."
        )


def _withdraw(rows: list[FloorDay], withdrawn: set[int]) -> set[int]:
    """Of rows that were made together. Returns the ids of all shifts that are no longer in them."""
    wholes = [row for row in rows if row.kind != FloorDay.Kind.PART]
    everyone = next((row for row in wholes if not (row.team_id or row.worker_id)), None)
    if not everyone or not _ids(everyone) & withdrawn:
        return set()
    teams = [row for row in wholes if row.team_id]
    parts = [(_ids(row), _read(row)) for row in teams]
    without_team = _ids(everyone).difference(*(ids for ids, _ in parts))
    parts.append((without_team, survey.without(_read(everyone), [part for _, part in parts])))
    kept = [(ids, part) for ids, part in parts if not ids & withdrawn]
    kept_ids = {pk for ids, _ in kept for pk in ids}
    FloorDay.objects.filter(pk__in=[row.pk for row in rows if row != everyone and _ids(row) & withdrawn]).delete()
    data = survey.to_parquet(survey.total(part for _, part in kept))
    kind = FloorDay.Kind.MIXED if everyone.kind == FloorDay.Kind.SPLIT else everyone.kind  # its parts have just gone
    FloorDay.objects.filter(pk=everyone.pk).update(shift_ids=sorted(kept_ids), data=data, kind=kind)
    return _ids(everyone) - kept_ids


def _ids(row: FloorDay) -> set[int]:
    return set(row.shift_ids or ())


def _read(row: FloorDay) -> pl.DataFrame:
    return pl.read_parquet(bytes(row.data))
