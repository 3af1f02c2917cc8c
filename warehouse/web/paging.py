from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from rest_framework.pagination import PageNumberPagination


class Paging(PageNumberPagination):
    page_size, max_page_size = 500, 5000
    page_size_query_param = "page_size"


def page_of(request: HttpRequest, rows: Any, size: int) -> Page:
    """The page of these rows that the address asks for, or else the nearest one."""
    return Paginator(rows, size).get_page(request.GET.get("page"))
