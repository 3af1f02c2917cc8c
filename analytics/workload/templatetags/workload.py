from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from operator import attrgetter

from django import template
from django.http import QueryDict
from django.template.context import Context
from django.utils.formats import date_format
from django.utils.html import escape, format_html
from django.utils.http import urlencode
from django.utils.safestring import mark_safe

from analytics.reporting.figures import Row
from analytics.reporting.states import MeasuredBy, State
from analytics.reporting.workload import GroupRow, ShiftRow
from analytics.workload.charts.totals import status_shares
from warehouse.units import distance_text
from warehouse.web.cell_values import sorts_by
from warehouse.web.charts import LOOKS
from warehouse.web.templatetags.tables import add_column

LEAST_SEEN_PERCENT = 0.5

register = template.Library()
register.filter("observed_shares", status_shares)


@register.filter
def observed_statuses(rows: Iterable[ShiftRow | GroupRow]) -> list[tuple[str, str]]:
    """The label and colour of each status that these rows' bars show."""
    shown = {share.label for row in rows for share in status_shares(row) if share.percent >= LEAST_SEEN_PERCENT}
    return [(label, colour) for label, colour in LOOKS.values() if label in shown]


@register.filter
def source_label(source: str) -> str:
    return str(MeasuredBy(source).label)


@register.filter
def state_label(state: str) -> str:
    return str(State(state).label)


@register.filter
@sorts_by(attrgetter("distance_m"))
def walked(row: ShiftRow | GroupRow, units: str) -> str:
    prefix = mark_safe("<small>measured</small> ") if row.at_least else ""
    return format_html('{}<span class="nowrap">{}</span>', prefix, distance_text(row.distance_m, units))


@register.filter
@sorts_by(attrgetter("weight_kg"))
def handled(row: Row) -> str:
    """A row's kilograms, which are a lower bound if some of its lines state no weight."""
    is_lower_bound = row["weight_kg"] is not None and row["weighed_share"] != 1
    return format_html("{}{}", mark_safe("<small>at least</small> ") if is_lower_bound else "", row.text("weight_kg"))


@register.filter
@sorts_by(attrgetter("distance_high_m"))
def likely_range(row: ShiftRow | GroupRow, units: str) -> str:
    if row.distance_m is None:
        return ""
    low, high = (distance_text(metres, units) for metres in (row.distance_low_m, row.distance_high_m))
    return f"{low.removesuffix(high[high.rindex(' ') :])} to {high}"


@register.filter
def hours_in(row: GroupRow, status: str) -> float:
    return float(getattr(row, f"{status}_s")) / 3600


@register.simple_tag(takes_context=True)
def figures(context: Context, rows: Sequence[Row], names: str, blank_without: str = "", lesser: str = "") -> str:
    """Gives `{% table row in rows %}` a column for each of these figures, with its declared heading and unit.

    The cells stay empty in a row that has none of the figure `blank_without`. A phone leaves out the `lesser`.
    """

    def cell(name: str, context: Context) -> str:
        row = context["row"]
        return "" if blank_without and not row[blank_without] else escape(row.text(name))

    def value(name: str, context: Context) -> object:
        row = context["row"]
        return None if blank_without and not row[blank_without] else row[name]

    for name in names.split() if rows else ():
        title = rows[0].figures[name].label or name.capitalize()
        classes = ["number", "roomy"] if name in lesser.split() else ["number"]
        add_column(context, title, partial(cell, name), classes, sort_value=partial(value, name))
    return ""


@register.filter
def without(values: QueryDict, names: Collection[str]) -> str:
    """A query string with all of these values but the named ones."""
    return urlencode({name: str(value) for name, value in values.items() if name not in names})


@register.filter
def days_in_words(dates: Mapping[str, date]) -> str:
    """Such as “2 Mar 2026”, or “2 Mar to 8 Mar 2026”."""
    first, last = dates["from"], dates["to"]
    if first == last:
        return date_format(last, "j M Y")
    return f"{date_format(first, 'j M' if first.year == last.year else 'j M Y')} to {date_format(last, 'j M Y')}"
