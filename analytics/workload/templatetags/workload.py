from django import template

from analytics.workload.charts.totals import status_shares
from analytics.workload.models import Source
from analytics.workload.states import State

register = template.Library()
register.filter("observed_shares", status_shares)


@register.filter
def source_label(source: str) -> str:
    return str(Source(source).label)


@register.filter
def state_label(state: str) -> str:
    return str(State(state).label)
