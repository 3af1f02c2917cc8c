"""Template filters."""

from datetime import date
from typing import Any

from django import template
from django.utils.formats import date_format

from warehouse.sites.models import Site
from warehouse.units import DASH, distance_text, unit_for

SPANS = (("year", 365), ("month", 365 / 12), ("week", 7), ("day", 1))

register = template.Library()
register.filter("distance", distance_text)


@register.filter
def public_id(record: Any, site: Site) -> int:
    return site.public_id(record._meta.model_name, record.pk)


@register.filter
def whole_distance(metres: float | None, units: str) -> str:
    """Without tenths of a metre, which no single walk is known to."""
    is_short = metres is not None and unit_for(metres, units) == unit_for(0, units)
    return distance_text(metres, units, digits=0 if is_short else 3)


@register.filter
def duration(seconds: float) -> str:
    """In at most two units, and with seconds only under ten minutes."""
    minutes, rest_s = divmod(round(seconds), 60)
    if minutes < 10:
        return f"{minutes} min {rest_s:02} s" if minutes else f"{round(seconds, 1 if seconds < 2 else 0):g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 100:
        return f"{seconds / 3600:,.0f} h"
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


@register.filter
def percent(share: float | None) -> str:
    """Rounded down, so that a shift below the minimum never seems to reach it."""
    return DASH if share is None else f"{int(share * 100 + 1e-9)}\N{NO-BREAK SPACE}%"


@register.filter
def share(part: float | None) -> str:
    return DASH if part is None else f"{part * 100:.0f}\N{NO-BREAK SPACE}%"


@register.filter
def fine_percent(share: float | None) -> str:
    return DASH if share is None else f"{share * 100:.2f}\N{NO-BREAK SPACE}%"


@register.filter
def change(share: float | None, decimals: int = 0) -> str:
    if share is None:
        return DASH
    sign = "+" if round(share * 100, decimals) else ""
    return f"{share * 100:{sign}z.{decimals}f}\N{NO-BREAK SPACE}%".replace("-", "\N{MINUS SIGN}")


@register.filter
def offset(seconds: float) -> str:
    return f"{duration(abs(seconds))} {'ahead' if seconds > 0 else 'behind, or delayed'}"


@register.filter
def rough(amount: float | None) -> str:
    """To three significant digits, for an estimate."""
    if amount is None:
        return DASH
    shown = amount if abs(amount) < 1000 else float(f"{amount:.3g}")  # rounded twice, 46.53 would be 46
    return f"{shown:z,.{0 if abs(amount) >= 9.95 else 1}f}"


@register.filter
def full_time(people: float | None) -> str:
    """Full-time equivalents, with hundredths only below one."""
    return f"{people:z.2f}" if people is not None and abs(people) < 0.995 else rough(people)


@register.filter
def money(amount: float | None, currency: str) -> str:
    return DASH if amount is None else f"{rough(amount)}\N{NO-BREAK SPACE}{currency}".strip()


@register.filter
def rough_distance(metres: float | None, units: str) -> str:
    if metres is None:
        return DASH
    name, length_m = unit_for(metres, units)
    return f"{rough(metres / length_m)}\N{NO-BREAK SPACE}{name}"


@register.filter
def tenths_percent(share: float | None) -> str:
    return DASH if share is None else f"{share * 100:z.1f}\N{NO-BREAK SPACE}%".replace("-", "\N{MINUS SIGN}")


@register.filter
def span_of_days(days: float | None) -> str:
    """In days, weeks, months or years, whichever suits."""
    if days is None:
        return DASH
    name, length = next(each for each in SPANS if days >= 2 * each[1] or each[0] == "day")
    count = max(1, round(days / length))
    return f"{count:,} {name}{'' if count == 1 else 's'}"


@register.filter
def kilograms(weight_kg: float | None) -> str:
    return DASH if weight_kg is None else f"{weight_kg:,.{1 if 0 < weight_kg < 9.95 else 0}f}\N{NO-BREAK SPACE}kg"


@register.filter
def month_in_words(month: str) -> str:
    """Of a month such as 2026-03."""
    return date_format(date.fromisoformat(f"{month}-01"), "F Y")


@register.filter
def grouping_label(name: str) -> str:
    """Only the API has to tell a shift's name from a single shift."""
    return name.removesuffix("_name")
