from collections.abc import Collection, Mapping
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Expression, F, QuerySet
from django.http import HttpRequest
from rest_framework.pagination import PageNumberPagination

from warehouse.web.sorting import Order, address_query

SortKey = str | F | Expression


class Paging(PageNumberPagination):
    page_size, max_page_size = 500, 5000
    page_size_query_param = "page_size"


class SortedPaginator(Paginator):
    """Its rows are already in the order that the address asks for, if that is by one of these `columns`."""

    def __init__(self, rows: Any, size: int, columns: Collection[str]) -> None:
        super().__init__(rows, size)
        self.columns = columns


def page_of(request: HttpRequest, rows: Any, size: int) -> Page:
    """The page of these rows that the address asks for, or else the nearest one. A table sorts all of them."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def sorted_page_of(request: HttpRequest, records: QuerySet[Any], size: int, /, **columns: SortKey) -> Page:
    """A page of records that the database sorts: very many, or ones from which the view makes the table's rows.

    `columns` says what each sorts by. Its names are the headings, in lower case and with underscores.
    """
    order = Order.asked(address_query(request))
    return presorted_page_of(request, _in_order(records, order, columns), size, columns)


def presorted_page_of(request: HttpRequest, rows: Any, size: int, columns: Collection[str]) -> Page:
    """A page of rows that the view has sorted itself."""
    return SortedPaginator(rows, size, columns).get_page(request.GET.get("page"))


def _in_order(records: QuerySet[Any], order: Order, columns: Mapping[str, SortKey]) -> QuerySet[Any]:
    if (key := columns.get(order.column)) is None:
        return records
    term = F(key) if isinstance(key, str) else key
    first = term.desc(nulls_last=True) if order.descends else term.asc(nulls_last=True)
    # Ties keep the usual order. Primary keys would tell who was added first, and so who is behind a pseudonym.
    return records.order_by(first, *(records.query.order_by or records.model._meta.ordering))
