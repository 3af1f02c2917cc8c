import json
import subprocess
import sys

from pytest import approx

from tests.depot import measured_walks
from tests.system.installation import eventually, get


def test_from_file_to_report(footwork):
    true_m = footwork.write_walk("T7.csv")
    (footwork.folder / "bad.csv").write_text("time,x,y\n2026-03-02T08:00:00,one,two\n")
    assert "footwork site add" in footwork("import", "traces", "T7.csv", "--site", "north", fails=True)
    footwork("site", "add", "north", "--timezone", "Europe/Berlin")
    error = footwork("import", "traces", "bad.csv", "T7.csv", "--site", "north", fails=True)
    assert "bad.csv" in error and "row 2" in error
    footwork("analyse")
    (shift,) = json.loads(footwork("report", "--site", "north", "--from", "2026-03-02", "--format", "json"))
    (alone,) = json.loads(footwork("estimate", "T7.csv", "--json"))
    assert shift["distance_m"] == approx(true_m, rel=0.02)
    for key in "distance_m", "distance_low_m", "distance_high_m", "status_seconds", "model":
        assert shift[key] == alone[key]
    assert f"{shift['distance_m']:.1f} m" in footwork("report", "--site", "north")
    undo = ("undo", "2", "--site", "north")
    assert footwork(*undo, "--dry-run") == "This removes 1 measured shift (2 Mar 2026).\n"
    assert footwork(*undo) == "This removed 1 measured shift (2 Mar 2026).\n"
    assert footwork("report", "--site", "north", "--format", "json") == "[]\n"


def test_estimate_needs_no_database_and_takes_elapsed_seconds(footwork):
    rows = (f"{tag},{step / 2},{step * pace},3" for step in range(1, 62) for tag, pace in [("A", 0.5), ("B", 0.7)])
    (footwork.folder / "two.csv").write_text("\n".join(["tag,t,x,y", *rows, "B,9.1,,"]))
    found = json.loads(footwork("estimate", "two.csv", "--json"))
    assert [(each["tag"], each["fixes"], each["rejected"]) for each in found] == [("A", 61, 0), ("B", 61, 1)]
    assert [each["distance_m"] for each in found] == approx([30, 42], rel=0.02)
    assert "not a whole Footwork model" in footwork("estimate", "two.csv", "--model", "two.csv", fails=True)
    assert not (footwork.folder / "home").exists()


def test_serve_does_what_was_accepted_before_it_started(footwork):
    true_m = footwork.write_walk("T7.csv")
    footwork("site", "add", "north", "--timezone", "UTC")
    footwork("import", "traces", "T7.csv", "--site", "north")
    process, address, password = footwork.serve()
    token = footwork("token", "create", "admin").strip()
    distance_m = eventually(lambda: get(f"{address}/api/v1/sites/north/workload/", token)["results"][0]["distance_m"])
    assert password and distance_m == approx(true_m, rel=0.02)
    assert b"Log in" in get(address)
    for path in "footwork.css", "plotly/plotly.min.js", "drf_spectacular_sidecar/swagger-ui-dist/swagger-ui.css":
        assert len(get(f"{address}/static/{path}")) > 1000
    assert "another --port" in footwork("serve", "--port", address.split(":")[-1], fails=True)
    process.kill()
    assert footwork.serve()[2] is None


def test_help_and_the_web_process_import_no_torch(footwork):
    code = (
        "import sys, footwork.commands; assert not {'django', 'scipy'} & sys.modules.keys();"
        "import warehouse.config.wsgi, warehouse.config.urls; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], env=footwork.env, check=True)


def test_model_is_trained_from_files_and_taken_up_by_a_site(footwork):
    true_m = footwork.write_walk("T7.csv")
    (footwork.folder / "walks.csv").write_text(measured_walks(4, scale=1.1))
    assert "New model" in footwork("train", "walks.csv", "--out", "site.safetensors")
    (found,) = json.loads(footwork("estimate", "T7.csv", "--model", "site.safetensors", "--json"))
    assert found["distance_m"] == approx(true_m / 1.1, rel=0.02)
    footwork("site", "add", "north", "--timezone", "UTC")
    assert footwork("model", "add", "site.safetensors", "--site", "north").strip() == found["model"]
    footwork("model", "activate", found["model"], "--site", "north")
    assert f"*       {found['model']}" in footwork("model", "list", "--site", "north")
