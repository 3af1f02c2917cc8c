"""What a table's search box finds."""

from collections.abc import Iterable
from typing import TypeVar

from django.http import HttpRequest

from warehouse.web.forms import searched
from warehouse.web.sorting import folded

R = TypeVar("R")


def found_by(request: HttpRequest, rows: Iterable[R], *attributes: str) -> list[R]:
    """The rows that have each of the searched words in one of these attributes, whatever the case and accents.

    An attribute may be a dotted path. Name only attributes that the page shows, or a search would tell who
    is behind a pseudonym.
    """
    words = folded(searched(request)).split()

    def matches(row: R) -> bool:
        text = folded(" ".join(_text_at(row, path) for path in attributes))
        return all(word in text for word in words)

    return list(filter(matches, rows) if words else rows)


def _text_at(row: object, path: str) -> str:
    for name in path.split("."):
        row = getattr(row, name, None)
    return str(row or "")
