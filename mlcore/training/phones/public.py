"""The public recordings, from a folder laid out as `docs/accuracy.md` describes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from mlcore.pdr.recording import Recording, recording_of

# tyrex is under a copyleft licence, so it is only ever scored.
TRAINING_SETS = ("ilc20", "dsads", "wisdm", "motionsense")
SETS = (*TRAINING_SETS, "tyrex")
RUNNING = ("treadmill-running", "jogging", "running")
ON_FOOT = ("walking", "treadmill", *RUNNING)


@dataclass(frozen=True, eq=False)
class Sample:
    source: str
    person: str
    placement: str
    activity: str
    hz: int
    logged_mps2: np.ndarray
    recording: Recording

    @property
    def on_foot(self) -> bool:
        return self.activity in ON_FOOT

    @property
    def true_m(self) -> float:
        """NaN where the speed is unknown."""
        assert self.recording.speed_mps is not None
        return float(self.recording.speed_mps.mean() * len(self.logged_mps2) / self.hz)


def samples(folder: Path, sources: tuple[str, ...] = SETS) -> list[Sample]:
    found = []
    for source in sources:
        table = pl.read_parquet(folder / "phone" / f"{source}.parquet")
        keys = "recording", "person", "placement", "activity", "hz"
        for (name, person, placement, activity, hz), rows in table.group_by(keys, maintain_order=True):
            logged = rows.select("ax", "ay", "az").to_numpy()
            recording = recording_of(np.arange(len(rows)) / hz, logged, speed_mps=rows["speed_mps"].to_numpy())
            found.append(Sample(source, person, placement, activity, hz, logged, replace(recording, name=name)))
    return found


def folds_of(found: Sequence[Sample], folds: int) -> dict[Sample, int]:
    """Whole people, dealt out in turn within each set, those with the most data first."""
    steps: Counter[tuple[str, str]] = Counter()
    for each in found:
        steps[each.source, each.person] += each.recording.steps
    people = sorted(steps, key=lambda person: (person[0], -steps[person], person[1]))
    return {each: people.index((each.source, each.person)) % folds for each in found}
