"""The default method, closer up."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import signal
from scipy.spatial.transform import Rotation

from mlcore import pdr
from mlcore.evaluation.page import Page, percent
from mlcore.evaluation.phones.contenders import Contenders
from mlcore.evaluation.phones.trials import (
    MIN_TESTED_M,
    SOURCES,
    Trial,
    mean_error,
    people,
    random_trials,
    relative_errors,
)
from mlcore.pdr.stride import Carry
from mlcore.simulation import phone
from mlcore.statuses import STEP_S
from mlcore.training.phones.personal import personalise
from mlcore.training.phones.public import SETS, Sample

SEED = 1000
RATES_HZ = (20, 25, 50, 100, 200)
SIMULATED_MPS = (0.8, 1.3, 1.9)


@cache
def without_gravity(sample: Sample) -> pdr.Recording:
    """The recording with gravity filtered out, as a phone without a gyroscope does it."""
    slow = signal.sosfiltfilt(signal.butter(2, 0.3, fs=sample.hz, output="sos"), sample.logged_mps2, axis=0)
    return replace(sample.recording, acceleration_mps2=_logged(sample.logged_mps2 - slow, sample.hz).acceleration_mps2)


def _logged(acceleration_mps2: np.ndarray, hz: float) -> pdr.Recording:
    return pdr.recording_of(np.arange(len(acceleration_mps2)) / hz, acceleration_mps2)


def _without_training(samples: Iterable[Sample]) -> list[Trial]:
    return [Trial([], [each]) for each in samples]


def write_unpersonalised(page: Page, contenders: Contenders) -> None:
    groups: dict[str, list[Sample]] = defaultdict(list)
    for each in contenders.samples:
        if each.true_m >= MIN_TESTED_M or (each.source == "tyrex" and each.on_foot):
            groups[each.source].append(each)
            if each.source != "ilc20":
                groups[f"{each.source}: {each.placement}, {each.activity}"].append(each)
    rows = []
    for name, own in sorted(groups.items()):
        signed = relative_errors(contenders.gait(personalised=False), _without_training(own))
        bare = mean_error(contenders.gait(personalised=False, transform=without_gravity), _without_training(own))
        rows.append([name, len(own), percent(np.abs(signed).mean(), 1), f"{signed.mean():+.1%}", percent(bare, 1)])
    page.heading("Not personalised")
    page.table(["", "Recordings", "Mean error", "Bias", "Without gravity"], rows)


def write_personal(page: Page, contenders: Contenders) -> None:
    rows = []
    cases = [(source, list(random_trials(contenders.samples, source, 3))) for source in SOURCES]
    own = [
        (f"tyrex: {each[0].person}", list(random_trials(each, "tyrex", 3)))
        for each in people(contenders.samples, "tyrex")
    ]
    for name, trials in *cases, *own:
        within: list[list[bool]] = []
        for trial in trials:
            models = (
                contenders.personal_model(trial, lambda each: each.recording),
                contenders.base("pdr-gait", trial.test[0]),
            )
            files = [model.to_bytes() for model in models]
            for each in trial.test:
                found = (pdr.estimate(each.recording, model=file) for file in files)
                within.append([one.distance_low_m <= each.true_m <= one.distance_high_m for one in found])
        methods = contenders.gait(personalised=True), contenders.gait(personalised=True, transform=without_gravity)
        figures = [
            *(mean_error(method, trials) for method in methods),
            *np.mean(within, 0),
        ]
        rows.append([name, *(percent(each, 1) for each in figures)])
    page.heading("Personalised", "Three draws a person. Of tyrex, only p1 was looked at while the method was designed.")
    page.table(["", "Mean error", "Without gravity", "Truth in the 90 % range", "The same, not personalised"], rows)


def write_in_place(page: Page, contenders: Contenders) -> None:
    groups: dict[str, list[Sample]] = defaultdict(list)
    for each in contenders.samples:
        if not each.on_foot:
            groups[each.source].append(each)
            groups[f"{each.source}: {each.activity}"].append(each)

    def metres_per_hour(
        own: list[Sample], transform: Callable[[Sample], pdr.Recording] = lambda each: each.recording
    ) -> str:
        method = contenders.gait(personalised=False, transform=transform)
        metres = sum(method(trial)(trial.test[0]) for trial in _without_training(own))
        return f"{metres / sum(each.recording.steps * STEP_S for each in own) * 3600:.0f}"

    page.heading("In place", "Metres an hour. In wisdm the sensor is on the wrist of a busy hand.")
    rows = (
        [name, metres_per_hour(own), metres_per_hour(own, transform=without_gravity)]
        for name, own in sorted(groups.items())
    )
    page.table(["", "With gravity", "Without"], rows)


def write_invariances(page: Page, contenders: Contenders) -> None:
    rng, rows = np.random.default_rng(SEED), []
    for source in SETS:
        walks = [
            each for each in contenders.samples if each.source == source and each.on_foot and each.recording.steps > 100
        ]
        found = []
        for each in walks[:: len(walks) // 30 + 1]:
            model = contenders.base("pdr-gait", each).to_bytes()
            # Slower rates take every nth sample without a filter, as phones do.
            fastest = signal.resample_poly(each.logged_mps2, RATES_HZ[-1] // each.hz, 1, axis=0, padtype="line")
            logs = [_logged(fastest[:: RATES_HZ[-1] // hz], hz) for hz in RATES_HZ]
            logs += [_logged(Rotation.random(rng=rng).apply(each.logged_mps2.astype(float)), each.hz) for _ in range(3)]
            found.append([pdr.estimate(log, model=model).distance_m + 1e-6 for log in logs])
        if found:
            by_rate, turned = np.split(np.array(found), [len(RATES_HZ)], axis=1)
            spreads = by_rate.sum(0, keepdims=True), by_rate, turned
            pooled, single, rotated = (np.ptp(each, axis=1) / each.max(1) for each in spreads)
            rows.append(
                [
                    source,
                    len(found),
                    *(percent(each) for each in (pooled[0], np.median(single), single.max(), rotated.max())),
                ]
            )
    page.heading(
        "Rates and orientations", f"The largest distance over the least, at {', '.join(map(str, RATES_HZ))} Hz."
    )
    page.table(
        ["", "Walks", "Rates, pooled", "Rates, the median walk", "Rates, the worst walk", "Turned, the worst walk"],
        rows,
    )


def write_simulated(page: Page, contenders: Contenders) -> None:
    rng, places, found = np.random.default_rng(SEED), list(Carry)[: Carry.RUNNING], []

    def walk(walker: phone.Walker, speed_mps: float) -> pdr.Recording:
        sensed = phone.simulate_sensor(rng, walker, np.full(steps := int(200 / speed_mps / STEP_S), speed_mps))
        return replace(pdr.recording_of(sensed.t_s, sensed.with_gravity), length_m=steps * STEP_S * speed_mps)

    for _ in range(2 if contenders.quick else 30):
        person = phone.Walker.any(rng, Carry.HAND)
        walkers = [replace(person, carry=carry, habits=int(rng.integers(2**31))) for carry in places]
        model = personalise([walk(each, phone.USUAL_MPS) for each in walkers]).to_bytes()
        walks = [[walk(each, speed_mps) for speed_mps in SIMULATED_MPS] for each in walkers]
        found.append(
            [[pdr.estimate(each, model=model).distance_m / (each.length_m or 1) - 1 for each in row] for row in walks]
        )
    page.heading(
        "Other paces than the one taught (simulated)",
        f"Mean error after a walk of 200 m at {phone.USUAL_MPS} m/s in each position. The simulator has the method's "
        "physics, with exponents that differ by person, so this shows the design's limit and not real accuracy.",
    )
    rows = zip(places, np.abs(found).mean(0), strict=True)
    page.table(
        ["", *(f"{each} m/s" for each in SIMULATED_MPS)],
        ([place.name.lower(), *(percent(each, 1) for each in row)] for place, row in rows),
    )
