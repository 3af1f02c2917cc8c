"""What the commands share: options, progress, tables, and errors without a traceback."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import available_timezones

import click

from footwork.commands.piped import InputFile
from footwork.startup import prepare_database, start_django
from warehouse.readers.options import DATE_ORDERS, DECIMALS, FLIPS, MAX_HEADER_ROW, METRES_PER_UNIT, origin_of

if TYPE_CHECKING:
    from warehouse.readers.problems import Rejection
    from warehouse.sites.models import Site

FILE = InputFile()
site_option = click.option("--site", "code", required=True, metavar="CODE", help="The site's code.")


def _writable(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    """Checks that the folder can be written to, before any long work is done."""
    if path and not os.access(path.absolute().parent, os.W_OK):
        raise click.BadParameter(f"There is no folder {path.parent} to write to.")
    return path


OUT: dict[str, Any] = {"type": click.Path(dir_okay=False, writable=True, path_type=Path), "callback": _writable}


def write_atomically(path: Path, data: bytes) -> None:
    temporary = path.with_name(f"{path.name}.part")
    temporary.write_bytes(data)
    temporary.replace(path)


def time_zone(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name and name not in available_timezones():
        raise click.BadParameter("Give an IANA name, such as Europe/Berlin or America/Chicago.")
    return name


def _columns(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in each for each in given):
        raise click.BadParameter("Give it as x=East, or as z= to leave a field unread.")
    return dict(each.split("=", 1) for each in given) or None


def _origin(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    try:
        return text and origin_of(text) and text
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _option_group(*options: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


reading_options = _option_group(
    click.option("--unit", type=click.Choice(METRES_PER_UNIT), help="Of coordinates, where the file does not tell."),
    click.option("--timezone", metavar="ZONE", callback=time_zone, help="Of times without an offset."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="Where 03/04/2026 could be either."),
    click.option("--decimal", type=click.Choice(DECIMALS), help="The decimal mark, where 1,234 could be either."),
    click.option(
        "--column", "columns", multiple=True, metavar="FIELD=HEADER", callback=_columns, help="Where a field is."
    ),
    click.option(
        "--header-row", type=click.IntRange(1, MAX_HEADER_ROW), metavar="N", help="The row that names the columns."
    ),
    click.option("--tag", default="", help="For a trace file without a tag column. [default: the file's name]"),
)
placing_options = _option_group(
    click.option("--origin", metavar="LON,LAT", callback=_origin, help="The floor's 0, 0, for positions in degrees."),
    click.option("--flip", type=click.Choice(FLIPS), help="Mirror this axis first."),
    click.option("--rotation", "rotation_deg", type=click.FloatRange(-360, 360), help="Then turn, anticlockwise."),
    click.option("--offset-x", "offset_x_m", type=click.FloatRange(-1e8, 1e8), metavar="METRES", help="Then move."),
    click.option("--offset-y", "offset_y_m", type=click.FloatRange(-1e8, 1e8), metavar="METRES"),
    click.option(
        "--tag-height",
        "tag_height_m",
        type=float,
        metavar="METRES",
        help="For ranges and arrival times. [default: 1.2]",
    ),
)


@contextmanager
def database() -> Iterator[None]:
    from django.core.exceptions import PermissionDenied, ValidationError
    from django.db import OperationalError

    try:
        start_django()
        _check_settings()
        prepare_database()
        yield
    except ValidationError as error:
        raise click.ClickException(" ".join(error.messages)) from None
    except PermissionDenied as error:
        raise click.ClickException(str(error)) from None
    except OperationalError as error:
        raise click.ClickException(f"The database cannot be used: {error}") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(str(error)) from None


def _check_settings() -> None:
    from django.core.checks import run_checks

    for problem in run_checks(tags=["footwork"]):
        if problem.is_serious():
            raise click.ClickException(f"{problem.msg} {problem.hint}")
        say(f"Warning: {problem.msg} {problem.hint}")


def site_named(code: str) -> "Site":
    from warehouse.sites.models import Site
    from warehouse.spelling import spelled

    if site := spelled(Site.objects.all(), "code", code).first():
        return site
    known = ", ".join(Site.objects.values_list("code", flat=True)) or "none yet"
    raise click.ClickException(f"There is no site “{code}” (sites: {known}). Add it with `footwork site add`.")


def say(message: str) -> None:
    click.echo(message, err=True)


def say_rejections(file: str, rejections: Iterable["Rejection"]) -> None:
    for each in rejections:
        say(f"{file}: {each['count']:,} rejected, first in row {each['rows'][0]}: {each['reason']}")


@contextmanager
def progress_bar(title: str, *, keep: bool = False) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description:<28}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    shown = keep or console.is_terminal
    with progress.Progress(*columns, console=console, transient=not keep, disable=not shown) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)
        bar.update(task, completed=1)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int) -> None:
    """The columns after the first `text_columns` are figures."""
    lines = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        sys.stdout.write("  ".join(cells).rstrip() + "\n")
