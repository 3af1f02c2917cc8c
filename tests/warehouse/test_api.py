import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from tests.depot import as_csv

API = "/api/v1/sites/north"


def send(client, method, address, **body):
    return getattr(client, method)(f"{API}/{address}", body, content_type="application/json")


def test_upload_retry_and_undo(depot, admin):
    text = "time,x,y\n" + "\n".join(f"03/04/2026 08:00:{second:02},{second + 1},5" for second in range(60))
    accepted = admin.post(f"{API}/uploads/", {"kind": "traces", "file": ContentFile(text, "007.csv"), "unit": "m"})
    assert (accepted.status_code, accepted.json()["state"]) == (202, "waiting")
    address = f"uploads/{accepted.json()['id']}/"
    depot.analyse()
    assert "day first or month first" in admin.get(f"{API}/{address}").json()["errors"][0]

    assert send(admin, "post", f"{address}retry/", date_order="dmy").status_code == 202
    assert [(row["worker"], str(row["date"])) for row in depot.report()] == [("007", "2026-04-03")]
    done = admin.get(f"{API}/{address}").json()
    assert (done["state"], done["new"], done["options"]) == ("imported", 60, {"unit": "m", "date_order": "dmy"})

    assert send(admin, "post", f"{address}undo/").json()["state"] == "undone"
    assert depot.report() == []


def test_records_are_made_changed_and_removed(depot, admin):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    assert send(admin, "post", "teams/", name="Picking").status_code == 201
    worker = send(admin, "post", "workers/", code="A", team="Picking").json()
    assignment = send(admin, "post", "assignments/", worker="A", tag="T1", start="2026-03-02T08:01:00").json()
    assert (assignment["start"], assignment["end"]) == ("2026-03-02T08:01:00+01:00", None)
    pattern = send(admin, "post", "shift-patterns/", name="Short", starts_at="08:00", ends_at="08:02").json()
    send(admin, "patch", f"workers/{worker['id']}/", name="Ann")
    (row,) = depot.report()
    assert (row["worker_name"], row["team"], row["shift"], row["coverage"]) == ("Ann", "Picking", "Short", 0.5)
    assert admin.get(f"{API}/assignments/", {"at": "2026-03-02T08:00:30"}).json()["count"] == 0
    for address in f"shift-patterns/{pattern['id']}/", f"assignments/{assignment['id']}/", f"workers/{worker['id']}/":
        assert send(admin, "delete", address).status_code == 204
    assert depot.distances() == {"T1": 120}


def test_stored_fixes_come_back_exactly(depot, admin):
    depot.add("traces", "tag,time,x,y,z\nT,2026-03-02T08:00:00.123Z,1.234,-5,\nT,2026-03-02T08:00:01Z,2,-5.5,1.2")
    window = {"start": "2026-03-02T09:00", "end": "2026-03-02T10:00"}
    assert admin.get(f"{API}/tags/{depot.site.tags.get().pk}/fixes/", window).json() == [
        {"time_ms": 1772438400123, "x_m": 1.234, "y_m": -5, "z_m": None, "floor": ""},
        {"time_ms": 1772438401000, "x_m": 2, "y_m": -5.5, "z_m": 1.2, "floor": ""},
    ]
    assert admin.get(f"{API}/traces/?tag=T").json()["results"][0]["last_fix"] == "2026-03-02T09:00:01+01:00"


def test_analyse_now(depot, admin):
    depot.add("traces", as_csv(depot.walk("T1", "2026-03-02 08:00")))
    run = send(admin, "post", "runs/").json()
    depot.analyse()
    assert admin.get(f"{API}/runs/{run['id']}/").json()["summary"] == "1 shift analysed"
    assert send(admin, "post", f"runs/{run['id']}/retry/").status_code == 400


@pytest.mark.parametrize(
    ("method", "address", "body", "status"),
    [
        ("post", "teams/", {"name": "Picking"}, 400),
        ("post", "workers/", {"code": "A"}, 400),
        ("post", "shift-patterns/", {"name": "X", "starts_at": "06:00", "ends_at": "06:00"}, 400),
        ("post", "assignments/", {"worker": "A", "tag": "T1", "start": "1900-01-01T00:00"}, 400),
        ("post", "uploads/", {"kind": "traces"}, 415),
        ("patch", "", {"code": "other"}, 400),
        ("patch", "", {"riding_speed_mps": 0}, 400),
        ("get", "workers/999999/", {}, 404),
        ("post", "assignments/", {"worker": "A", "tag": "T1", "start": "0001-01-01T00:00"}, 400),
        ("get", "nothing/", {}, 404),
        ("get", "workload/?format=pdf", {}, 404),
        ("delete", "workload/", {}, 405),
    ],
)
def test_every_error_has_one_shape(depot, admin, method, address, body, status):
    depot.roster("A,2026-03-02 06:00,2026-03-02 14:00,T1,Ann,Picking")
    response = send(admin, method, address, **body)
    assert response.status_code == status
    assert [error.keys() for error in response.json()["errors"]] == [{"code", "detail", "attr"}]


def test_openapi_description_is_valid(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "/api/v1/sites/{code}/workload/" in (tmp_path / "schema.yml").read_text()
