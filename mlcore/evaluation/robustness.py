"""Where one model's errors lie, and what must not change its answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlcore.estimator import estimate
from mlcore.evaluation.distances import scored
from mlcore.evaluation.page import Page, percent
from mlcore.labelled import LabelledPath, chords_m, nearest_values
from mlcore.scores import Scored, metres_per_hour, score
from mlcore.simulation import motion
from mlcore.simulation.paths import ordinary_radio, simulated_path
from mlcore.simulation.radio import Radio, observe
from mlcore.statuses import MOVEMENTS, STEP_S

SEED = 1000  # no model is trained from it
RATES_HZ = (10, 2, 1)
CONDITIONS = {
    "Ordinary: 10 cm at 2 Hz": Radio(),
    "Noisy: 30 cm": Radio(jitter_m=0.3, drift_m=0.12),
    "Slow: 0.5 Hz": Radio(hz=0.5),
    "Very slow: 0.2 Hz": Radio(hz=0.2),
    "1 m of jitter": Radio(jitter_m=1, drift_m=0.3),
    "1 m of jitter at 1 Hz, smoothed over 2 s": Radio(hz=1, jitter_m=1.4, drift_m=0.5, jitter_memory_s=2),
}


def _signed(found_m: float, true_m: float) -> str:
    return f"{(found_m / true_m - 1) * 100:+.1f} %"


def _pooled(pairs: Scored) -> str:
    return _signed(sum(found.distance_m for _, found in pairs), sum(path.length_m or 0 for path, _ in pairs))


def _loops() -> list[LabelledPath]:
    t_s, paths = np.arange(0, 60, 0.1), []
    for speed_mps in (0.5, 0.8, 1.1):
        for radius_m in (3 / (2 * np.pi), 1.5):
            xy_m = 9 + radius_m * np.c_[np.cos(t_s * speed_mps / radius_m), np.sin(t_s * speed_mps / radius_m)]
            paths += [LabelledPath("", t_s[::n], xy_m[::n], chords_m(t_s[::n], xy_m[::n])) for n in (1, 5)]
    return paths


def write_clean_feeds(page: Page, model: bytes, moving: Sequence[LabelledPath], tracks: Sequence[LabelledPath]) -> None:
    rng = np.random.default_rng(SEED)
    sets = {"thor": list(tracks), "Loops, 3 m round and 3 m across (simulated)": _loops()}
    for run in moving:
        if run.true_xy_m is not None:
            known = ~np.isnan(run.true_xy_m).any(axis=1)
            t_s, xy_m = run.t_s[known], run.true_xy_m[known]
            sets.setdefault(f"{run.route}, its truth", []).append(LabelledPath("", t_s, xy_m, chords_m(t_s, xy_m)))

    def lightly_noisy(path: LabelledPath) -> LabelledPath:
        noise_m = motion.smooth_noise(rng, len(path.t_s), len(path.t_s) / max(np.ptp(path.t_s), 1)) * 0.02
        return replace(path, xy_m=path.xy_m + np.c_[noise_m.real, noise_m.imag])

    page.heading("Clean and smoothed feeds", "Pooled error. The light noise is 2 cm, smoothed over a second.")
    rows = (
        [name, _pooled(scored(paths, model)), _pooled(scored(list(map(lightly_noisy, paths)), model))]
        for name, paths in sets.items()
    )
    page.table(["", "Clean", "With light noise"], rows)


def write_invariances(page: Page, model: bytes, moving: Sequence[LabelledPath]) -> None:
    def metres(run: LabelledPath, rows: np.ndarray | slice = slice(None), angle: float = 0) -> float:
        turn = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        return estimate(run.t_s[rows], run.xy_m[rows] @ turn, model=model).distance_m

    def cut_m(run: LabelledPath, share: float) -> float:
        at = int(len(run.t_s) * share)
        return abs(metres(run, slice(at + 1)) + metres(run, slice(at, None)) - metres(run))

    totals = [sum(metres(run, np.unique(run.t_s * hz // 1, return_index=True)[1]) for run in moving) for hz in RATES_HZ]
    turned = [abs(metres(run, angle=angle) / metres(run) - 1) for run in moving for angle in (0.4, 0.8, 2.2)]
    cuts_m = [cut_m(run, share) for run in moving for share in (0.3, 0.5, 0.7)]
    page.heading("The same real runs, changed")
    page.table(
        ["", "Effect"],
        [
            [
                f"Thinned to {', '.join(map(str, RATES_HZ))} Hz: largest total over smallest",
                _signed(max(totals), min(totals)),
            ],
            ["Rotated by three angles: the largest change", percent(max(turned))],
            ["Cut in two at three places: the mean change", f"{np.mean(cuts_m):.2f} m"],
            ["Cut in two: the largest change", f"{max(cuts_m):.2f} m"],
        ],
    )


def write_by_status(page: Page, model: bytes, test: Sequence[LabelledPath]) -> None:
    rng = np.random.default_rng(SEED)
    short = [simulated_path(rng, "", ordinary_radio(rng), (3, 10), 600) for _ in range(40)]
    rows = []
    for name, pairs in ("Protocol test split", scored(test, model)), ("Bouts of 3 to 10 s", scored(short, model)):
        totals = np.zeros((3, len(MOVEMENTS) + 1))
        for path, found in pairs:
            assert path.status is not None and path.true_xy_m is not None
            knots_s = path.t_s[0] + np.arange(len(found.status) + 1) * STEP_S
            status = nearest_values(knots_s[:-1], path.t_s, path.status)
            true_m = np.abs(np.diff(np.interp(knots_s, path.t_s, path.true_xy_m @ [1, 1j])))
            totals += [np.bincount(status, each, totals.shape[1]) for each in (found.step_mm / 1000, true_m, None)]
        found_m, true_m, steps = totals[:, 1:]
        overall = score(pairs)
        standing = f"{(found_m[0] - true_m[0]) / (steps[0] * STEP_S) * 3600:+.0f} m/h"
        rows.append(
            [
                name,
                standing,
                *map(_signed, found_m[1:], true_m[1:]),
                percent(overall.mean_error),
                f"{overall.f1_by_fix:.3f}",
            ]
        )
    page.heading(
        "Error by true status", "Both sets are simulated. Standing includes the moments of stopping and setting off."
    )
    page.table(["", *(status.key for status in MOVEMENTS), "Whole walks", "F1 by fix"], rows)


def write_drift(page: Page, model: bytes) -> None:
    rng = np.random.default_rng(SEED)

    def hour_at_rest(drift_m: float, drift_s: float) -> LabelledPath:
        t_s, at_m = observe(rng, motion.stand(3600) + 50 + 20j, Radio(drift_m=drift_m, drift_s=drift_s))
        return LabelledPath("", t_s, np.c_[at_m.real, at_m.imag])

    page.heading(
        "Still tags under slow drift", "Simulated, with 10 cm of jitter: metres an hour, by the drift's memory."
    )
    memories_s = (5, 20, 60)
    page.table(
        ["Drift", *(f"{each} s" for each in memories_s)],
        (
            [
                f"{drift_m * 100:.0f} cm",
                *(
                    f"{metres_per_hour(scored([hour_at_rest(drift_m, each) for _ in range(4)], model)):.0f}"
                    for each in memories_s
                ),
            ]
            for drift_m in (0.1, 0.2, 0.3)
        ),
    )


def write_conditions(page: Page, model: bytes) -> None:
    rng, rows = np.random.default_rng(SEED), []
    for name, radio in CONDITIONS.items():
        pairs = scored([simulated_path(rng, "", radio, (5, 40), 1800) for _ in range(20)], model)
        found, flagged = score(pairs), sum(not each.reliable for _, each in pairs) / len(pairs)
        rows.append([name, _pooled(pairs), *(percent(each, 0) for each in (found.half_width, found.in_range, flagged))])
    page.heading("The error range in hard conditions", "Twenty simulated half-hours of picking each, uncalibrated.")
    page.table(["", "Pooled error", "Half-width", "Truth in range", "Marked unreliable"], rows)
