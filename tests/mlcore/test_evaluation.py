import re
from itertools import product

import numpy as np
import polars as pl
import pytest

from mlcore import METHODS, Status
from mlcore.evaluation import report
from mlcore.evaluation.classifiers import PUBLISHED
from mlcore.methods import method_title
from mlcore.simulation.paths import simulated_path
from mlcore.simulation.radio import Radio
from mlcore.training.phones.public import SETS
from tests.phones import steady
from tests.walks import still

pytestmark = pytest.mark.slow


def table(path):
    (x, y), (true_x, true_y) = path.xy_m.T, path.true_xy_m.T
    status = [Status(code).key for code in path.status]
    return pl.DataFrame({"t": path.t_s, "x": x, "y": y, "true_x": true_x, "true_y": true_y, "status": status})


def test_report_is_made_from_a_folder_of_reference_data(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    paths = [simulated_path(rng, "", Radio(), (55, 70), 400) for _ in range(9)]
    for folder in "protocol", "traces/thor":
        (tmp_path / folder).mkdir(parents=True)
    pl.concat(
        table(path).with_columns(walk=pl.lit(f"w{n}"), path=n, split=pl.lit("train" if n < 6 else "test"))
        for n, path in enumerate(paths[:8])
    ).write_parquet(tmp_path / "protocol/walks.parquet")
    table(paths[8]).write_csv(tmp_path / "traces/moving.csv")
    table(paths[8]).select("t", track=1, x="true_x", y="true_y").write_csv(tmp_path / "traces/thor/clean.csv")
    t_s, xy_m = still(60)
    pl.DataFrame({"t": t_s, "x": xy_m[:, 0], "y": xy_m[:, 1]}).write_csv(tmp_path / "traces/still.csv")
    index = f"set,file,kind,true_distance_m\nhall,moving.csv,moving,{paths[8].length_m}\nhall,still.csv,still,0"
    (tmp_path / "traces/index.csv").write_text(index)
    monkeypatch.setattr(report, "QUICK_EVERY", 1)

    html = report.evaluation(tmp_path, ["tags"], lambda share: None, quick=True)
    assert all(f"<td>{method_title(name)}, as shipped</td>" in html for name in METHODS)
    table_1 = html.partition("Table 1: ")[2].partition("Table 2: ")[0]
    rows = [re.findall(r"<td>([\d.]+) %</td>", row) for row in table_1.split("<tr>")]
    measured_f1 = [float(row[2]) for row in rows if row]  # the paper's figures follow ours
    assert len(measured_f1) == len(PUBLISHED) and max(measured_f1) > 50, measured_f1
    assert html.count("plotly-graph-div") == 7
    assert "nan %" not in html


def test_phone_report_is_made_from_a_folder_of_recordings(tmp_path):
    (tmp_path / "phone").mkdir()
    for source in SETS:
        tables = []
        for person, number in product("abc", range(17 if source == "ilc20" else 2)):
            speed_mps = 0.0 if source == "wisdm" else 1.1 + number / 50
            seconds = {"ilc20": 60, "tyrex": 460}.get(source, 52)
            walk = steady(seconds, speed_mps, seed=len(tables))
            about = {"recording": f"{person}{number}", "person": person, "placement": "torso", "hz": 50}
            about |= {"activity": "walking" if speed_mps else "eating", "speed_mps": speed_mps}
            tables.append(
                walk.axes(walk.felt.with_gravity, ["ax", "ay", "az"]).with_columns(
                    **{k: pl.lit(v) for k, v in about.items()}
                )
            )
        pl.concat(tables).write_parquet(tmp_path / "phone" / f"{source}.parquet")

    html = report.evaluation(tmp_path, ["phones"], lambda share: None, quick=True)
    assert "<td>Multiscale CNN-RNN, from scratch</td>" in html and "<td>wisdm: eating</td>" in html
    assert html.count("plotly-graph-div") == 2 and "nan %" not in html
