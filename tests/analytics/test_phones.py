import io
import json

import numpy as np
import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.test import Client

from analytics.phones.personalising import request_personalising, taught_s
from analytics.trained.models import Choice
from analytics.undoing.uploads import undo
from analytics.workload.reanalysis import reanalyse
from mlcore import pdr
from tests.depot import ignore
from tests.phones import LONGITUDE, SMALL, START_S, moving, steady, stop_and_go
from tests.walks import jittered
from warehouse.accounts.models import User
from warehouse.files.models import Chunk
from warehouse.members.roles import add_member
from warehouse.phones import stored
from warehouse.phones.models import Recording
from warehouse.runs.execution import run_to_completion
from warehouse.uploads.receiving import import_to_completion
from warehouse.uploads.receiving_recordings import receive_recording
from warehouse.workforce.corrections import cancel, withdraw

API = "/api/v1/sites/north"
SPEEDS = stop_and_go(600)
SHIFT = moving(SPEEDS, SMALL)


@pytest.fixture
def ann(depot):
    return depot.site.workers.create(code="A", name="Ann")


def record(worker, data, **options):
    return import_to_completion(receive_recording(worker, ContentFile(data, "walk.csv"), options), ignore)


def teach(worker, seeds=(0, 1)):
    for seed in seeds:
        walk = steady(walker=SMALL, seed=seed)
        assert record(worker, walk.plain(), length_m=walk.length_m).state == "imported"
    return run_to_completion(request_personalising(worker, "Test"), ignore)


def tag_fixes(depot, seconds=600):
    x_m = np.r_[0, np.cumsum(SPEEDS) / 2][: seconds * 2 + 1]
    return depot.fixes("T1", "2026-03-02 08:00", (np.arange(len(x_m)) / 2, jittered(np.c_[x_m, 0 * x_m + 9], 0.1, 0)))


def login(worker):
    add_member(worker.site, worker.code, "worker", worker)
    client = Client()
    client.force_login(User.objects.get(username=worker.code))
    return client


def test_recording_of_a_shift_makes_the_shift_and_claims_only_what_a_phone_tells(depot, ann):
    upload = record(ann, SHIFT.plain(START_S), purpose="shift")
    (row,) = depot.report()
    assert (row["source"], row["coverage"], row["state"], row["noise_m"]) == ("phone", 1, "complete", None)
    assert {key for key, seconds in row["status_seconds"].items() if seconds} == {"on_foot", "in_place"}
    assert row["distance_m"] == row["by_phone_m"] == pytest.approx(pdr.estimate(SHIFT.recording).distance_m, abs=0.5)
    assert row["distance_low_m"] < SHIFT.length_m < row["distance_high_m"] and row["model"].startswith("pdr-gait-")
    undo(upload)
    assert depot.report() == [] and not Recording.objects.exists()


def test_walk_on_a_free_day_makes_no_shift(depot, ann):
    assert record(ann, steady().sensor_logger()).recording.label == "gps"
    assert depot.report() == []


def test_phone_with_a_wrong_clock_fills_only_what_the_tag_missed(depot, ann):
    teach(ann)
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:10,T1")
    depot.traces(tag_fixes(depot, 300))
    for _ in range(2):
        record(ann, SHIFT.plain(START_S + 70))
    record(ann, moving(SPEEDS, SMALL, seed=1).plain(START_S + 70))  # a second phone
    (row,) = depot.report()
    assert (row["source"], sum(row["status_seconds"].values())) == ("tag+phone", 600) and row["coverage"] > 0.99
    assert row["distance_m"] == pytest.approx(SHIFT.length_m, rel=0.04)
    assert row["by_phone_m"] == pytest.approx(SPEEDS[600:].sum() / 2, rel=0.06)


def test_tag_teaches_a_recording_whichever_comes_first(depot, ann):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:10,T1")
    record(ann, SHIFT.plain(START_S - 200), purpose="walk")
    assert depot.analyse().errors == [] and taught_s(ann) == 0
    depot.traces(tag_fixes(depot))
    assert depot.report()[0]["source"] == "tag" and taught_s(ann) > 200
    assert run_to_completion(request_personalising(ann, "Test"), ignore).errors == []
    other = steady(walker=SMALL, seed=5)
    found = pdr.estimate(other.recording, model=Choice.current(depot.site, ann).model().read())
    assert found.distance_m == pytest.approx(other.length_m, rel=0.04)


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (lambda: steady().sensor_logger(gps=False), {}, "no usable GPS"),
        (lambda: moving(np.zeros(200)).sensor_logger(), {}, "hardly any walking"),
        (lambda: steady().plain(), {"purpose": "shift"}, "when it started"),
    ],
)
def test_recording_that_cannot_serve_is_refused_and_not_kept(ann, data, options, reason):
    upload = record(ann, data(), **options)
    assert upload.state == "failed" and reason in upload.run.errors[0]
    assert not Chunk.objects.exists() and not Recording.objects.exists()


def test_coordinates_are_never_stored_not_even_while_the_import_waits(ann):
    upload = receive_recording(ann, ContentFile(steady().sensorlog(), "walk.csv"), {})
    waiting = bytes(Chunk.objects.get().data)
    assert set(np.load(io.BytesIO(waiting))) == {"changes", "heard", "rate_hz", "speed_mps"}
    assert str(LONGITUDE) not in json.dumps([upload.options, upload.notes, upload.mapping])
    assert bytes(import_to_completion(upload, ignore).recording.data) == waiting and not Chunk.objects.exists()


