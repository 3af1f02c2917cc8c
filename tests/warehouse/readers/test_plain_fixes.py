import json
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from warehouse.readers import live
from warehouse.readers.options import ReadOptions
from warehouse.readers.plain_fixes import plain_fixes

NOW_S = 1_772_431_200
BERLIN = ReadOptions(timezone="Europe/Berlin")
FIX = {"tag": "T1", "time": "2026-03-02T06:00:00Z", "x": 12.5, "y": 4}


def random_fix(rng):
    at_s = NOW_S + rng.uniform(-1e6, 3000)
    moment = datetime.fromtimestamp(at_s, rng.choice([UTC, timezone(timedelta(hours=-3.5))]))
    times = [at_s, round(at_s), round(at_s, 4), round(at_s * 1000), at_s * 1000]
    times += [moment.isoformat(timespec=each).replace("+00:00", "Z") for each in ("seconds", "milliseconds", "auto")]
    names = ["T1", "007", "12.0", "aa:bb-c_d", "null", "tag", "x"]
    fix = {"tag": rng.choice(names), "floor": rng.choice(names), "time": rng.choice(times)}
    fix |= {axis: round(rng.uniform(-900, 900), rng.choice([None, 1, 4, 4, 12])) for axis in "xyz"}
    left_out = rng.sample(["floor", "z"], rng.randrange(3))
    return {key: value for key, value in rng.sample([*fix.items()], len(fix)) if key not in left_out}


@pytest.mark.parametrize("size", [1, 3, 200])
def test_short_cut_reads_what_the_table_would(size, monkeypatch):
    rng = random.Random(size)
    bodies = [[random_fix(rng) for _ in range(size)] for _ in range(1 + 30 // size)]
    assert all(plain_fixes(records, BERLIN, NOW_S * 1000) for records in bodies)

    def read():
        batches = (live.read_body(json.dumps(records).encode(), BERLIN, NOW_S * 1000) for records in bodies)
        return [vars(each) | {"fixes": (each.fixes.schema, each.fixes.rows())} for each in batches]

    quickly = read()
    monkeypatch.setattr(live, "plain_fixes", lambda *given: None)
    assert quickly == read()


@pytest.mark.parametrize(
    "odd",
    [
        *({"tag": each} for each in (None, 7, "", " T1", "Zoë", "Total", "T" * 101, "T1\n")),
        *({"time": each} for each in (None, True, 5, 1e30, "2026-03-02T06:00:00", "2026-13-02T06:00:00Z", 2 * NOW_S)),
        *({"x": each} for each in (None, True, "1,5", 1001, float("nan"), 10**400)),
        {"x": 0, "y": 0.0},
        {"z": None},
        {"unit": "cm"},
    ],
)
def test_any_doubt_is_left_to_the_table(odd):
    assert plain_fixes([FIX, FIX | odd], BERLIN, NOW_S * 1000) is None


def test_a_sources_options_are_left_to_the_table():
    assert plain_fixes([FIX], ReadOptions(unit="m"), NOW_S * 1000) == [("T1", "", NOW_S * 1000, 12_500, 4000, None)]
    assert plain_fixes([FIX], ReadOptions(unit="cm"), NOW_S * 1000) is None
    assert plain_fixes([FIX], ReadOptions(offset_x_m=1), NOW_S * 1000) is None
