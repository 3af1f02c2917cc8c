"""The value that a table's cell sorts by: the first that it prints, before filters turn it into text.

Only what the cell prints counts, so an order never tells what the page withholds.
"""

from collections.abc import Callable, Iterator
from copy import copy
from html import unescape
from typing import Any, TypeVar

from django.template.base import FilterExpression, Node, NodeList, VariableDoesNotExist, VariableNode
from django.template.context import Context
from django.template.defaultfilters import pluralize, yesno
from django.template.defaulttags import IfNode
from django.utils.html import strip_tags

from warehouse.web.sorting import QUANTITIES

WORDING_FILTERS = (yesno, pluralize)  # their number only chooses a word

F = TypeVar("F")


def sorts_by(pick: Callable[[Any], object]) -> Callable[[F], F]:
    """Marks a template filter that prints a part of a whole row. `pick` gives that part's value."""

    def mark(function: F) -> F:
        vars(function)["sorts_by"] = pick
        return function

    return mark


def value_of_cell(cell: NodeList, context: Context) -> object:
    """A cell that starts with anything but a quantity or a blank sorts by its text."""
    html, has_value = "", False
    for node in _printed(cell, context):
        is_within_tag = html.rfind("<") > html.rfind(">")
        if isinstance(node, VariableNode) and not is_within_tag and not has_value:
            has_value = True
            if not isinstance(value := _quantity(node.filter_expression, context), str):
                return value
        html += node.render(context)
    return " ".join(unescape(strip_tags(html)).split())


def _printed(nodes: NodeList, context: Context) -> Iterator[Node]:
    for node in nodes:
        if isinstance(node, IfNode):
            branches = (body for condition, body in node.conditions_nodelists if _holds(condition, context))
            yield from _printed(next(branches, NodeList()), context)
        else:
            yield node


def _holds(condition: Any, context: Context) -> bool:
    try:
        return condition is None or bool(condition.eval(context))
    except VariableDoesNotExist:
        return False


def _quantity(expression: FilterExpression, context: Context) -> object:
    """The first quantity or None along the chain of filters, or else an empty text."""
    if any(function in WORDING_FILTERS for function, _ in expression.filters):
        return ""
    start = copy(expression)
    for count in range(len(expression.filters) + 1):
        start.filters = expression.filters[:count]
        value = start.resolve(context, ignore_failures=True)
        if value is None or isinstance(value, QUANTITIES):
            return value
        if count < len(expression.filters) and (pick := getattr(expression.filters[count][0], "sorts_by", None)):
            return pick(value)
    return ""
