import json

import numpy as np
import pytest
import safetensors.numpy
from django.core.files.base import ContentFile
from pytest import approx

from analytics.reporting.workload import by_group
from analytics.trained.models import Choice
from analytics.undoing.uploads import undo
from mlcore.model_file import Model, read_model, shipped_model
from tests.depot import ignore, measured_walks
from warehouse.labels.models import in_force
from warehouse.runs.execution import run_to_completion

API = "/api/v1/sites/north"
SHIPPED = shipped_model().read_bytes()


def send(client, method, address, **body):
    return getattr(client, method)(f"{API}/{address}", body, content_type="application/json")


def train(depot, admin):
    run = depot.site.runs.get(pk=send(admin, "post", "models/train/").json()["id"])
    assert run_to_completion(run, ignore).errors == []
    return depot.site.artifacts.first()


def test_train_activate_reanalyse_and_roll_back(depot, admin):
    depot.traces(depot.walk("A", "2026-03-02 08:00"), depot.walk("A", "2026-03-03 08:00"))
    before = depot.figures()
    assert "at least 3 walks" in send(admin, "post", "models/train/").json()["errors"][0]["detail"]
    depot.add("labelled-paths", measured_walks(5, scale=1.2))
    model = train(depot, admin)
    assert [row["mean_error"] for row in model.scores[:2]] == approx([0, 0.2], abs=0.02)
    assert "Kalman smoother" in admin.get(f"/sites/north/models/{model.pk}/").text
    assert admin.get(f"{API}/models/active/").json() == {"model": "adaptive"}

    send(admin, "put", "models/active/", model=model.version)
    assert depot.figures() == before
    depot.traces(depot.walk("A", "2026-03-04 08:00"))
    assert [round(row["distance_m"], -1) for row in depot.report()] == [120, 120, 100]
    assert send(admin, "post", "models/reanalyse/", **{"from": "2026-03-03"}).json() == {"shifts": 1}
    assert [row["model"] == model.version for row in depot.report()] == [False, True, True]

    assert send(admin, "post", "models/roll-back/").json() == {"model": "adaptive"}
    assert send(admin, "post", "models/roll-back/").status_code == 400
    assert send(admin, "post", "models/reanalyse/", since="2026-03-03").status_code == 400
    assert send(admin, "post", "models/reanalyse/").json() == {"shifts": 2}
    assert depot.figures()[:2] == before


def test_worse_model_is_marked_and_not_activated(depot, admin):
    depot.add("labelled-paths", measured_walks(4))
    first = train(depot, admin)
    first.scores[0]["mean_error"] = first.scores[1]["mean_error"] + 0.01
    first.save()
    assert "Worse than before" in admin.get("/sites/north/models/").text
    assert Choice.current(depot.site).artifact is None


def test_site_can_choose_the_published_method(depot, admin):
    admin.post("/sites/north/models/activate/", {"model": "fixed"})
    depot.traces(depot.walk("A", "2026-03-02 08:00"))
    (row,) = depot.report()
    assert row["model"].startswith("fixed-") and row["distance_m"] == approx(120, rel=0.06)


def test_model_is_downloaded_as_it_was_added(depot, admin):
    added = admin.post(f"{API}/models/", {"file": ContentFile(SHIPPED, "m.safetensors")}).json()
    assert admin.get(f"{API}/models/{added['id']}/file/").content == SHIPPED
    assert (added["origin"], added["checksum"]) == ("uploaded", read_model(SHIPPED).checksum)


def altered(**weights):
    return Model("adaptive", read_model(SHIPPED).weights | weights, {}).to_bytes()


REFUSED = {
    "not a whole Footwork model": SHIPPED[:5000],
    "do not match their checksum": SHIPPED[:-4] + b"1234",
    "not a whole": safetensors.numpy.save({"weight": np.zeros(3)}),
    "for comparison only": shipped_model("kf").read_bytes(),
    "not those of the method": altered(filters=np.zeros(3, np.float32)),
    "not numbers": altered(filters=np.full((15, 33), np.nan, np.float32)),
    "calibration is impossible": altered(calibration=np.array([50.0, 0, 1])),
    "needs a newer Footwork": SHIPPED.replace(b'format\\": 1', b'format\\": 9'),
}


@pytest.mark.parametrize("message", REFUSED)
def test_damaged_or_foreign_model_is_refused(depot, admin, message):
    response = admin.post(f"{API}/models/", {"file": ContentFile(REFUSED[message], "m.safetensors")})
    assert message in response.json()["errors"][0]["detail"]
    assert not depot.site.artifacts.exists()


def test_later_labels_replace_earlier_ones_until_undone(depot):
    def lengths():
        return [path.length_m for path in in_force(depot.site.labelled_paths.all())]

    depot.add("labelled-paths", "t,x,y,length\n0,1,1,25\n1,2,1,")
    correction = depot.add("labelled-paths", "t,x,y,length\n0,1,1,52\n1,2,1,")
    assert (lengths(), correction.new) == ([52], 0)
    undo(correction)
    assert lengths() == [25]


def test_path_is_cut_from_a_stored_trace_and_outlives_it(depot, admin):
    trace = depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    stretch = {"tag": "T1", "start": "2026-03-02T08:00:30", "end": "2026-03-02T08:01:00"}
    assert "Type the walk's length" in send(admin, "post", "labelled-paths/", **stretch).json()["errors"][0]["detail"]
    send(admin, "post", "labelled-paths/", **stretch | {"start": "2026-03-02T08:00:20"}, length_m=41)
    marks = [{"start_s": 10, "end_s": 20, "status": "long_range"}]
    made = send(admin, "post", "labelled-paths/", **stretch, corners=[[0, 0], [3, 4], [3, 29]], marks=marks).json()
    undo(trace)
    path = depot.site.labelled_paths.get().read()
    assert (made["length_m"], len(path.t_s), path.status.tolist()) == (30, 60, [0] * 20 + [4] * 20 + [0] * 20)
    assert admin.get(f"/sites/north/labelled-paths/{made['id']}/").status_code == 200


@pytest.mark.parametrize(
    ("query", "form", "message"),
    [
        ("start=2026-03-02T09:00", {"length_m": 5}, "was not heard"),
        ("start=2026-03-02T08:00&end=2026-03-02T11:00", {"length_m": 5}, "within the hour"),
        ("", {"marks": json.dumps([{"status": "idle"}])}, "could not be read: marks"),
        ("", {"corners": "[[0, 0], [1e308, 1]]"}, "Nobody walks that far"),
    ],
)
def test_labelling_page_explains_what_is_wrong(depot, admin, query, form, message):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    assert message in admin.post(f"/sites/north/labelled-paths/new/?tag=T1&{query}", form).text


def test_shared_errors_do_not_average_away(depot):
    depot.traces(*(depot.walk("A", f"2026-03-{day:02} 08:00", seed=day) for day in range(1, 21)))

    def relative_width(row):
        return (row["distance_high_m"] - row["distance_low_m"]) / row["distance_m"]

    one = relative_width(depot.report()[0])
    assert 0.9 * one < relative_width(by_group(depot.site, depot.site.shifts.all(), "day").total()) < one
