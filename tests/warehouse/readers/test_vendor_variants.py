import json
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.warehouse.readers.test_forms_of_files import CLEAN, SAVINGS, WALK, lines, read, reader
from warehouse.readers.sheets.records import records_in


def stamp(t_s):
    return datetime.fromtimestamp(t_s, UTC).isoformat()


def test_sewio_history_gives_a_fix_for_each_datapoint():
    def stream(name, index):
        points = [{"value": f" {fix[index]}", "at": stamp(fix[0])} for fix in WALK]
        return {"id": name, "current_value": "99", "at": stamp(WALK[-1][0] + 9000), "datapoints": points}

    feed = {
        "id": "007",
        "type": "tag",
        "tags": [],
        "datastreams": [{"id": "posZ"}, stream("posX", 1), stream("posY", 2)],
    }
    assert read(json.dumps(feed)) == read(json.dumps({"results": [feed]}, indent=1)) == CLEAN


def test_sewio_anchor_is_no_tag():
    t_s, x, y = WALK[0]
    streams = [{"id": name, "current_value": value, "at": stamp(t_s)} for name, value in (("posX", x), ("posY", y))]
    feeds = [
        {"id": "3", "type": "anchor", "datastreams": streams},
        {"id": "007", "type": "tag", "datastreams": streams},
    ]
    assert read(json.dumps({"results": feeds})) == {"007": CLEAN["007"][:1]}


@pytest.mark.parametrize("saving", ["JSON Lines", "CSV"])
@pytest.mark.parametrize(
    "record",
    [
        lambda ms, at: {"tagId": "007", "locationTS": ms, "locationType": "position", "smoothedPosition": at},
        lambda ms, at: {"tagId": "007", "locationTS": ms, "smoothedPosition": [9, 9], "location": at},
        lambda ms, at: {"id": "007", "name": "Cart", "positionTS": ms, "smoothedPosition": [9, 9], "position": at},
        lambda ms, at: {"id": "007", "positionTS": ms, "smoothedPosition": at},
    ],
)
def test_quuppa_reads_under_each_of_its_names_and_unsmoothed_if_it_can(record, saving):
    assert read(SAVINGS[saving]([record(round(t_s * 1000), [x, y]) for t_s, x, y in WALK])) == CLEAN


def omlox_in(crs, east, north, units_per_m=1):
    return lines(
        {
            "provider_id": "007",
            "timestamp_generated": stamp(t_s),
            "crs": crs,
            "position": {"coordinates": [east + x * units_per_m, north + y * units_per_m]},
        }
        for t_s, x, y in WALK
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (omlox_in("EPSG:25832", 500_000, 5_400_000), {}),
        (omlox_in("urn:ogc:def:crs:EPSG::27700", 530_000, 180_000), {}),
        (omlox_in("EPSG:2263", 990_000, 200_000, 3937 / 1200), {}),  # New York, in US survey feet
        (omlox_in("EPSG:3857", 0, 8_399_738, 1.996), {"origin": "0,60"}),  # Web Mercator doubles lengths there
    ],
    ids=["UTM", "national grid", "feet", "Web Mercator"],
)
def test_omlox_in_a_projection_keeps_true_lengths(text, options):
    found, clean = (np.array([fix[2:4] for fix in trace["007"]]) for trace in (read(text, **options), CLEAN))
    assert found - found[0] == pytest.approx(clean - clean[0], rel=0.002, abs=2)


def test_omlox_row_with_an_unknown_crs_is_rejected_alone():
    found = reader(omlox_in("local", 0, 0) + "\n" + omlox_in("EPSG:1", 0, 0))
    assert [len(trace.fixes) for trace in found.traces()] == [len(WALK)]
    assert "its crs" in found.table.rejections.reasons[0]["reason"]


@pytest.mark.parametrize("wrap", [list, lambda fixes: {"\0": True, "tags": fixes}])
def test_json_on_one_line_is_not_taken_for_a_log_or_a_flaw(wrap):
    assert [*records_in(json.dumps(wrap([{"x": 1}, {"x": 2}])), {})] == [{"x": 1}, {"x": 2}]
