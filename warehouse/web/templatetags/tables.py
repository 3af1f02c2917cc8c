"""The template tags that make every table. A column is declared once, with its heading and its cell.

    {% table row in page %}
      {% column "Worker" %}<a href="...">{{ row.name }}</a>{% endcolumn %}
      {% text "Team" row.team class="wide" %}
      {% if has_jobs %}{% number "Jobs" row.jobs|intcomma %}{% endif %}
    {% endtable %}

`if`, `for` and `include` may choose the columns. They run once, before the rows, so they cannot look at a row.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from django import template
from django.template.base import FilterExpression, Node, NodeList, Parser, Token, VariableNode, token_kwargs
from django.template.context import Context
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import mark_safe

register = template.Library()

# Alignment, and hiding on narrow screens, apply to a heading too. Other classes style only the cells.
HEADING_CLASSES = ("number", "wide", "roomy")


@dataclass(frozen=True)
class Column:
    """`variables` are those that a `for`, `with` or `include` around the column's tag had set."""

    title: str
    hint: str
    classes: list[str]
    cell: Callable[[Context], str]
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


def add_column(
    context: Context, title: str, cell: Callable[[Context], str], classes: list[str], hint: str = ""
) -> None:
    """Adds a column to the table that is being rendered. `cell` gives the HTML for the row in the context."""
    variables = {name: layer[name] for layer in context.dicts[context["table_depth"] :] for name in layer}
    context["table_columns"].append(Column(title, hint, classes, cell, variables))


@dataclass(eq=False)
class ColumnNode(Node):
    """Prints nothing, but adds a column to the table around it."""

    title: FilterExpression
    options: dict[str, FilterExpression]
    nodelist: NodeList
    is_number: bool = False

    def render(self, context: Context) -> str:
        options = {name: value.resolve(context) for name, value in self.options.items()}
        classes = ["number"] if self.is_number else []
        classes += options.get("class", "").split()
        cell = self.nodelist[0] if len(self.nodelist) == 1 else self.nodelist
        add_column(context, self.title.resolve(context), cell.render, classes, options.get("hint", ""))
        return ""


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
        cells = [(column.start_tag, column.render_cell if column.variables else column.cell) for column in columns]
        rows = []
        # Each cell looks up variables, which is quicker in one flat layer than in the page's many.
        with context.push(context.flatten()):
            for row in self.rows.resolve(context, ignore_failures=True) or ():
                for name, value in zip(self.names, row if len(self.names) > 1 else [row], strict=True):
                    context[name] = value
                html = "".join([f"{start_tag}{cell(context)}</td>" for start_tag, cell in cells])
                rows.append(f'<tr class="chosen">{html}</tr>' if self._is_chosen(context) else f"<tr>{html}</tr>")
        has_headings = any(column.title for column in columns)
        values = {"columns": columns, "has_headings": has_headings, "rows": mark_safe("\n".join(rows))}
        return render_to_string("parts/table.html", values)

    def _is_chosen(self, context: Context) -> bool:
        return "key" in self.options and self.options["key"].resolve(context) == self.options["chosen"].resolve(context)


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
    """`{% table row in rows %}`, or `a, b in pairs`. With `key=row.id chosen=7`, that row is highlighted."""
    words = token.split_contents()
    at = words.index("in")
    names = "".join(words[1:at]).split(",")
    options = _options(parser, words[at + 2 :], "key", "chosen")
    return TableNode(names, parser.compile_filter(words[at + 1]), options, _body(parser, "endtable"))


@register.tag
def column(parser: Parser, token: Token) -> ColumnNode:
    """`{% column "Title" %}any markup{% endcolumn %}`. Every column may have a `class`, and a `hint` on its heading."""
    _, title, *words = token.split_contents()
    options = _options(parser, words, "class", "hint")
    return ColumnNode(parser.compile_filter(title), options, _body(parser, "endcolumn"))


@register.tag("text")
@register.tag("number")
def value_column(parser: Parser, token: Token) -> ColumnNode:
    """`{% text "Title" value %}` is a column of one value, and `{% number "Title" value %}` one aligned right."""
    tag, title, value, *words = token.split_contents()
    cell = NodeList()
    parser.extend_nodelist(cell, VariableNode(parser.compile_filter(value)), token)
    return ColumnNode(parser.compile_filter(title), _options(parser, words, "class", "hint"), cell, tag == "number")


@register.filter
def item(row: Mapping[str, object], name: str) -> object:
    """A row's value by name, for columns that come from a loop."""
    return row[name]
