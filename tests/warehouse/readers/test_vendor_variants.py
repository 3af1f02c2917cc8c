import json
from datetime import UTC, datetime

import pytest

from tests.warehouse.readers.test_forms_of_files import CLEAN, SAVINGS, WALK, read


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
