"""Commands that look after the stored data."""

import sys
from pathlib import Path

import click

from footwork.commands.terminal import FILE, OUT, database, progress_bar, say


@click.command()
@click.argument("file", **OUT)
def backup(file: Path) -> None:
    """Write everything to FILE: the database, traces, models and plans. Footwork may go on running."""
    with database(), progress_bar("Backing up") as watch:
        from django.db import connection

        from footwork.operations.backups import back_up
        from warehouse.audit.recording import record_command
        from warehouse.sites.models import Site

        if file.resolve() == Path(connection.settings_dict["NAME"]).resolve():
            raise click.UsageError("That is the database itself. Name another file.")
        back_up(file, watch)
        for site in Site.objects.all():
            record_command(site, "exported", "backup")
    say(f"Wrote {file}, {file.stat().st_size / 1e6:,.1f} MB. It holds personal data, and is not encrypted.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Delete all that this installation has.")
@click.pass_context
def restore(context: click.Context, file: Path, replace: bool) -> None:
    """Fill this installation from a backup, made on SQLite or PostgreSQL. Stop Footwork first."""
    with database(), progress_bar("Restoring") as watch:
        from footwork.operations import backups

        backups.restore(file, watch, replace=replace)
    say("Restored. Checking it:")
    context.invoke(verify)


@click.command()
@click.option("--repair", is_flag=True, help="Make again what can be made from the rest.")
def verify(repair: bool) -> None:
    """Check all stored data against its checksums. It fails if anything is damaged."""
    with database():
        from footwork.operations import verifying

        if failed := not verifying.database_is_sound():
            say("Error: the database file is damaged. Restore a backup.")
        for name, kind in verifying.stored_kinds().items():
            found = list(verifying.damage(name, kind, repair=repair))
            click.echo(f"{name}: {kind.rows.count():,} checked, {len(found):,} damaged")
            for text, repaired in found:
                failed |= not repaired
                say(text if repaired else f"Error: {text}")
    sys.exit(failed)
