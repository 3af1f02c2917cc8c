"""Commands that make, score and choose models."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from footwork.commands.terminal import (
    FILE,
    OUT,
    database,
    print_table,
    progress_bar,
    reading_options,
    say,
    say_rejections,
    site_named,
    site_option,
    write_atomically,
)
from warehouse.readers.options import ReadOptions

if TYPE_CHECKING:
    from warehouse.sites.models import Site
    from warehouse.workforce.models import Worker


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--out", required=True, help="The model file to write.", **OUT)
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0))
@reading_options
def train(files: tuple[Path, ...], out: Path, seed: int, **reading: str) -> None:
    """Fine-tune and calibrate a model on files of labelled paths. Needs no site."""
    from mlcore.training.calibration import UnfitPaths
    from warehouse.readers.labelled_paths import read_labelled_paths
    from warehouse.readers.problems import BadFile

    if out.exists() and any(map(out.samefile, files)):
        raise click.BadParameter("That is one of the files to train on.", param_hint="--out")
    paths = []
    for path in files:
        try:
            with path.open("rb") as file:
                found, table = read_labelled_paths(file, path.name, ReadOptions.given(reading))
        except BadFile as error:
            raise click.ClickException(f"{path}: {error}") from None
        say_rejections(str(path), table.rejections.reasons)
        paths += found
    from mlcore.training import site

    try:
        with progress_bar("Training") as watch:
            trained = site.train(paths, seed=seed, watch=watch)
    except UnfitPaths as error:
        raise click.ClickException(str(error)) from None
    write_atomically(out, trained.model.to_bytes())
    _print_scores({"title": title, **asdict(score)} for title, score in trained.scores)
    (_, new), (_, shipped), *_ = trained.scores
    if left_out := trained.model.provenance["left_out"]:
        say(f"Left out, since their lengths disagree with the other walks': {left_out}.")
    if (new.mean_error or 0) > (shipped.mean_error or 0):
        say("The new model did worse than the shipped one on the held-out walks. Keep that, or collect more walks.")
    say(f"Wrote {trained.model.version} to {out}.")


def _print_scores(scores: Iterable[dict[str, Any]]) -> None:
    forms = {"walks": "d", "mean_error": ".2%", "in_range": ".0%", "f1_by_bout": ".3f", "f1_by_fix": ".3f"}
    rows = (
        [row["title"], *("" if row[key] is None else format(row[key], form) for key, form in forms.items())]
        for row in scores
    )
    print_table(["On held-out walks", "Walks", "Mean error", "Truth in range", "F1 by bout", "F1 by fix"], rows, 1)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", default="evaluation.html", show_default=True, **OUT)
@click.option("--quick", is_flag=True, help="Only show that it works, on a few walks.")
@click.option(
    "--only",
    type=click.Choice(["tags", "gaps", "phones", "savings", "effects", "alignment"]),
    help="[default: all that the folder has data for]",
)
def evaluate(folder: Path, out: Path, quick: bool, only: str | None) -> None:
    """Score every method on a folder of reference data, as one HTML report. A part takes up to half an hour."""
    from mlcore.training.phones.public import SETS

    needed = {
        "tags": ["protocol/walks.parquet", "traces/index.csv"],
        "gaps": ["picking/hall/traces.csv.gz", "picking/hall/truth.csv"],
        "phones": [f"phone/{name}.parquet" for name in SETS],
        "savings": [f"picking/hall/{name}" for name in ("orders.parquet", "locations.csv", "aisles.csv")],
        "alignment": [
            f"picking/hall/{name}" for name in ("traces.csv.gz", "jobs.csv", "truth.csv", "locations.csv", "aisles.csv")
        ],
    }
    parts = (
        [only] if only else [part for part, names in needed.items() if any((folder / name).exists() for name in names)]
    )
    for name in (name for part in parts or needed for name in needed.get(part, ())):
        if not (folder / name).is_file():
            raise click.ClickException(f"{folder} has no {name}. docs/accuracy.md describes the folder.")
    if not only:
        parts.append("effects")  # it is simulated, and needs no files
    from mlcore.evaluation.report import evaluation

    with progress_bar("Evaluating") as watch:
        out.write_text(evaluation(folder, parts, watch, quick=quick), "utf-8")
    say(f"Wrote {out}.")


@click.group()
def model() -> None:
    """Train, list, add and activate a site's models, or with --worker a worker's phone models."""


worker_option = click.option("--worker", metavar="ID", help="For this worker's phone, not for the site's tags.")


def _owner(code: str, worker: str | None) -> tuple["Site", "Worker | None"]:
    from warehouse.sites.access import Viewer
    from warehouse.workforce.naming import worker_named

    site = site_named(code)
    return site, worker_named(Viewer(site), worker) if worker else None


@model.command("train")
@site_option
@worker_option
def train_site(code: str, worker: str | None) -> None:
    """Train on the site's labelled paths, without activating the model; or personalise on a worker's recordings."""
    with database():
        from analytics.phones.personalising import request_personalising
        from analytics.training.training import request_training
        from warehouse.runs.execution import run_to_completion

        (site, person), reason = _owner(code, worker), "From the command line"
        run = request_personalising(person, reason) if person else request_training(site, reason)
        with progress_bar("Training") as watch:
            run_to_completion(run, watch)
    say(f"Error: {run.errors[0]}" if run.errors else f"{run.summary}.")
    sys.exit(bool(run.errors))


@model.command("list")
@site_option
@worker_option
def list_models(code: str, worker: str | None) -> None:
    """List the models that the site can activate."""
    with database():
        from analytics.trained.models import SITE_METHODS, Choice

        site, person = _owner(code, worker)
        rows = [[name, "shipped", ""] for name in ([Choice.initial(site, person).method] if person else SITE_METHODS)]
        for each in site.artifacts.filter(worker=person):
            error = "" if each.held_out_error is None else f"{each.held_out_error:.2%}"
            rows.append([each.version, f"{each.origin}, worse than before" if each.is_worse else each.origin, error])
        active = Choice.current(site, person).name
    print_table(
        ["In use", "Model", "Origin", "Held-out error"], (["*" if row[0] == active else "", *row] for row in rows), 3
    )


@model.command("add")
@click.argument("file", type=FILE)
@site_option
def add_model(file: Path, code: str) -> None:
    """Add a model file, and print its version."""
    with database(), file.open("rb") as opened:
        from django.core.files import File

        from analytics.trained import choosing

        click.echo(choosing.add_model(site_named(code), File(opened)))


@model.command("activate")
@click.argument("name")
@site_option
@worker_option
def activate_model(name: str, code: str, worker: str | None) -> None:
    """Give new shifts the model NAME, as `model list` shows it."""
    with database():
        from analytics.trained import choosing

        site, person = _owner(code, worker)
        say(f"New shifts now get {choosing.activate(site, name, worker=person)}.")


@model.command("reanalyse")
@site_option
@click.option("--from", "first", metavar="DATE")
@click.option("--to", "last", metavar="DATE")
@click.option("--dry-run", is_flag=True, help="Say how many measured shifts it would change, and change none.")
def reanalyse_shifts(code: str, first: str | None, last: str | None, dry_run: bool) -> None:
    """Give past shifts the model in use, at the next analysis."""
    with database():
        from analytics.workload.reanalysis import consequences_of_reanalysing, reanalyse
        from analytics.workload.selection import Selection
        from warehouse.sites.access import Viewer

        site = site_named(code)
        shifts = Selection(Viewer(site), {"from": first, "to": last}).shifts()
        said = " ".join(consequences_of_reanalysing(site, shifts).in_words()) or "This changes no measured shift."
        if dry_run:
            click.echo(said)
            return
        say(said)
        count = reanalyse(site, shifts)
    say(f"Shifts to analyse again: {count:,}. `footwork analyse` does it now.")
