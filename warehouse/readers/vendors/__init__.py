"""What positioning systems call things. The same names serve their JSON and its flattened CSV."""

from warehouse.readers.vendors.kinexon import KINEXON
from warehouse.readers.vendors.omlox import OMLOX
from warehouse.readers.vendors.pozyx import POZYX
from warehouse.readers.vendors.qorvo import QORVO
from warehouse.readers.vendors.quuppa import QUUPPA
from warehouse.readers.vendors.sewio import SEWIO

VENDORS = (OMLOX, POZYX, QUUPPA, SEWIO, QORVO, KINEXON)
