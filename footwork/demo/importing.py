"""The demo's data goes in as files, through the real imports."""

import io

import click
import polars as pl
from django.core.files import File

from mlcore.savings.progress import unwatched
from warehouse.readers.options import OptionValue
from warehouse.runs.execution import run_to_completion
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving import receive


def send_rows(
    site: Site, kind: str, rows: pl.DataFrame, name: str = "", plan: File | None = None, **options: OptionValue
) -> Upload:
    """Uploads the rows as CSV, or as Parquet if the name says so. The file is named after its kind by default."""
    name, data = f"simulated-{name or kind}", io.BytesIO()
    if name.endswith(".parquet"):
        rows.write_parquet(data, compression="uncompressed", statistics=False)
    else:
        rows.write_csv(data, float_precision=2)
        name += ".csv"
    return receive(site, kind, File(data, name), options, plan=plan)


def import_rows(
    site: Site, kind: str, rows: pl.DataFrame, name: str = "", plan: File | None = None, **options: OptionValue
) -> None:
    complete(send_rows(site, kind, rows, name, plan, **options))


def complete(upload: Upload) -> None:
    """If this is interrupted, the import stays in the queue for the next start."""
    check(run_to_completion(upload.run, unwatched))


def check(run: Run) -> None:
    if run.errors:
        raise click.ClickException(f"The demo could not be made. {run.errors[0]}")
