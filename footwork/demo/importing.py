"""The demo's data goes in as files, through the real imports."""

import io

import click
import polars as pl
from django.core.files import File

from mlcore.savings.progress import Watch, unwatched
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.receiving import import_to_completion, receive


def import_rows(
    site: Site,
    kind: str,
    rows: pl.DataFrame,
    name: str = "",
    watch: Watch = unwatched,
    plan: File | None = None,
    **options: float,
) -> None:
    """Imports the rows as a CSV file, which is named after its kind unless it has a `name`."""
    rows.write_csv(data := io.BytesIO(), float_precision=2)
    upload = receive(site, kind, File(data, f"simulated-{name or kind}.csv"), options, plan=plan)
    check(import_to_completion(upload, watch).run)


def check(run: Run) -> None:
    if run.errors:
        raise click.ClickException(f"The demo could not be made. {run.errors[0]}")
