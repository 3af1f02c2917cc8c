"""Following goods that have moved, so that their past demand counts where they lie now."""

import numpy as np
import polars as pl

NO_SKU = -1
MAX_CHANCE = 0.05


def current_locations(location: np.ndarray, sku: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """For each line, the location at which it would be picked today.

    A SKU may lie in several bins at once. It has left a bin if it has since been picked elsewhere more often in a row
    than chance explains, given the bin's share of its picks until then. It is then where it was picked last.
    """
    turn, in_bin = pl.col("turn"), ("sku", "location")
    share = pl.len().over(in_bin) / (turn.max().over(in_bin) - turn.min().over(in_bin) + 1)
    picks_since = turn.max().over("sku") - turn.max().over(in_bin)
    has_left = (pl.col("sku") != NO_SKU) & ((1 - share) ** picks_since < MAX_CHANCE)
    return (
        pl.DataFrame({"location": location, "sku": sku, "time_s": time_s})
        .with_row_index("line")
        .sort("time_s", "line")
        .with_columns(turn=pl.int_range(pl.len()).over("sku"))
        .with_columns(pl.when(has_left).then(pl.col("location").last().over("sku")).otherwise("location"))
        .sort("line")["location"]
        .to_numpy()
    )
