from django import template

from analytics.workload.charts.totals import status_shares
from analytics.workload.report import OBSERVED, Row, State

register = template.Library()


@register.filter
def observed_shares(row: Row) -> list[Row]:
    return status_shares(row, OBSERVED)


@register.filter
def state_label(state: str) -> str:
    return str(State(state).label)
