"""The template tags that pages are built from, beside those for tables. Their markup is in `templates/parts`.

A route is given as to `{% url %}`. Further options become HTML attributes: `data_busy="…"` gives `data-busy="…"`.
"""

from collections.abc import Iterable, Mapping
from datetime import date

from django import template
from django.forms import BoundField
from django.forms.utils import flatatt
from django.http import QueryDict
from django.template.context import Context
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.http import urlencode

from warehouse.web.forms import searched
from warehouse.web.navigation import Link, rows_of_tabs
from warehouse.web.usual_periods import NamedPeriod

register = template.Library()

Values = dict[str, object]


def _attributes(options: Mapping[str, object]) -> str:
    """True gives an attribute without a value, and anything false leaves it out."""
    return flatatt({name.replace("_", "-"): value for name, value in options.items() if value})


@register.simple_block_tag
def card(content: str, title: str = "", aside: str = "", **options: object) -> str:
    """A white box. `aside` stands opposite the title: for example, what `{% downloads … as links %}` gave."""
    options["class"] = f"card {options.get('class', '')}".strip()
    values = {"content": content, "title": title, "aside": aside, "attributes": _attributes(options)}
    return render_to_string("parts/card.html", values)


@register.simple_block_tag
def tile(content: str, label: str, value: str, **options: object) -> str:
    """One large figure with a note under it, within `<dl class="figures">`."""
    values = {"note": content, "label": label, "value": value, "attributes": _attributes(options)}
    return render_to_string("parts/tile.html", values)


@register.inclusion_tag("parts/chart.html")
def chart(figure: Values, label: str, behaviour: str = "") -> Values:
    """A Plotly figure. `label` describes it to screen readers, and `behaviour` is a class that a script looks for."""
    return {"figure": figure, "label": label, "class": behaviour}


@register.inclusion_tag("parts/chart_card.html")
def chart_card(title: str, figure: Values, label: str, table: str = "") -> Values:
    """A card with one chart. `table` is the address of the same figures as a table."""
    return {"title": title, "figure": figure, "label": label, "table": table}


@register.simple_tag
def downloads(route: str, *args: object, query: QueryDict | str = "", **more: str) -> str:
    """Links to an API list as CSV and Excel. Those of `more` that have a value are added to the query."""
    added = urlencode({name: value for name, value in more.items() if value})
    parts = query.urlencode() if isinstance(query, QueryDict) else query, added
    values = {"address": reverse(route, args=args), "query": "&".join(filter(None, parts))}
    return render_to_string("parts/downloads.html", values)


@register.simple_block_tag
def filter_bar(content: str, kept: QueryDict | None = None, *own: str | list[str], **options: object) -> str:
    """A form that changes the page's address. It keeps the `kept` values, but for the names that it sets itself."""
    names = {name for each in own for name in ([each] if isinstance(each, str) else each)}
    hidden = [(name, value) for name, value in kept.items() if name not in names] if kept else []
    values = {"content": content, "hidden": hidden, "attributes": _attributes(options)}
    return render_to_string("parts/filter_bar.html", values)


@register.inclusion_tag("parts/date_filter.html")
def date_filter(label: str, name: str, value: date | str | None, required: bool = True) -> Values:
    return {"label": label, "name": name, "value": str(value or ""), "required": required}


@register.inclusion_tag("parts/period_links.html")
def period_links(periods: Iterable[NamedPeriod], kept: QueryDict, first: date, last: date) -> Values:
    """A link to each period, which keeps the `kept` values. That from `first` to `last` is marked."""
    return {"periods": periods, "kept": kept, "first": first, "last": last}


@register.simple_block_tag(takes_context=True)
def form(context: Context, content: str, route: str = "", *args: object, **options: object) -> str:
    """A form that posts to the route, or to its own page, with the CSRF token."""
    options["action"] = reverse(route, args=args) if route else options.get("action")
    values = {"content": content, "attributes": _attributes(options), "csrf_token": context.get("csrf_token")}
    return render_to_string("parts/post_form.html", values)


@register.inclusion_tag("parts/action.html")
def action(label: str, route: str, *args: object, confirm: str = "", look: str = "link danger") -> Values:
    """One button that posts to the route, after asking `confirm`. It looks like a red link, unless `look` says."""
    return {"label": label, "address": reverse(route, args=args), "confirm": confirm, "look": look}


@register.inclusion_tag("parts/fields.html")
def fields(*bound: BoundField, **options: object) -> Values:
    """These fields of a form in a grid, each with its label, help and errors. Those that it lacks are left out."""
    return {"fields": [each for each in bound if isinstance(each, BoundField)], "attributes": _attributes(options)}


@register.simple_tag
def errors(*lists: Iterable[str]) -> str:
    notice = '<p class="notice error" role="alert">{}</p>'
    return format_html_join("", notice, ([error] for each in lists for error in each or ()))


@register.inclusion_tag("parts/search_box.html", takes_context=True)
def search_box(context: Context, label: str, anchor: str = "") -> Values:
    """Sets `q`, for `found_by`, and keeps the rest of the address. `anchor` is the id of the table's card."""
    request = context["request"]
    kept = context["state"].kept if "state" in context else request.GET
    return {"label": label, "kept": kept, "search": searched(request), "action": anchor and f"#{anchor}"}


@register.simple_tag(takes_context=True)
def navigation(context: Context) -> list[list[Link]]:
    """The rows of tabs for this page, from the top one down."""
    request = context.get("request")
    if not (viewer := getattr(request, "viewer", None)):
        return []
    return rows_of_tabs(viewer, context["request"].resolver_match.url_name, context.get("carried"))
