"""Estimating from phone recordings and training on them, with no database."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from footwork.commands.terminal import FILE, OUT, print_table, progress_bar, say, say_rejections, write_atomically
from mlcore import ModelError
from mlcore.methods import PHONE_METHODS
from mlcore.model_file import shipped_model
from mlcore.pdr.methods import DEFAULT_METHOD
from warehouse.readers.options import ReadOptions

if TYPE_CHECKING:
    from mlcore.pdr import Recording

METHOD = click.Choice([name.removeprefix("pdr-") for name in PHONE_METHODS])
PHONE_STATUSES = ("on_foot", "in_place", "no_signal")


@click.group()
def pdr() -> None:
    """Distance from a phone's accelerometer. These need no site, and store nothing."""


def _read(path: Path, *, oriented: bool) -> "Recording":
    from warehouse.readers.phones.recordings import read_recording

    with path.open("rb") as file:
        log = read_recording(file, path.name, ReadOptions(date_order="dmy"), oriented=oriented)  # no date is used
    say_rejections(str(path), log.table.rejections.reasons)
    if not log.recording.has_gravity:
        say(f"{path}: gravity was removed from this log, which makes it a little less accurate.")
    return log.recording


@contextmanager
def _collecting_errors(path: Path, failures: list[Path]) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        failures.append(path)
        say(f"Error: {path}: {error}")


