"""Estimating from files alone, with no database."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from footwork.commands.terminal import (
    FILE,
    placing_options,
    print_table,
    progress_bar,
    reading_options,
    say,
    say_rejections,
)
from mlcore import METHODS, Estimate, ModelError
from warehouse.readers.options import ReadOptions


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--method", type=click.Choice(METHODS), help="[default: adaptive, or the model file's]")
@click.option("--model", type=FILE, help="A model file. [default: the shipped one]")
@click.option("--riding-speed", type=click.FloatRange(1, 10), default=2.5, show_default=True, help="In m/s.")
@reading_options
@placing_options
@click.option("--anchors", type=FILE, help="Their layout, for ranges or arrival times, or to tell the unit.")
@click.option("--json", "as_json", is_flag=True, help="Every figure and the timeline, as JSON.")
def estimate(
    files: tuple[Path, ...],
    method: str | None,
    model: Path | None,
    riding_speed: float,
    as_json: bool,
    anchors: Path | None,
    **reading: str,
) -> None:
    """Statuses and distance for each tag in trace files. Needs no site, and stores nothing."""
    from analytics.workload.measuring import measure_whole

    options = ReadOptions.given(reading)
    measure = partial(measure_whole, method=method, model=model, riding_speed_mps=riding_speed)
    results, failed = [], False
    for path in files:
        try:
            with progress_bar(path.name) as watch:
                results += list(_estimates(path, options, anchors, watch, measure))
        except ModelError as error:
            raise click.ClickException(f"{model}: {error}") from None
        except (ValueError, OSError) as error:
            failed = True
            say(f"Error: {path}: {error}")
    if results and as_json:
        click.echo(json.dumps(results, indent=2))
    elif results:
        _print(results)
    sys.exit(failed)


def _estimates(
    path: Path,
    options: ReadOptions,
    anchors: Path | None,
    watch: Callable[[float], None],
    measure: Callable[..., Estimate],
) -> Iterator[dict[str, Any]]:
    import polars as pl

    from warehouse.readers.anchors import AnchorRow, read_anchors
    from warehouse.readers.bare_units import SiteContext
    from warehouse.readers.traces import TraceReader

    def layouts() -> list[AnchorRow]:
        return read_anchors(io.BytesIO(anchors.read_bytes()), ReadOptions(options.timezone))[0] if anchors else []

    def known_site() -> SiteContext:
        places_m = pl.DataFrame([(each.x_m, each.y_m) for each in layouts()], ["x", "y"], orient="row")
        return SiteContext(places_m, surveyed=True)

    with path.open("rb") as file:
        reader = TraceReader(file, path.name, options, elapsed_ok=True, layouts=layouts, known_site=known_site)
        found = {trace.tag: measure(trace.fixes) for trace in reader.traces(watch)}
    rejections = reader.table.rejections
    for note in reader.table.notes + reader.notes:
        say(f"{path}: {note}")
    say_rejections(str(path), rejections.reasons)
    # A row without a tag can only be put down to one if there is no other.
    untagged = rejections.by_tag.get(None, 0) if len(found) == 1 else 0
    for tag, result in sorted(found.items()):
        yield {
            "file": str(path),
            "tag": tag,
            "fixes": result.fixes,
            "rejected": result.rejected + rejections.by_tag.get(tag, 0) + untagged,
            "distance_m": result.distance_m,
            "distance_low_m": round(result.distance_low_m, 3),
            "distance_high_m": round(result.distance_high_m, 3),
            "ridden_m": result.ridden_m,
            "coverage": round(result.coverage, 4),
            "reliable": result.reliable,
            "noise_m": round(result.noise_m, 3),
            "rate_hz": round(result.rate_hz, 2),
            "model": result.model,
            "status_seconds": result.status_seconds,
            "timeline": [asdict(bout) for bout in result.timeline],
        }


def _print(results: list[dict[str, Any]]) -> None:
    print_table(
        ["File", "Tag", "Fixes", "Minutes", "Walked (m)", "Range (m)", "Ridden (m)", "Coverage"],
        (
            [
                Path(row["file"]).name,
                row["tag"],
                f"{row['fixes']:,}",
                f"{sum(row['status_seconds'].values()) / 60:,.1f}",
                f"{row['distance_m']:,.1f}",
                f"{row['distance_low_m']:,.0f} to {row['distance_high_m']:,.0f}",
                f"{row['ridden_m']:,.1f}",
                f"{row['coverage']:.0%}",
            ]
            for row in results
        ),
        text_columns=2,
    )
    for row in results:
        if not row["reliable"]:
            say(f"{row['tag']}: the trace is too noisy or too slow, or of two tags, for a reliable figure.")
