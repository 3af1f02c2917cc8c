"""Commands that take data in, analyse it and report on it."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, cast

import click

from footwork.commands.terminal import (
    FILE,
    database,
    placing_options,
    print_table,
    progress_bar,
    reading_options,
    say,
    say_rejections,
    site_named,
    site_option,
)

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from warehouse.readers.options import Options
    from warehouse.sites.models import Site
    from warehouse.uploads.models import Upload
    from warehouse.workforce.consequences import Consequences
    from warehouse.workforce.models import Shift


KINDS = (
    *("traces", "roster", "assignments", "workers", "anchors", "zones", "aisles", "locations", "jobs"),
    *("labelled-paths", "recordings", "plan"),
)


class _Input(NamedTuple):
    """A file to import. One that was unpacked has a temporary `path`."""

    kind: str
    path: Path
    name: str
    notes: Sequence[str] = ()


def _kind_and_files(
    context: click.Context, parameter: click.Parameter, words: tuple[str, ...]
) -> tuple[str, list[Path]]:
    kind, names = (words[0], words[1:]) if words[0] in KINDS else ("", words)
    if not names:
        raise click.MissingParameter(ctx=context, param_hint="FILES", param_type="argument")
    if not kind and len(names) > 1 and names[0] != "-" and not Path(names[0]).exists():
        raise click.BadParameter(f"{names[0]!r} is neither a file nor one of {', '.join(KINDS)}.")
    return kind, [FILE.convert(name, parameter, context) for name in names]


@click.command("import", epilog=f"KIND is one of {', '.join(KINDS)}.")
@click.argument("arguments", metavar="[KIND] FILES...", nargs=-1, required=True, callback=_kind_and_files)
@site_option
@click.option("--preview", is_flag=True, help="Say how each would be read, as JSON, and store nothing.")
@click.option("--dry-run", is_flag=True, help="Say what each would do to measured shifts, and store nothing.")
@click.option("--remember", is_flag=True, help="Read later files with the same columns with these options too.")
@click.option("--afresh", is_flag=True, help="Ignore what was remembered.")
@click.option("--rejected", "rejects", metavar="FILE", type=click.File("wb"), help="Write the rejected rows there.")
@click.option("--source", metavar="NAME", help="Whose settings apply.")
@reading_options
@placing_options
@click.option("--since", metavar="TIME", help="From when anchors, zones, aisles or locations hold.")
@click.option("--correct-past", is_flag=True, help="These zones, aisles or locations held in the past too.")
@click.option("--floor", default="", help="For a file without a floor column.")
@click.option("--plan", type=FILE, help="A floor-plan image to go with anchors.")
@click.option("--plan-width", "plan_width_m", type=float, metavar="METRES", help="What the image's width covers.")
@click.option("--plan-left", "plan_left_m", type=float, metavar="X", help="Of its left edge. [default: 0]")
@click.option("--plan-bottom", "plan_bottom_m", type=float, metavar="Y", help="Of its lower edge. [default: 0]")
@click.option("--worker", metavar="ID", help="Whose recordings they are, or whose jobs without a worker column.")
@click.option("--purpose", type=click.Choice(["walk", "shift"]), help="Of a recording. [default: as it seems]")
@click.option("--length", "length_m", type=float, metavar="METRES", help="Of the walk in each recording.")
@click.option("--start", metavar="TIME", help="Of a recording that does not tell it, as 2026-03-02T06:00.")
def import_files(
    arguments: tuple[str, list[Path]],
    code: str,
    plan: Path | None,
    preview: bool,
    dry_run: bool,
    rejects: IO[bytes] | None,
    **options: Any,
) -> None:
    """Store files, each whole or not at all. Times without an offset are the site's.

    Without a KIND, each file's content tells it, and they are imported in an order that works.
    """
    with database(), ExitStack() as stack:
        from django.core.exceptions import ValidationError

        from warehouse.audit.recording import record_command

        site, (kind, paths) = site_named(code), arguments
        files, failed = (
            ([_Input(kind, path, path.name) for path in paths], False) if kind else _recognised(site, paths, stack)
        )
        if preview:
            sys.exit(_preview(site, files, options) or failed)
        for file in files:
            try:
                upload = _receive(site, file, options, plan if kind or file.kind == "anchors" else None)
                if dry_run:
                    _try_out(upload)
                    continue
                with progress_bar(file.name) as watch:
                    said = _import(upload, watch)
            except ValidationError as refusal:
                failed = True
                say(f"Error: {' '.join(refusal.messages)}")
                continue
            for error in upload.run.errors:
                failed = True
                say(f"Error: {error}")
            if upload.imported_at:
                record_command(site, "changed", f"import of upload {upload.pk}")
                click.echo(f"{upload.name}: {upload.counts} (upload {upload.pk})")
                if not kind:
                    say(f"{upload.name}: Imported as {upload.kind}.")
                if upload.mapping:
                    say(f"{upload.name}: Read {upload.columns_in_words}.")
                say_rejections(upload.name, upload.rejections)
                if rejects and upload.rejects:
                    rejects.writelines(upload.rejects.chunks())
                for note in upload.notes:
                    if note not in said:
                        say(f"{upload.name}: {note}")
    sys.exit(failed)


def _recognised(site: "Site", paths: list[Path], stack: ExitStack) -> tuple[list[_Input], bool]:
    """Also returns whether any was refused."""
    from django.core.files import File

    from warehouse.uploads.dropping import sort_files

    def opened() -> Iterator[File]:
        for path in paths:
            with path.open("rb") as file:
                yield File(file)

    found, files = sort_files(site, opened(), stack), []
    for each in found.files:
        name = Path(str(each.file.name)).name
        if each.recognition.kind:
            files.append(_Input(each.kind, Path(cast(IO[bytes], each.file.file).name), name, each.notes))
        else:
            found.problems.append(f"{name}: {each.recognition.reason} Give its kind before the file's name.")
    for message in *found.left_out, *(f"Error: {problem}" for problem in found.problems):
        say(message)
    return files, bool(found.problems)


def _preview(site: "Site", files: list[_Input], options: "Options") -> bool:
    from warehouse.uploads.forms import checked_options
    from warehouse.uploads.previews import KINDS, preview
    from warehouse.uploads.receiving import given_options

    if any(each.kind not in KINDS for each in files):
        raise click.UsageError("Only tables have a preview. Try a recording with `footwork pdr estimate`.")
    found = []
    for each in files:
        with each.path.open("rb") as file:
            seen = vars(preview(site, each.kind, file, each.name, given_options(checked_options(site, options))))
        about = {"file": str(each.path) if each.path.name == each.name else each.name, "kind": each.kind}
        found.append(about | {name: seen[name] for name in seen if name not in ("points", "fields")})
    click.echo(json.dumps(found, indent=2, default=lambda moment: moment.isoformat(), ensure_ascii=False))
    return any(each["error"] for each in found)


def _receive(site: "Site", given: _Input, options: "Options", plan: Path | None) -> "Upload":
    """Its import is held."""
    from django.core.files import File

    from warehouse.sites.access import Viewer
    from warehouse.uploads import receiving
    from warehouse.uploads.forms import checked_options
    from warehouse.uploads.receiving_recordings import receive_recording
    from warehouse.workforce.naming import worker_named

    with given.path.open("rb") as opened, plan.open("rb") if plan else nullcontext() as image:
        file = File(opened, given.name)
        if given.kind == "recordings":
            return receive_recording(worker_named(Viewer(site), str(options["worker"])), file, options, held=True)
        checked, plan_file = checked_options(site, options), File(image) if image else None
        return receiving.receive(site, given.kind, file, checked, plan=plan_file, notes=given.notes, held=True)


def _import(upload: "Upload", watch: Callable[[float], None]) -> list[str]:
    """Says what it does to measured shifts, and goes on. Returns the upload's notes that this has covered."""
    from warehouse.uploads import importing, receiving

    said = []

    def announce(imported: "Upload", found: "Consequences") -> None:
        if imported == upload:
            said.extend(found.in_words(done=True))
            for sentence in found.in_words():
                say(f"{upload.name}: {sentence}")

    with importing.announcing(announce):
        receiving.import_to_completion(upload, watch)
    return said


