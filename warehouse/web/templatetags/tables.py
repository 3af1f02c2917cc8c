"""The template tags that make every table. A column is declared once, with its heading and its cell.

    {% table row in page %}
      {% column "Worker" %}<a href="...">{{ row.name }}</a>{% endcolumn %}
      {% text "Team" row.team class="wide" %}
      {% if has_jobs %}{% number "Jobs" row.jobs|intcomma %}{% endif %}
    {% endtable %}

`if`, `for` and `include` may choose the columns. They run once, before the rows, so they cannot look at a row.

A click on a heading sorts all the pages by the first value that the column's cells print, or by the column's `sort`.
A table of one page leaves out the columns that have nothing in them, or only dashes.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from django import template
from django.core.paginator import Page
from django.http import QueryDict
from django.template.base import FilterExpression, Node, NodeList, Parser, Token, VariableNode, token_kwargs
from django.template.context import Context
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.text import slugify

from warehouse.units import DASH
from warehouse.web.cell_values import value_of_cell
from warehouse.web.paging import SortedPaginator
from warehouse.web.sorting import PARAMETER, Order, address_query

register = template.Library()

# Alignment, and hiding on narrow screens or on paper, apply to a heading too. Other classes style only the cells.
HEADING_CLASSES = ("number", "wide", "roomy", "screen-only")
COLUMN_OPTIONS = ("class", "hint", "sort")

Cell = Callable[[Context], str]
SortValue = Callable[[Context], object]


@dataclass(frozen=True)
class Column:
    """`variables` are those that a `for`, `with` or `include` around the column's tag had set."""

    title: str
    hint: str
    classes: list[str]
    cell: Cell
    sort_value: SortValue | None
    variables: dict[str, object]

    @property
    def heading_classes(self) -> str:
        return " ".join(name for name in self.classes if name in HEADING_CLASSES)

    @property
    def start_tag(self) -> str:
        return format_html('<td class="{}">', " ".join(self.classes)) if self.classes else "<td>"

    def render_cell(self, context: Context) -> str:
        with context.push(self.variables):
            return self.cell(context)


@dataclass(frozen=True)
class Heading:
    column: Column
    id: str = ""
    link: str = ""  # to the order that a click gives
    direction: str = ""  # of the order in force, as `aria-sort` has it


def add_column(
    context: Context, title: str, cell: Cell, classes: list[str], hint: str = "", sort_value: SortValue | None = None
) -> None:
    """Adds a column to the table that is being rendered. `cell` gives the HTML for the row in the context."""
    variables = {name: layer[name] for layer in context.dicts[context["table_depth"] :] for name in layer}
    context["table_columns"].append(Column(title, hint, classes, cell, sort_value, variables))


@dataclass(eq=False)
class ColumnNode(Node):
    """Prints nothing, but adds a column to the table around it."""

    title: FilterExpression
    options: dict[str, FilterExpression]
    nodelist: NodeList
    is_number: bool = False

    def render(self, context: Context) -> str:
        options = {name: value.resolve(context) for name, value in self.options.items() if name != "sort"}
        classes = ["number"] if self.is_number else []
        classes += options.get("class", "").split()
        cell = self.nodelist[0] if len(self.nodelist) == 1 else self.nodelist
        title = self.title.resolve(context)
        add_column(context, title, cell.render, classes, options.get("hint", ""), self._sort_value())
        return ""

    def _sort_value(self) -> SortValue | None:
        if (sort := self.options.get("sort")) is None:
            return partial(value_of_cell, self.nodelist)
        return None if sort.token == "None" else partial(sort.resolve, ignore_failures=True)


@dataclass(eq=False)
class TableNode(Node):
    names: list[str]
    rows: FilterExpression
    options: dict[str, FilterExpression]
    nodelist: NodeList

    def render(self, context: Context) -> str:
        columns: list[Column] = []
        with context.push(table_columns=columns, table_depth=len(context.dicts) + 1):
            self.nodelist.render(context)
        rows = self.rows.resolve(context, ignore_failures=True) or ()
        page = self.options["page"].resolve(context) if "page" in self.options else rows
        paginator = page.paginator if isinstance(page, Page) else None
        query = address_query(context["request"]) if "request" in context else QueryDict()
        parameter = PARAMETER if paginator else f"{PARAMETER}_{_name(self._name(context))}"
        order, sortable = Order.asked(query, parameter), _by_name(columns)
        if "sort" in self.options:
            sortable = {}
        elif isinstance(paginator, SortedPaginator):
            sortable = {name: column for name, column in sortable.items() if name in paginator.columns}
        # Each cell looks up variables, which is quicker in one flat layer than in the page's many.
        with context.push(context.flatten()):
            if order.column in sortable and not isinstance(paginator, SortedPaginator):
                rows = self._sorted(context, rows, order, sortable[order.column])
            cells, chosen = self._cells(context, rows, columns)
        if cells and not (paginator and paginator.num_pages > 1):
            columns, cells = _without_blank_columns(columns, cells)
        has_several_rows = (paginator.count if paginator else len(cells)) > 1
        names = {id(column): name for name, column in sortable.items() if has_several_rows}
        headings = [_heading(each, names.get(id(each)), order, parameter, query) for each in columns]
        values = {
            "headings": headings if any(column.title for column in columns) else [],
            "rows": _rows_html(columns, cells, chosen),
        }
        return render_to_string("parts/table.html", values)

    def _name(self, context: Context) -> str:
        """Tells this table's order from those of the page's other tables."""
        return str(self.options["name"].resolve(context) if "name" in self.options else self.rows.var)

    def _enter(self, context: Context, row: Sequence[object]) -> None:
        for name, value in zip(self.names, row if len(self.names) > 1 else [row], strict=True):
            context[name] = value

    def _sorted(self, context: Context, rows: Iterable, order: Order, column: Column) -> list:
        def value_of(row: Sequence[object]) -> object:
            self._enter(context, row)
            return column.sort_value and column.sort_value(context)

        with context.push(column.variables):
            if isinstance(rows, Page):
                return order.sorted(rows.paginator.object_list, value_of)[rows.start_index() - 1 : rows.end_index()]
            return order.sorted(rows, value_of)

    def _cells(self, context: Context, rows: Iterable, columns: list[Column]) -> tuple[list[list[str]], list[bool]]:
        """Each row's cells as HTML, and whether it is the chosen row."""
        renderers = [column.render_cell if column.variables else column.cell for column in columns]
        cells, chosen = [], []
        for row in rows:
            self._enter(context, row)
            cells.append([render(context) for render in renderers])
            chosen.append(self._is_chosen(context))
        return cells, chosen

    def _is_chosen(self, context: Context) -> bool:
        return "key" in self.options and self.options["key"].resolve(context) == self.options["chosen"].resolve(context)


