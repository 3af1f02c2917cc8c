"""What a table's search box finds."""

from collections.abc import Iterable
from typing import TypeVar

from django.http import HttpRequest

from warehouse.web.forms import searched
from warehouse.web.sorting import folded

R = TypeVar("R")


def found_by(request: HttpRequest, rows: Iterable[R], *attributes: str) -> list[R]:
    """The rows that have each of the searched words in one of these attributes, whatever the case and accents.

    Name only attributes that the page shows, or a search would tell who is behind a pseudonym.
    """
    words = folded(searched(request)).split()

    def matches(row: R) -> bool:
        text = folded(" ".join(str(getattr(row, name, None) or "") for name in attributes))
        return all(word in text for word in words)

    return list(filter(matches, rows) if words else rows)
