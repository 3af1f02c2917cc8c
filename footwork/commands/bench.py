"""The command that measures speed."""

from collections.abc import Iterator
from pathlib import Path

import click

from footwork.commands.terminal import say
from warehouse.files.temporary import TemporaryFolder

IMPORTED_WORKERS, WORKERS_OF_LARGE_FILE = 50, 250


@click.command()
@click.option(
    "--workers", "sizes", multiple=True, type=click.IntRange(2, 5000), default=[5, 50, 500], show_default=True
)
@click.option("--postgres", metavar="URL", help="Use scratch databases on this server. [default: SQLite]")
def bench(sizes: tuple[int, ...], postgres: str | None) -> None:
    """Time Footwork on simulated sites, beside baselines. It takes minutes, and other data is never touched."""
    import psycopg

    click.echo("| Work | Measured | Baseline |\n| --- | --- | --- |")
    try:
        with TemporaryFolder() as folder:
            for row in _rows(folder, sorted(set(sizes)), postgres):
                click.echo(f"| {' | '.join(row)} |")
    except (OSError, psycopg.Error) as error:
        raise click.ClickException(str(error)) from None


def _rows(folder: Path, sizes: list[int], postgres: str | None) -> Iterator[tuple[str, str, str]]:
    from footwork.bench import rows
    from footwork.bench.data import SimulatedDay
    from footwork.bench.installation import Installation

    say("Simulating.")
    day_data, file, pages = SimulatedDay(folder), folder / "night.csv", []
    yield from rows.estimating(day_data, rate := rows.filterpy_rate(day_data))
    (imported := day_data.fixes(range(min(IMPORTED_WORKERS, sizes[-1])))).write_csv(file, float_precision=3)
    with Installation(folder, postgres) as empty:
        yield from rows.importing(empty, file, len(imported))
    with Installation(folder, postgres) as empty:
        yield from empty.inside("limits.time_all", sizes[-1])
        yield from rows.import_memory(empty, day_data.fixes(range(min(WORKERS_OF_LARGE_FILE, sizes[-1]))), folder)
    for workers in sizes:
        with Installation(folder, postgres) as site:
            yield from rows.analysing(site, workers, site.inside("sites.add_night", workers, folder), rate)
            if workers == sizes[-1]:
                yield from rows.celery_workers(site, workers)
            if workers in sizes[-2:]:
                site.inside("sites.add_year")
                pages.append(site.inside("pages.time_all"))
            if workers == sizes[-1]:
                yield from rows.commands(site)
                yield from rows.serving(site, workers, file)
    shown = "p95 {p95_ms:.0f} ms, {queries} queries, {kb:.0f} kB"
    for address, figures in pages[-1].items():
        yield address, shown.format(**figures), f"{sizes[-2:][0]} workers: {shown.format(**pages[0][address])}"
