"""The demo's data goes in as files, through the real imports."""

from collections.abc import Callable
from pathlib import Path

import click
import polars as pl

from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.receiving import import_now


def ignore_progress(share: float) -> None:
    pass


def import_rows(
    site: Site,
    kind: str,
    rows: pl.DataFrame,
    path: Path,
    *,
    options: dict[str, float] | None = None,
    watch: Callable[[float], None] = ignore_progress,
    plan: Path | None = None,
) -> None:
    rows.write_csv(path, float_precision=2)
    check(import_now(site, kind, path, options or {}, watch, plan=plan).run)
    path.unlink()


def check(run: Run) -> None:
    if run.errors:
        raise click.ClickException(f"The demo could not be made. {run.errors[0]}")
