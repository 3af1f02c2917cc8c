"""The demo's data goes in as files, through the real imports."""

from pathlib import Path
from typing import Any

import click
import polars as pl

from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.receiving import import_now


def import_rows(site: Site, kind: str, rows: pl.DataFrame, path: Path, **how: Any) -> None:
    rows.write_csv(path, float_precision=2)
    check(import_now(site, kind, path, **{"options": {}, "watch": unwatched, **how}).run)
    path.unlink()


def unwatched(share: float) -> None:
    pass


def check(run: Run) -> None:
    if run.errors:
        raise click.ClickException(f"The demo could not be made. {run.errors[0]}")
