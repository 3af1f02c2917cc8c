"""A worker's fixes, from whichever tags they wore."""

import polars as pl

from warehouse.periods import Period
from warehouse.traces import activity, store
from warehouse.traces.models import TagHour
from warehouse.workforce.wearing import assignments_during, worn_tags


def worn_fixes(worker_id: int, period: Period, *, private: bool = False, recorded: bool = False) -> pl.DataFrame:
    """In time order, with the tag's id as `tag`. The options are those of `store.read_fixes`."""
    worn = worn_tags(assignments_during(period).filter(worker=worker_id), period)
    parts = [
        store.read_fixes(tag_id, part, private=private, recorded=recorded).with_columns(tag=pl.lit(tag_id, pl.Int64))
        for tag_id, part in worn
    ]
    return pl.concat(parts) if parts else pl.DataFrame(schema={**store.SCHEMA, "tag": pl.Int64})


def parked_while_worn(worker_id: int, period: Period) -> list[Period]:
    worn = worn_tags(assignments_during(period).filter(worker=worker_id), period)
    parked = activity.marked(
        activity.in_period(TagHour.objects.filter(tag__in={tag_id for tag_id, _ in worn}), period), "parked"
    )
    return [each & part for tag_id, part in worn for each in parked[tag_id] if each & part]
