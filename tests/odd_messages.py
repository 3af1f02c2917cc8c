"""Payloads that a feed may get beside its fixes. None that can be read names a tag of the good ones."""

import json

from tests.feeds import START_S, SYSTEMS, iso

KEYS = [
    *("tag", "time", "x", "y", "z", "X", "x (mm)", "timestamp", "date", "floor", "unit", "crs", "lon", "lat", "id"),
    *("received", "repeated", "message", "row", "flaw", "untimed", "topic", "Topic", "payload", "data", "position"),
    *("tagId", "success", "provider_id", "provider_type", "datastreams", "datapoints", "locationTS", "time (EST)"),
    *("", "\0", "\ud800"),
]
VALUES = [
    *(25_000, -1e9, 1e300, 2**63, 0, 5, 46_000.5, 20260302080000, float("nan"), float("inf"), True, None),
    *("1,234", "1,5", "1.234,5", "03/04/2026 10:00:00", "13/04/2026 10:00", "04/13/2026 10:00", "08:00", "1e9", "1 2"),
    *("9999-12-31T23:59:59Z", "2026-03-29T02:30:00", "٣", "mm", "ft", "EPSG:4326", "Total", "", "a\0b", "\ud800"),
    *("z" * 300, "{", [], [[]], [1], [25_000, "a"], {}, {"x": {}}, [{"id": "posX"}], [{"x": 1}, 2]),
]
NO_RECORDS = [b"", b"online", b"\xff\xfe\0", b"null", b"12", b'{"x": 1,', b"[" * 5000, b"{}", b"[1, 2]", b"9" * 5000]


def plain(t_s, x, y, tag):
    return {"tag": tag, "time": t_s, "x": x, "y": y}


def spelled(t_s, x, y, tag):
    return {"tag": tag, "time": iso(t_s), "x": f"{x:.3f}", "y": str(y), "unit": None}


GOOD_FORMS = [plain, spelled, *SYSTEMS]


def odd_record(generator):
    """A system's record with a few values or keys changed, at any depth."""
    record = generator.choice([plain, spelled, *GOOD_FORMS])(START_S, 3.0, 4.0, "odd")
    for _ in range(generator.randint(1, 3)):
        within = record
        while generator.random() < 0.5 and (inner := [each for each in within.values() if isinstance(each, dict)]):
            within = generator.choice(inner)
        key = generator.choice(list(within) if within and generator.random() < 0.6 else KEYS)
        within[key] = json.loads(json.dumps(generator.choice(VALUES)))
        if generator.random() < 0.1:
            del within[key]
    return record


def odd_payload(generator):
    if generator.random() < 0.1:
        return generator.choice(NO_RECORDS)
    return json.dumps(odd_record(generator)).encode()


def good_fixes(generator, count, first=0):
    """Each as a record, and as the tag, ms and mm that must be stored."""
    for step in range(first, first + count):
        form, t_s, x = generator.choice(GOOD_FORMS), START_S + step / 2, 1 + step % 400 / 8
        tag = f"good-{form.__name__}"
        yield form(t_s, x, 4.5, tag), (tag, round(t_s * 1000), round(x * 1000), 4500)
