"""Each form that a table is saved in, as rows of text cells."""

from warehouse.readers.containers import Member
from warehouse.readers.sheets.base import Sheet
from warehouse.readers.sheets.delimited import Delimited
from warehouse.readers.sheets.frames import Parquet, Worksheet
from warehouse.readers.sheets.records import JSON_START, Records, records_of
from warehouse.readers.sheets.text import Text


def sheet_of(part: Member) -> Sheet:
    if part.cells:
        return Worksheet(part.cells())
    if part.open().read(4) == b"PAR1":
        return Parquet(part)
    text = Text(part)
    return Records(lambda: records_of(text)) if JSON_START.match(text.start) else Delimited(text)
