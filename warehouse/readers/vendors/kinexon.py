"""Kinexon's CSV, whose headers carry their units."""

from warehouse.readers.columns import Dialect

KINEXON = Dialect("Kinexon", marks=["ts sensor_id"], keys={"tag": "sensor_id", "time": "ts"})
