"""A worker's fixes, from whichever tags they wore."""

import polars as pl

from warehouse.periods import Period
from warehouse.traces import store
from warehouse.workforce.wearing import assignments_during, worn_tags


def worn_fixes(worker_id: int, period: Period) -> pl.DataFrame:
    """In time order, with the tag's id as `tag`."""
    worn = worn_tags(assignments_during(period).filter(worker=worker_id), period)
    parts = [store.read_fixes(tag_id, part).with_columns(tag=pl.lit(tag_id, pl.Int64)) for tag_id, part in worn]
    return pl.concat(parts) if parts else pl.DataFrame(schema={**store.SCHEMA, "tag": pl.Int64})
