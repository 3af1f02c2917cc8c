import numpy as np
import polars as pl
import pytest

from mlcore import METHODS, Status
from mlcore.evaluation import report
from mlcore.methods import method_title
from mlcore.simulation.paths import simulated_path
from mlcore.simulation.radio import Radio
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

    html = report.Evaluation(tmp_path, quick=True).html(lambda share: None)
    assert all(f"<td>{method_title(name)}, as shipped</td>" in html for name in METHODS)
    assert "Table 1" in html and "<td>97.79 %</td>" in html and html.count("plotly-graph-div") == 7
    assert "nan %" not in html
