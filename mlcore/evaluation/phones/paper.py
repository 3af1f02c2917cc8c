"""The comparison of methods, and the experiments of the paper on transfer learning."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from mlcore.evaluation.page import COLOURS, Page, percent
from mlcore.evaluation.phones.contenders import GAIT, WEINBERG, Contenders
from mlcore.evaluation.phones.trials import (
    MIN_TESTED_M,
    MINUTES,
    SOURCES,
    Trial,
    mean_error,
    random_trials,
    trials_by_pace,
)
from mlcore.pdr.published import CLASSES, AlexNet, class_of, classify, predicted_speeds, speeds_of
from mlcore.statuses import STEP_S
from mlcore.training.phones import transfer

DRAWS = 5
SWEPT_MINUTES = (1, 2, 5, 10, MINUTES)
SWEPT_CLASSES = (5, 7, 9, 11, 13, 15, CLASSES)
SWEEP_EPOCHS = 8
IN_THE_PAPER = {
    5: (95.09, 4.81),
    7: (93.84, 4.2),
    9: (92.42, 4.01),
    11: (91.92, 3.77),
    13: (91.21, 3.69),
    15: (90.89, 3.59),
}


def _cases(contenders: Contenders, draws: int) -> dict[str, list[Trial]]:
    samples = contenders.samples
    cases = {f"{source}, {MINUTES} minutes": list(random_trials(samples, source, draws)) for source in SOURCES}
    return cases | {
        "tyrex, slower half to faster": list(trials_by_pace(samples, teach_slow=True)),
        "tyrex, faster half to slower": list(trials_by_pace(samples, teach_slow=False)),
    }


def write_methods(page: Page, contenders: Contenders) -> None:
    page.heading(
        "Every method",
        f"Mean error on a person's other recordings: of {MIN_TESTED_M} m or more after {MINUTES} minutes, and all "
        f"between the halves. The first six methods have {DRAWS} random draws of each person's {MINUTES} minutes, and "
        "the networks the first of those. The paper has 6.0 % for its method, 5.9 % for the CNN-RNN after 90 minutes "
        "and 19.3 % for Weinberg's formula, on its own data.",
    )
    rows = []
    for methods, draws in (contenders.quick_to_fit(), DRAWS), (contenders.published(), 1):
        cases = _cases(contenders, draws)
        rows += [
            [name, *(percent(mean_error(method, each), 1) for each in cases.values())]
            for name, method in methods.items()
        ]
    page.table(["", *cases], rows)


def write_minutes(page: Page, contenders: Contenders) -> None:
    page.heading("Error against minutes of personal data", "A tyrex recording is two minutes, in one position.")
    fitted = contenders.quick_to_fit()
    methods = {
        GAIT: (fitted[GAIT], DRAWS),
        WEINBERG: (fitted[WEINBERG], DRAWS),
        "Published": (contenders.network("augmented"), 1),
    }
    figure, rows = make_subplots(1, len(SOURCES), subplot_titles=SOURCES, shared_yaxes=True), []
    minutes = SWEPT_MINUTES[-1:] if contenders.quick else SWEPT_MINUTES
    for column, source in enumerate(SOURCES, 1):
        for (name, (method, draws)), colour in zip(methods.items(), COLOURS, strict=False):
            found = [mean_error(method, random_trials(contenders.samples, source, draws, each)) for each in minutes]
            line = go.Scatter(
                x=minutes, y=np.multiply(found, 100), name=name, line_color=colour, showlegend=column == 1
            )
            figure.add_trace(line, 1, column)
            rows.append([f"{source}: {name}", *(percent(each, 1) for each in found)])
    page.plot(figure.update_xaxes(title="Minutes"), yaxis={"title": "Mean error (%)", "rangemode": "tozero"})
    page.table(["", *(f"{each} min" for each in minutes)], rows)


def write_classes(page: Page, contenders: Contenders) -> None:
    page.heading(
        "Class accuracy of the published method",
        f"{CLASSES} classes, a fifth of a metre a second wide. The paper has 93 % pretrained and 83 % transferred; "
        "on unusual speeds, 25 % without augmentation and 81 % with it. In the plots, each row is a true speed.",
    )
    kinds, cases = ("pretrained", "transferred", "augmented"), _cases(contenders, 1)
    matrices = {(kind, case): _confusion(contenders, kind, trials) for kind in kinds for case, trials in cases.items()}
    page.table(
        ["", *cases],
        (
            [
                kind.capitalize(),
                *(percent(matrices[kind, case].trace() / matrices[kind, case].sum(), 1) for case in cases),
            ]
            for kind in kinds
        ),
    )
    figure = make_subplots(1, len(kinds), subplot_titles=[kind.capitalize() for kind in kinds], shared_yaxes=True)
    for column, kind in enumerate(kinds, 1):
        matrix = sum(matrices[kind, case] for case in list(cases)[: len(SOURCES)])
        shares = np.round(100 * matrix / np.maximum(np.sum(matrix, 1, keepdims=True), 1))
        speeds = speeds_of(CLASSES)
        figure.add_trace(go.Heatmap(z=shares, x=speeds, y=speeds, coloraxis="coloraxis"), 1, column)
    scale = {"colorscale": "Blues", "colorbar": {"title": "%"}}
    page.plot(figure.update_xaxes(title="Told (m/s)"), 380, yaxis={"title": "True (m/s)"}, coloraxis=scale)


def _confusion(contenders: Contenders, kind: str, trials: list[Trial]) -> np.ndarray:
    matrix = np.zeros((CLASSES, CLASSES))
    for trial in trials:
        windows = transfer.labelled_windows([each.recording for each in trial.test])
        predicted = classify(contenders.network_for(kind, trial), windows.values)[0]
        np.add.at(matrix, (class_of(windows.speed_mps, CLASSES), predicted), 1)
    return matrix


def write_sweep(page: Page, contenders: Contenders) -> None:
    page.heading(
        "The number of classes",
        f"Pretrained for {SWEEP_EPOCHS} epochs on two thirds of the people, and tested on the others' labelled walks. "
        f"The distance error is for walks of {MIN_TESTED_M} m or more, scaled to 60 m.",
    )
    train = transfer.labelled_windows([each.recording for each, fold in contenders.folds.items() if fold])
    walks = [each for each, fold in contenders.folds.items() if not fold and each.true_m > 0]
    test, rows = transfer.labelled_windows([each.recording for each in walks]), []
    for classes in SWEPT_CLASSES[-1:] if contenders.quick else SWEPT_CLASSES:
        network = transfer.from_scratch(AlexNet, train, classes=classes, epochs=min(SWEEP_EPOCHS, contenders.epochs))
        correct = classify(network, test.values)[0] == class_of(test.speed_mps, classes)
        long = (each for each in walks if each.true_m >= MIN_TESTED_M)
        off = np.mean(
            [abs(predicted_speeds(network, each.recording).sum() * STEP_S / each.true_m - 1) for each in long]
        )
        theirs = (f"{value} {unit}" for value, unit in zip(IN_THE_PAPER.get(classes, ()), ("%", "m"), strict=False))
        rows.append([classes, percent(correct.mean(), 1), f"{off * 60:.2f} m", *theirs])
    page.table(["Classes", "Accuracy", "Distance error", "Accuracy in the paper", "Error in the paper"], rows)