def _try_out(upload: "Upload") -> None:
    from warehouse.uploads import receiving, trials

    try:
        sentences = trials.dry_run(upload).in_words()
    finally:
        receiving.discard(upload)
    click.echo(f"{upload.name}: {' '.join(sentences) or 'This changes no measured shift.'}")


@click.command()
@click.argument("upload", type=click.IntRange(1))
@site_option
@click.option("--dry-run", is_flag=True, help="Say what it would do to measured shifts, and undo nothing.")
def undo(upload: int, code: str, dry_run: bool) -> None:
    """Take back an import, by the number that it printed."""
    with database():
        from analytics.undoing import uploads
        from warehouse.audit.recording import record_command
        from warehouse.workforce.consequences import counting

        found = site_named(code).uploads.filter(pk=upload).first()
        if found is None:
            raise click.ClickException(f"The site {code} has no upload {upload}.")
        with counting(dry_run=dry_run) as consequences:
            uploads.undo(found)
        for sentence in consequences.in_words(done=not dry_run):
            click.echo(sentence)
        if dry_run:
            say(f"{found.name} was not undone." if consequences else f"Undoing {found.name} changes no measured shift.")
            return
        record_command(found.site, "changed", f"undoing of upload {found.pk}")
    say(f"Undid {found.name}. `footwork analyse` brings the figures up to date.")