@pdr.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--method", type=METHOD, help="[default: gait, or the model file's]")
@click.option("--model", type=FILE, help="A personal model. [default: the shipped one]")
@click.option("--json", "as_json", is_flag=True, help="Every figure and the timeline, as JSON.")
def estimate(files: tuple[Path, ...], method: str | None, model: Path | None, as_json: bool) -> None:
    """The distance walked in each recording: an app's export, or a CSV of time, ax, ay, az."""
    from mlcore import pdr as phones
    from mlcore.model_file import model_bytes, read_model

    data = model_bytes(model or shipped_model(f"pdr-{method}" if method else DEFAULT_METHOD))
    try:
        name = read_model(data).of_phones().method
        if method and name != f"pdr-{method}":
            raise ModelError(f"The model is for the method “{name.removeprefix('pdr-')}”, not “{method}”.")
    except ModelError as error:
        raise click.ClickException(f"{model}: {error}") from None
    results: list[dict] = []
    failures: list[Path] = []
    for path in files:
        with _collecting_errors(path, failures):
            recording = _read(path, oriented=name == "pdr-transfer")
            found = phones.estimate(recording, model=data)
            figures = ("distance_m", "distance_low_m", "distance_high_m", "coverage")
            results.append(
                {"file": str(path), **{name: round(getattr(found, name), 3) for name in figures}}
                | {"reliable": found.reliable, "doubt": found.doubt}
                | {"rate_hz": round(recording.rate_hz, 2), "gravity": recording.has_gravity}
                | {
                    "model": found.model,
                    "status_seconds": {key: found.status_seconds.get(key, 0.0) for key in PHONE_STATUSES},
                }
                | {"timeline": [asdict(bout) for bout in found.timeline]}
            )
    if results and as_json:
        click.echo(json.dumps(results, indent=2))
    elif results:
        _print(results)
    sys.exit(bool(failures))


def _print(results: list[dict]) -> None:
    rows = (
        [
            Path(row["file"]).name,
            f"{sum(row['status_seconds'].values()) / 60:,.1f}",
            f"{row['status_seconds']['on_foot'] / 60:,.1f}",
            f"{row['distance_m']:,.1f}",
            f"{row['distance_low_m']:,.0f} to {row['distance_high_m']:,.0f}",
            f"{row['coverage']:.0%}",
        ]
        for row in results
    )
    print_table(["File", "Minutes", "On foot", "Walked (m)", "Range (m)", "Coverage"], rows, 1)
    for row in results:
        if not row["reliable"]:
            say(f"{row['file']}: unreliable. {row['doubt']}")


@pdr.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--out", required=True, help="The model file to write.", **OUT)
@click.option("--length", "lengths_m", multiple=True, type=click.FloatRange(1, 1e5), metavar="METRES",
              help="Of every walk; or give it once for each file, in order.")  # fmt: skip
@click.option("--method", type=METHOD, default="gait", show_default=True)
def train(files: tuple[Path, ...], out: Path, lengths_m: tuple[float, ...], method: str) -> None:
    """Personalise a model on one person's recordings with GPS, a speed column, or a known length."""
    if out.exists() and any(map(out.samefile, files)):
        raise click.BadParameter("That is one of the files to train on.", param_hint="--out")
    if len(lengths_m) not in (0, 1, len(files)):
        raise click.BadParameter(f"Give one length, or one for each of the {len(files)} files.", param_hint="--length")
    recordings = _training_recordings(
        files, lengths_m * (len(files) // max(len(lengths_m), 1)), oriented=method == "transfer"
    )
    from mlcore.training.phones.personal import personalise
    from mlcore.training.phones.shipped import personalise_baseline
    from mlcore.training.phones.suitability import GOAL_S, beats_base

    with progress_bar("Personalising") as watch:
        model = (
            personalise(recordings, watch) if method == "gait" else personalise_baseline(f"pdr-{method}", recordings)
        )
    write_atomically(out, model.to_bytes())
    provenance = model.provenance
    if provenance.get("held_out_walks"):
        row = [provenance["held_out_walks"], f"{provenance['held_out_error']:.1%}", f"{provenance['base_error']:.1%}"]
        print_table(["Held-out walks", "Personal model's error", "Base model's error"], [row], 0)
        if not beats_base(provenance):
            say("The personal model did no better than the base model, beyond chance. Keep that, or record more walks.")
    if provenance.get("minutes", GOAL_S) < 0.9 * GOAL_S / 60:
        say(f"It learnt from {provenance['minutes']:g} minutes of walking. {GOAL_S // 60} give a surer model.")
    say(f"Wrote {model.version} to {out}.")


def _training_recordings(files: Sequence[Path], lengths_m: Sequence[float], *, oriented: bool) -> "list[Recording]":
    """Reads the files. A broken one ends the command, and one without labelled walking is left out."""
    from mlcore import pdr as phones
    from mlcore.training.phones.suitability import UnfitRecording, labelled_walking_s

    recordings, unfit = [], []
    failures: list[Path] = []
    for index, path in enumerate(files):
        with _collecting_errors(path, failures):
            recording = _read(path, oriented=oriented)
            recording = replace(recording, length_m=lengths_m[index]) if lengths_m else recording
            try:
                labelled_walking_s(recording, phones.estimate(recording))
                recordings.append(recording)
            except UnfitRecording as error:
                unfit.append(f"{path}: {error}")
    for reason in unfit:
        say(f"{'Left out' if recordings else 'Error'}: {reason}")
    if failures or not recordings:
        sys.exit(1)
    return recordings


@pdr.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--method", "methods", type=METHOD, multiple=True, help="[default: all]")
@click.option("--out", default=shipped_model().parent, type=click.Path(exists=True, file_okay=False, path_type=Path),
              help="[default: where the shipped models lie]")  # fmt: skip
@click.option("--screen-only", is_flag=True, help="Train only the gait model's screen for rides and hand work.")
def pretrain(folder: Path, methods: tuple[str, ...], out: Path, screen_only: bool) -> None:
    """Train the shipped phone models again, from a folder of the public recordings."""
    from mlcore.training.phones import public, shipped

    if screen_only and set(methods) - {"gait"}:
        raise click.UsageError("Only the method “gait” has a screen.")
    for name in public.TRAINING_SETS:
        if not (folder / "phone" / f"{name}.parquet").is_file():
            raise click.ClickException(f"{folder} has no phone/{name}.parquet. docs/phones.md describes the folder.")
    samples = public.samples(folder, public.TRAINING_SETS)
    for method in [f"pdr-{each}" for each in methods] or ([DEFAULT_METHOD] if screen_only else PHONE_METHODS):
        with progress_bar(method) as watch:
            model = shipped.with_new_screen(samples) if screen_only else shipped.pretrain(method, samples, watch=watch)
        write_atomically(out / shipped_model(method).name, model.to_bytes())
        say(f"Wrote {model.version} to {out}.")