def test_stored_form_is_exact():
    recording = pdr.recording_of(np.arange(500) / 50, np.random.default_rng(0).choice([-300, 300], (500, 3)))
    assert np.array_equal(stored.decode(stored.encode(recording)).acceleration_mps2, recording.acceleration_mps2)


def test_personal_model_serves_new_shifts_and_past_ones_only_on_request(depot, ann):
    record(ann, SHIFT.plain(START_S), purpose="shift")
    (before,) = depot.report()
    assert "now in use" in teach(ann).summary
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:11")
    assert depot.report()[0]["distance_m"] == before["distance_m"]
    withdraw(cancel(depot.site.shifts.get()))
    assert depot.report()[0]["distance_m"] == before["distance_m"]
    assert reanalyse(depot.site, depot.site.shifts.all()) == 1
    (after,) = depot.report()
    assert after["model"] == ann.artifacts.get().version and reanalyse(depot.site, depot.site.shifts.all()) == 0
    assert abs(after["distance_m"] - SHIFT.length_m) < abs(before["distance_m"] - SHIFT.length_m) / 2


def test_model_that_is_no_better_is_never_activated(depot, ann):
    for seed, scale in (0, 0.8), (1, 1.2):  # walks that contradict each other
        walk = steady(seed=seed)
        record(ann, walk.plain(), length_m=pdr.estimate(walk.recording).distance_m * scale)
    assert "not in use" in run_to_completion(request_personalising(ann, "Test"), ignore).summary
    refusal = login(ann).put(
        f"{API}/personal-models/active/", {"model": ann.artifacts.get().version}, "application/json"
    )
    assert "no better" in refusal.text and Choice.current(depot.site, ann).artifact is None


def test_too_little_walking_says_what_to_add(ann):
    with pytest.raises(ValidationError, match="at least 2 minutes"):
        teach(ann, seeds=[0])


def test_worker_manages_their_own_models_over_rest(depot, ann):
    client = login(ann)
    teach(ann), teach(ann, seeds=[2])
    newer, older = client.get(f"{API}/personal-models/").json()["results"]
    assert newer["minutes"] > older["minutes"] > 2 and newer["held_out_error"] < newer["base_error"]
    assert client.post(f"{API}/personal-models/roll-back/").json()["model"] == older["version"]
    file = client.get(f"{API}/personal-models/{older['id']}/file/").content
    assert pdr.estimate(SHIFT.recording, model=file).model == older["version"]
    body = {"kind": "recordings", "purpose": "shift", "file": ContentFile(SHIFT.plain(START_S), "shift.csv")}
    assert client.post(f"{API}/uploads/", body).status_code == 202
    (before,) = depot.report()
    assert client.delete(f"{API}/personal-models/{older['id']}/").status_code == 204
    assert client.get(f"{API}/personal-models/active/").json()["model"] == "pdr-gait"
    assert depot.report() == [before] and before["model"] == older["version"]


def test_worker_cannot_act_for_another_or_upload_anything_else(depot, ann):
    client = login(depot.site.workers.create(code="B"))
    for address, body in {
        "uploads/": {"kind": "recordings", "file": ContentFile(steady(20).plain(), "a.csv")},
        "personal-models/train/": {},
        "personal-models/roll-back/": {},
    }.items():
        assert (
            "no worker with the id “A”"
            in client.post(f"{API}/{address}", body | {"worker": "A"}).json()["errors"][0]["detail"]
        )
    assert client.post(f"{API}/uploads/", {"kind": "roster", "file": ContentFile(b"x", "a.csv")}).status_code == 403


def test_pages_take_a_worker_from_upload_to_a_model_in_use(depot, ann):
    client, page = login(ann), f"/sites/north/workers/{ann.pk}/phone/"
    files = [ContentFile(steady(walker=SMALL, seed=seed).sensor_logger(), f"{seed}.zip") for seed in range(2)]
    assert "no column for" in client.post(page, {"file": [*files, ContentFile(b"a,b", "c.csv")]}, follow=True).text
    depot.analyse()
    assert "of the 15 minutes" in client.get(page).text
    client.post(f"{page}personalise/")
    run_to_completion(ann.runs.first(), ignore)
    assert client.get(page).context["current"].artifact == ann.artifacts.get()
    assert client.get("/sites/north/").url == f"/sites/north/workers/{ann.pk}/"


def test_undoing_a_repeat_spares_the_recording_and_deleting_it_does_not(ann, admin):
    walk = steady(15).with_speeds()
    record(ann, walk)
    undo(record(ann, walk))
    record(ann, walk)
    admin.delete(f"{API}/recordings/{ann.recordings.get().pk}/")
    assert not ann.recordings.exists()


def test_recording_that_runs_on_after_the_shift_is_overtime(depot, ann, admin):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,,,")
    record(ann, steady(900).plain(), purpose="shift", start="2026-03-02T08:00")
    (short,), listed = depot.report(), admin.get(f"{API}/uncounted/?to=2026-03-02").json()
    admin.post(f"{API}/uncounted/accept/", listed, "application/json")
    assert listed[0]["tag"] is None and depot.report()[0]["distance_m"] > 7 * short["distance_m"]
