"""What positioning systems and WMSs call things. The same names serve their JSON and its flattened CSV."""

from warehouse.readers.vendors.dynamics import DYNAMICS
from warehouse.readers.vendors.kinexon import KINEXON
from warehouse.readers.vendors.odoo import ODOO, ODOO_API
from warehouse.readers.vendors.omlox import OMLOX
from warehouse.readers.vendors.pozyx import POZYX
from warehouse.readers.vendors.qorvo import QORVO
from warehouse.readers.vendors.quuppa import QUUPPA, QUUPPA_POSITIONS
from warehouse.readers.vendors.sewio import SEWIO

VENDORS = (OMLOX, POZYX, QUUPPA_POSITIONS, QUUPPA, SEWIO, QORVO, KINEXON)
WMS_VENDORS = (DYNAMICS, ODOO_API, ODOO)
