"""What slotting has to keep to: each bin's class, and whether it is locked. These have no history, unlike places."""

import io
from collections.abc import Collection
from functools import lru_cache

import polars as pl

from warehouse.jobs.locations import location_map
from warehouse.jobs.models import BinRuleSheet
from warehouse.sites.models import Site

SCHEMA = {"key": pl.String, "class": pl.String, "locked": pl.Boolean}
UNRULED = {"class": "", "locked": False}


def rule_sheet(site: Site, rows: pl.DataFrame) -> BinRuleSheet:
    """`rows` have a `location`, a `class` and `locked`. Null says nothing of that rule."""
    rules = rows.select("class", "locked", key=pl.col("location").str.to_uppercase()).unique("key", keep="last")
    rules.cast(pl.Schema(SCHEMA)).select(*SCHEMA).write_parquet(file := io.BytesIO())
    return BinRuleSheet(site=site, data=file.getvalue())


def bins_with_rules(site: Site, bins: pl.DataFrame | None = None) -> pl.DataFrame:
    """The location map of now, or those `bins` of it, with each one's `class` and `locked`."""
    sheets = tuple(site.bin_rule_sheets.order_by("id").values_list("pk", "upload", "created_at"))
    bins = location_map(site) if bins is None else bins
    return bins.join(_rules(sheets), "key", "left", maintain_order="left").with_columns(
        pl.col(name).fill_null(unruled) for name, unruled in UNRULED.items()
    )


@lru_cache(4)
def _rules(sheets: tuple[tuple, ...]) -> pl.DataFrame:
    """The latest decision wins. A file decides only what it says differently from the file before it."""
    rules = filed = pl.DataFrame(schema=SCHEMA)
    stored = BinRuleSheet.objects.filter(pk__in=[pk for pk, *_ in sheets]).order_by("id")
    for upload_id, data in stored.values_list("upload", "data").iterator(1):
        stated = pl.read_parquet(bytes(data))
        if upload_id:
            stated, filed = _news(stated, filed), _updated(filed, stated)
        rules = _updated(rules, stated)
    return rules


def _updated(rules: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    return rules.update(stated, on="key", how="full")


def _news(stated: pl.DataFrame, filed: pl.DataFrame) -> pl.DataFrame:
    return stated.join(filed, "key", "left", suffix="_before").select(
        "key",
        *(
            pl.when(pl.col(name) != pl.col(f"{name}_before").fill_null(unruled)).then(name)
            for name, unruled in UNRULED.items()
        ),
    )


def matching(bins: pl.DataFrame, patterns: Collection[str]) -> pl.DataFrame:
    """The bins with one of these codes, in which `*` stands for any characters."""
    keys = [" ".join(pattern.upper().split()) for pattern in patterns]
    wild = (".*".join(map(pl.escape_regex, key.split("*"))) for key in keys if "*" in key)
    return bins.filter(
        pl.any_horizontal(pl.col("key").is_in(keys), *(pl.col("key").str.contains(f"^{each}$") for each in wild))
    )


def set_rules(site: Site, bins: pl.DataFrame, bin_class: str | None, locked: bool | None) -> int:
    """Gives these `bins_with_rules` a class or a lock. None leaves that as it is. Returns how many bins changed."""
    given = {"class": bin_class and " ".join(bin_class.split()), "locked": locked}
    changed = bins.filter(pl.any_horizontal(False, *(pl.col(n) != v for n, v in given.items() if v is not None)))
    if len(changed):
        rule_sheet(site, changed.with_columns(pl.lit(value).alias(name) for name, value in given.items())).save()
    return len(changed)
