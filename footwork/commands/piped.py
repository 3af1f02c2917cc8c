"""Files that are named on the command line may be pipes."""

import shutil
from pathlib import Path
from typing import Any

import click

from warehouse.files.temporary import TemporaryFolder

STANDARD_INPUT = "-"


class InputFile(click.Path):
    """The path of a file. A pipe, or `-` for standard input, is copied first, since readers go back and forth."""

    def __init__(self) -> None:
        super().__init__(exists=True, dir_okay=False, allow_dash=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        if ctx is None or ctx.resilient_parsing or (value != STANDARD_INPUT and path.is_file()):
            return path
        copy = ctx.with_resource(TemporaryFolder()) / ("stdin" if value == STANDARD_INPUT else path.name)
        with click.open_file(value, "rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        return copy
