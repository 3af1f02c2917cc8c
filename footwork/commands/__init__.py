"""The `footwork` command. Each command imports what it needs when it runs, so that `--help` is instant."""

from typing import Any

import click

from footwork.commands import (
    align,
    batch,
    bench,
    data,
    estimate,
    feeds,
    operations,
    phones,
    route,
    serving,
    setup,
    slot,
    training,
)
from footwork.startup import start_django
from warehouse.files.space import FULL_DISK, is_disk_full


class Commands(click.Group):
    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return super().get_command(context, name) or _django_command(name)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except Exception as error:
            if is_disk_full(error):
                raise click.ClickException(FULL_DISK) from None
            raise


def _django_command(name: str) -> click.Command | None:
    from django.core.management import execute_from_command_line, get_commands

    start_django()
    if name not in get_commands():
        return None
    return click.Command(
        name,
        callback=lambda arguments: execute_from_command_line(["footwork", name, *arguments]),
        params=[click.Argument(["arguments"], nargs=-1, type=click.UNPROCESSED)],
        context_settings={"ignore_unknown_options": True},
        add_help_option=False,
    )


@click.group(
    cls=Commands,
    commands=[
        serving.demo,
        serving.serve,
        setup.site,
        setup.user,
        setup.token,
        data.import_files,
        data.undo,
        feeds.listen,
        feeds.watch,
        align.align,
        data.analyse,
        data.report,
        estimate.estimate,
        bench.bench,
        operations.backup,
        operations.restore,
        operations.verify,
        phones.pdr,
        route.route,
        slot.slot,
        batch.batch,
        training.train,
        training.evaluate,
        training.model,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Django's own commands, such as check and migrate, work too.",
)
@click.version_option(package_name="footwork")
def main() -> None:
    """What warehouse workers did, and how far they really walked."""
