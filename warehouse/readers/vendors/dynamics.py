"""The data entity of Dynamics 365's warehouse work lines. Its times are in UTC, also where a file does not say so."""

from warehouse.readers.columns import Dialect

DYNAMICS = Dialect(
    "Dynamics 365", marks=["WarehouseWorkId WarehouseWorkClosedDateTime"], keys={"job": "WarehouseWorkId"}, utc=True
)
