"""Shifts that a phone sends while it records."""

import random
import struct
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from pytest import approx

from analytics.privacy.one_worker import erase
from mlcore import pdr
from tests.phones import LONGITUDE, START_S, moving, steady, stop_and_go
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.phones.models import Recording
from warehouse.pushes.merging import MERGE_EVERY, request_merges
from warehouse.pushes.models import PushedBatch, PushToken
from warehouse.runs.models import Run
from warehouse.workforce.corrections import cancel

WALK = moving(stop_and_go(120))
WHOLE_M = pdr.estimate(WALK.recording).distance_m
PHONE = Client(enforce_csrf_checks=True)


@pytest.fixture
def ann(depot):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,,Ann,", "B,2026-03-02 08:00,2026-03-02 08:02,,Bo,")
    return depot.site.workers.get(code="A")


@pytest.fixture
def address(ann):
    return f"/push/{PushToken.issue(ann)}/"


def send(address, batches):
    answers = [PHONE.post(address, each, "application/json") for each in batches]
    return {(each.status_code, each.text) for each in answers}


def row_of(depot, worker="A"):
    return next(row for row in depot.report() if row["worker"] == worker)


def test_pushed_shift_has_the_figures_of_its_export_however_the_batches_come(depot, address):
    batches = list(WALK.pushes()) * 2
    random.Random(0).shuffle(batches)
    assert send(address, batches) == {(200, "OK")}
    row = row_of(depot)
    assert (row["distance_m"], row["coverage"], row["source"]) == (approx(WHOLE_M, rel=0.002), 1, "phone")
    assert row_of(depot, "B")["distance_m"] is None and not PushedBatch.objects.exists()


def test_late_batches_fill_their_gap_in_the_same_recording(depot, address):
    batches = list(WALK.pushes(batch=37))
    send(address, batches[:40] + batches[80:120])
    assert row_of(depot)["coverage"] == approx(0.49, abs=0.02)
    send(address, batches[30:])
    assert row_of(depot)["distance_m"] == approx(WHOLE_M, rel=0.005) and row_of(depot)["coverage"] == 1
    recording = Recording.objects.get()
    assert recording.walking_s == approx((WALK.speed_mps > 0).sum() / 2, rel=0.1)
    send(address, batches)
    assert depot.analyse().summary == "Everything was up to date"


def test_neither_a_place_nor_time_outside_the_shifts_is_stored(depot, address):
    (status, text), ok = sorted(send(address, WALK.pushes(START_S - 60.5)), reverse=True)
    assert (status, ok) == (499, (200, "OK")) and "no shift" in text
    stored = b"".join(PushedBatch.objects.values_list("data", flat=True))
    assert struct.pack("<d", LONGITUDE) not in stored and len(stored) == approx(59.5 * 100 * 15, rel=0.01)
    depot.analyse()
    assert Recording.objects.get().start.timestamp() == START_S and depot.site.shifts.count() == 2


def test_samples_of_a_shift_that_is_cancelled_meanwhile_are_dropped(depot, ann, address):
    send(address, steady(20).pushes())
    cancel(ann.shifts.get())
    depot.analyse()
    assert not Recording.objects.exists() and not PushedBatch.objects.exists()


def test_second_phone_at_the_same_time_counts_once(depot, address):
    send(address, [*WALK.pushes(batch=500), *WALK.pushes(START_S + 0.01, batch=500, session="two")])
    assert row_of(depot)["distance_m"] == approx(WHOLE_M, rel=0.01)


def test_running_shift_is_measured_up_to_what_is_merged(depot):
    start = timezone.now().replace(microsecond=0) - timedelta(seconds=125)
    depot.roster(f"A,{start.isoformat()},{(start + timedelta(hours=8)).isoformat()},,Ann,")
    address, batches = f"/push/{PushToken.issue(depot.site.workers.get())}/", list(WALK.pushes(start.timestamp()))
    send(address, batches[:60])
    first_m = row_of(depot)["distance_m"]
    send(address, batches[60:])
    assert 0 < row_of(depot)["distance_m"] == first_m and PushedBatch.objects.count() == 60
    request_merges(timezone.now())
    assert not depot.site.runs.filter(state=Run.State.QUEUED).exists()
    request_merges(timezone.now() + MERGE_EVERY)
    assert depot.site.runs.filter(state=Run.State.QUEUED).exists()
    depot.site.uploads.filter(live=True).update(imported_at=timezone.now() - MERGE_EVERY)
    assert row_of(depot)["distance_m"] == approx(WHOLE_M, rel=0.01)


@pytest.mark.parametrize(
    "body, status, words",
    [
        ({"payload": [{"name": "test", "time": 1}]}, 200, "OK"),
        ({"payload": [None, 3, {"name": []}, {"name": "gravity", "time": 1e400, "values": {}}]}, 200, "OK"),
        ([], 499, "not what Sensor Logger"),
        (b"\xff[[", 499, "not what Sensor Logger"),
        (next(WALK.pushes(gravity=False)), 499, "Switch on Gravity"),
        ({"payload": next(WALK.pushes(batch=500))["payload"][::25]}, 499, "too few samples"),
    ],
)
def test_odd_batch_is_answered_in_words_and_stops_nothing(depot, address, body, status, words):
    [(answered, text)] = send(address, [body])
    assert answered == status and words in text
    send(address, WALK.pushes(batch=500, session="next"))
    assert row_of(depot)["distance_m"] == approx(WHOLE_M, rel=0.03)


def test_code_is_shown_once_can_do_nothing_else_and_can_be_revoked(depot, ann, client):
    add_member(depot.site, "ann", "worker", ann)
    client.force_login(User.objects.get(username="ann"))
    page = f"/sites/north/workers/{ann.pk}/phone/"
    old, new = (client.post(f"{page}connect/", follow=True).context["connection"].address for _ in range(2))
    assert new and not client.get(page).context["connection"].address
    assert (PHONE.get(old).status_code, send(old, [next(WALK.pushes())]).pop()[0]) == (404, 499)
    assert "HTTP Push" in (steps := PHONE.get(new).text) and "Ann" not in steps
    bearer = {"Authorization": f"Bearer {new.split('/')[-2]}"}
    assert PHONE.get("/api/v1/sites/north/shifts/", headers=bearer).status_code == 401
    assert send(new, [next(WALK.pushes())]) == {(200, "OK")}
    client.post(f"{page}disconnect/")
    assert "no longer works" in send(new, [next(WALK.pushes())]).pop()[1]


def test_deleting_one_pushed_shift_leaves_the_others_and_erasing_leaves_nothing(depot, ann, address, admin):
    depot.roster("A,2026-03-03 08:00,2026-03-03 08:02,,Ann,")
    send(address, [*WALK.pushes(batch=500), *steady(30).pushes(START_S + 86_400, batch=500)])
    depot.analyse()
    admin.delete(f"/api/v1/sites/north/recordings/{ann.recordings.earliest('start').pk}/")
    assert [bool(row["distance_m"]) for row in depot.report() if row["worker"] == "A"].count(True) == 1
    send(address, [next(WALK.pushes())])
    erase(ann, finish_imports=False)
    assert not any(table.objects.exists() for table in (Recording, PushedBatch, PushToken))