def _without_blank_columns(columns: list[Column], cells: list[list[str]]) -> tuple[list[Column], list[list[str]]]:
    kept = [index for index in range(len(columns)) if any(row[index].strip() not in ("", DASH) for row in cells)]
    return [columns[index] for index in kept], [[row[index] for index in kept] for row in cells]


def _rows_html(columns: list[Column], cells: list[list[str]], chosen: list[bool]) -> str:
    start_tags, rows = [column.start_tag for column in columns], []
    for row, is_chosen in zip(cells, chosen, strict=True):
        html = "".join([f"{start_tag}{cell}</td>" for start_tag, cell in zip(start_tags, row, strict=True)])
        rows.append(f'<tr class="chosen">{html}</tr>' if is_chosen else f"<tr>{html}</tr>")
    return mark_safe("\n".join(rows))


def _name(text: object) -> str:
    return slugify(str(text).replace(".", " "), allow_unicode=True).replace("-", "_")


def _by_name(columns: list[Column]) -> dict[str, Column]:
    """The columns that can sort, by their names in the address. Those with the same heading are numbered."""
    named, seen = {}, Counter[str]()
    for column in columns:
        if column.sort_value and (name := _name(column.title)):
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name}_{seen[name]}"] = column
    return named


def _heading(column: Column, name: str | None, order: Order, parameter: str, query: QueryDict) -> Heading:
    """A first click puts the largest number on top. The link leads back to its heading, for the keyboard's sake."""
    if name is None:
        return Heading(column)
    is_in_force = name == order.column
    changed = query.copy()
    changed[parameter] = str(Order(name, not order.descends if is_in_force else "number" in column.classes))
    if parameter == PARAMETER:
        changed.pop("page", None)
    direction = ("descending" if order.descends else "ascending") if is_in_force else ""
    anchor = f"{parameter}-{name}"
    return Heading(column, anchor, f"?{changed.urlencode()}#{anchor}", direction)


def _options(parser: Parser, words: list[str], *allowed: str) -> dict[str, FilterExpression]:
    options = token_kwargs(words, parser)
    if words or set(options) - set(allowed):
        raise template.TemplateSyntaxError(f"This tag takes only these options: {', '.join(allowed)}.")
    return options


def _body(parser: Parser, end_tag: str) -> NodeList:
    body = parser.parse([end_tag])
    parser.delete_first_token()
    return body


@register.tag
def table(parser: Parser, token: Token) -> TableNode:
    """`{% table row in rows %}`, or `a, b in pairs`. With `key=row.id chosen=7`, that row is highlighted.

    Rows that were made from a `sorted_page_of` name it as `page`. Tables in a loop each need a `name`. `sort=None`
    keeps the rows' order.
    """
    words = token.split_contents()
    at = words.index("in")
    names = "".join(words[1:at]).split(",")
    options = _options(parser, words[at + 2 :], "key", "chosen", "page", "name", "sort")
    return TableNode(names, parser.compile_filter(words[at + 1]), options, _body(parser, "endtable"))


@register.tag
def column(parser: Parser, token: Token) -> ColumnNode:
    """`{% column "Title" %}any markup{% endcolumn %}`.

    Every column may have a `class`, a `hint` on its heading, and a value to `sort` by, or `sort=None`.
    """
    _, title, *words = token.split_contents()
    options = _options(parser, words, *COLUMN_OPTIONS)
    return ColumnNode(parser.compile_filter(title), options, _body(parser, "endcolumn"))


@register.tag("text")
@register.tag("number")
def value_column(parser: Parser, token: Token) -> ColumnNode:
    """`{% text "Title" value %}` is a column of one value, and `{% number "Title" value %}` one aligned right."""
    tag, title, value, *words = token.split_contents()
    cell = NodeList()
    parser.extend_nodelist(cell, VariableNode(parser.compile_filter(value)), token)
    return ColumnNode(parser.compile_filter(title), _options(parser, words, *COLUMN_OPTIONS), cell, tag == "number")


@register.filter
def item(row: Mapping[str, object], name: str) -> object:
    """A row's value by name, for columns that come from a loop."""
    return row[name]