@click.command()
@click.option("--site", "code", metavar="CODE", help="[default: every site]")
def analyse(code: str | None) -> None:
    """Analyse all shifts that are new or whose inputs have changed."""
    os.environ.setdefault("POLARS_MAX_THREADS", "1")  # the helper has the second core
    with database(), ExitStack() as stack:
        from analytics.alignment.upkeep import align_now
        from analytics.reporting.states import stale
        from footwork.worker import helping_with
        from warehouse.runs.execution import analyse_now
        from warehouse.sites.models import Site

        sites, failed = [site_named(code)] if code else list(Site.objects.all()), False
        stack.enter_context(helping_with(max((stale(site.shifts.all()).count() for site in sites), default=0)))
        for site in sites:
            with progress_bar(site.name) as watch:
                align_now(site, "From the command line", watch)  # which may correct the jobs' times
                run = analyse_now(site, "From the command line", watch)
            say(f"{site.code}: {run.summary}")
            for error in run.errors:
                failed = True
                say(f"Error: {error}")
    sys.exit(failed)


@click.command()
@site_option
@click.option("--from", "first", metavar="DATE", help="The first local date, as 2026-03-02.")
@click.option("--to", "last", metavar="DATE", help="The last local date, included.")
@click.option("--team", help="A team's name.")
@click.option("--role", help="A role's name.")
@click.option("--employer", help="Such as an agency.")
@click.option("--shift", help="A shift's name, such as Night.")
@click.option("--worker", help="A worker's id.")
@click.option(
    "--group-by",
    type=click.Choice(
        ["shift", "worker", "team", "role", "employer", "shift_name", "day", "week", "month", "hour", "client"]
    ),
    help="[default: shift, or team where only team totals are shown]",
)
@click.option("--format", "form", type=click.Choice(["table", "json", "csv", "xlsx"]), default="table")
def report(
    code: str, first: str | None, last: str | None, group_by: str | None, form: str, **filters: str | None
) -> None:
    """Write the workload report to standard output."""
    if form == "xlsx" and sys.stdout.isatty():
        raise click.UsageError("Send the workbook to a file, by adding: > report.xlsx")
    with database():
        from analytics.reporting.states import stale
        from analytics.workload import exports
        from analytics.workload.team_totals import report_for
        from warehouse.audit.recording import record_command
        from warehouse.sites.access import Viewer

        viewer = Viewer(site_named(code))
        found = report_for(viewer, {"from": first, "to": last, **filters}, group_by)
        record_command(viewer.site, "exported", "workload report")
        if form == "json":
            click.echo(json.dumps([*map(dict, found)], indent=2, default=lambda moment: moment.isoformat()))
        elif form == "table":
            print_table(*exports.readable(found))
        else:
            sys.stdout.buffer.writelines((exports.as_csv if form == "csv" else exports.as_xlsx)(found))
        if waiting := stale(cast("QuerySet[Shift]", found.records)).count():
            say(f"Shifts that are not up to date: {waiting:,}. Run `footwork analyse`.")
