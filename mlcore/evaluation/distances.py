"""Every method's distances, on the protocol walks and on real runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import plotly.graph_objects as go

from mlcore.estimator import estimate
from mlcore.evaluation.page import Page, percent
from mlcore.evaluation.reference import SCALE_ERRORS
from mlcore.labelled import LabelledPath
from mlcore.methods import METHODS, method_title
from mlcore.scores import Score, Scored, metres_per_hour, score

# The paper's MAE in metres and MAPE, where its text gives them.
PUBLISHED = {"ed": "49.23 m, 23.3 %", "kf": "17.19 m, 8.2 %", "lsf": "14.62 m, 7 %", "fixed": "under 2 %"}
SHIPPED, TRAINED = "as shipped", "trained on the protocol"


def scored(paths: Sequence[LabelledPath], model: bytes) -> Scored:
    return [(path, estimate(path.t_s, path.xy_m, model=model)) for path in paths]


def without_scale_error(runs: Sequence[LabelledPath]) -> list[LabelledPath]:
    return [replace(run, length_m=(run.length_m or 0) * SCALE_ERRORS.get(run.route, 1)) for run in runs]


@dataclass(frozen=True)
class Result:
    protocol: Score
    real: Score
    by_set: dict[str, Score]
    still_m_per_hour: float
    worst_still_m_per_hour: float


def result_of(
    model: bytes, test: Sequence[LabelledPath], moving: Sequence[LabelledPath], still: Sequence[LabelledPath]
) -> Result:
    runs, resting = scored(without_scale_error(moving), model), scored(still, model)
    sets = {
        name: score([pair for pair in runs if pair[0].route == name])
        for name in dict.fromkeys(run.route for run in moving)
    }
    worst = max(metres_per_hour([pair]) for pair in resting)
    return Result(score(scored(test, model)), score(runs), sets, metres_per_hour(resting), worst)


def write_distances(page: Page, results: dict[tuple[str, str], Result]) -> None:
    def figures(found: Score) -> list[str]:
        return [
            f"{found.mean_error_m:.2f} m",
            percent(found.mean_error),
            f"{found.f1_by_bout:.3f}",
            f"{found.f1_by_fix:.3f}",
        ]

    measures = ["MAE", "MAPE", "F1 by bout", "F1 by fix"]
    page.heading(
        "On the protocol's test split",
        "Shipped models have seen only Footwork's own simulator. The filters know no statuses: theirs come from pace.",
    )
    page.table(
        ["", *(f"Shipped: {each}" for each in measures), *(f"Trained: {each}" for each in measures), "Paper"],
        (
            [
                method_title(name),
                *figures(results[name, SHIPPED].protocol),
                *figures(results[name, TRAINED].protocol),
                PUBLISHED.get(name, ""),
            ]
            for name in METHODS
        ),
    )
    _plot(page, {key: found.protocol.mean_error for key, found in results.items()})

    sets = list(next(iter(results.values())).by_set)
    scaled = ", ".join(f"{name} by {factor}" for name, factor in SCALE_ERRORS.items())
    page.heading(
        "On real runs",
        f"No model was trained on any of them. Distances are divided by a set's known scale error ({scaled}).",
    )
    page.table(
        ["", "MAE", "MAPE", *sets, "Still (m/h)", "Worst still (m/h)"],
        (
            [
                f"{method_title(name)}, {kind}",
                f"{found.real.mean_error_m:.2f} m",
                *(percent(each.mean_error) for each in (found.real, *found.by_set.values())),
                f"{found.still_m_per_hour:.1f}",
                f"{found.worst_still_m_per_hour:.1f}",
            ]
            for (name, kind), found in results.items()
        ),
    )
    _plot(page, {key: found.real.mean_error for key, found in results.items()})


def _plot(page: Page, errors: dict[tuple[str, str], float | None]) -> None:
    figure = go.Figure()
    for kind in SHIPPED, TRAINED:
        figure.add_bar(x=list(METHODS), y=[100 * (errors[name, kind] or 0) for name in METHODS], name=kind)
    page.plot(figure, yaxis_title="MAPE (%)")
