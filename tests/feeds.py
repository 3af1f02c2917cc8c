"""One walk as each positioning system would send it."""

import json
from datetime import UTC, datetime

START_S = 1_772_438_400
WALK = [(START_S + index / 2, 10 + index * 0.625, 4.5) for index in range(40)]


def iso(t_s):
    return datetime.fromtimestamp(t_s, UTC).isoformat(timespec="milliseconds")


def omlox(t_s, x, y, tag="007"):
    position = {"type": "Point", "coordinates": [x, y]}
    return {"position": position, "provider_id": tag, "provider_type": "uwb", "timestamp_generated": iso(t_s)}


def pozyx(t_s, x, y, tag="007"):
    return {"tagId": tag, "timestamp": t_s, "success": True, "data": {"coordinates": {"x": x * 1000, "y": y * 1000}}}


def qorvo(t_s, x, y, tag="007"):
    payload = json.dumps({"position": {"x": x, "y": y, "z": "NaN", "quality": 80}})
    return {"tst": iso(t_s), "topic": f"dwm/node/{tag}/uplink/location", "retain": 0, "payload": payload}


def sewio(t_s, x, y, tag="007"):
    at = iso(t_s)[:23].replace("T", " ")
    streams = [
        {"id": f"pos{axis}", "current_value": f" {value}", "at": at} for axis, value in zip("YX", (y, x), strict=True)
    ]
    return {"body": {"id": tag, "datastreams": streams}}


def quuppa(t_s, x, y, tag="007"):
    return {"tags": [{"tagId": tag, "location": [x, y], "locationTS": round(t_s * 1000), "locationType": "position"}]}


def kinexon(t_s, x, y, tag="007"):
    return {"ts in ms": round(t_s * 1000), "sensor id": tag, "x in m": x, "y in m": y}


SYSTEMS = [omlox, pozyx, qorvo, sewio, quuppa, kinexon]
NO_FIX = {
    pozyx: {"tagId": "007", "timestamp": START_S - 1, "success": False, "errorCode": "NO_FIX"},
    qorvo: qorvo(START_S - 1, 1, 1) | {"retain": 1},
    sewio: {
        "body": {"id": "007", "datastreams": [{"id": "batLevel", "current_value": "80", "at": "2026-03-02 07:59:59"}]}
    },
    quuppa: {"tags": [{"tagId": "007", "location": [1, 1], "locationTS": 1772438399000, "locationType": "proximity"}]},
}
