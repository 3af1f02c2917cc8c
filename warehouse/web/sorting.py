"""The order of a table's rows. It is in the address: `order=walked` ascends, and `order=-walked` descends."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isnan
from numbers import Real
from typing import Self, TypeVar
from urllib.parse import urlsplit

from django.http import HttpRequest, QueryDict

from warehouse.units import DASH

PARAMETER = "order"
QUANTITIES = (Real, Decimal, date, time, timedelta)
DIGITS = re.compile(r"(\d{1,18})")

R = TypeVar("R")


def address_query(request: HttpRequest) -> QueryDict:
    """The query in the browser's address bar, also for a part of a page that was fetched by itself."""
    try:
        return QueryDict(urlsplit(request.headers["HX-Current-URL"]).query)
    except (KeyError, ValueError):
        return request.GET


def folded(text: str) -> str:
    """The text without letter case and accents."""
    if text.isascii():
        return text.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


@dataclass(frozen=True)
class Order:
    column: str
    descends: bool = False

    @classmethod
    def asked(cls, query: QueryDict, parameter: str = PARAMETER) -> Self:
        value = query.get(parameter, "")
        return cls(value.removeprefix("-"), value.startswith("-"))

    def __str__(self) -> str:
        return f"-{self.column}" if self.descends else self.column

    def sorted(self, rows: Iterable[R], value_of: Callable[[R], object]) -> list[R]:
        """Quantities come first, then texts, and blanks last, in either direction. Equal rows keep their order."""
        quantities, texts, blanks = [], [], []
        for row in rows:
            value = value_of(row)
            if value is None or (isinstance(value, float) and isnan(value)):
                blanks.append(row)
            elif isinstance(value, QUANTITIES):
                quantities.append((_magnitude(value), row))
            elif (text := str(value).strip()) and text != DASH:
                texts.append((_natural(text), row))
            else:
                blanks.append(row)
        quantities.sort(key=lambda pair: pair[0], reverse=self.descends)
        texts.sort(key=lambda pair: pair[0], reverse=self.descends)
        return [row for _, row in quantities] + [row for _, row in texts] + blanks


def _magnitude(value: Real | Decimal | date | time | timedelta) -> float:
    match value:
        case datetime():
            return value.timestamp()
        case date():
            return value.toordinal()
        case time():
            return value.hour * 3600 + value.minute * 60 + value.second
        case timedelta():
            return value.total_seconds()
    return float(value)


def _natural(text: str) -> list[tuple[str, int]]:
    """A key by which "Aisle 2" comes before "Aisle 10"."""
    parts = DIGITS.split(folded(text))
    return list(zip(parts[::2], [*map(int, parts[1::2]), -1], strict=True))
