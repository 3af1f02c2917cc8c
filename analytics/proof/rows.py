"""A change's stored results, as a viewer may see them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from analytics.proof.models import Caveat, Change, Result
from analytics.reporting.effects import DayRow, EffectRow
from mlcore.routing.predicting import GUESSED_MPS
from warehouse.sites.access import Viewer


def results_of(viewer: Viewer, changes: Iterable[Change]) -> dict[int, list[Result]]:
    """By change. Everyone's comes first, and then each team's."""
    by_pk, found = {change.pk: change for change in changes}, defaultdict(list)
    min_team_size = viewer.site.min_team_size if viewer.totals_only else 0
    results = Result.objects.filter(change__in=by_pk, min_team_size=min_team_size).select_related("team").defer("days")
    if viewer.team_ids is not None:
        results = results.filter(team__in=viewer.team_ids)
    for result in sorted(results, key=lambda each: each.team.name if each.team else ""):
        result.change = by_pk[result.change_id]
        found[result.change_id].append(result)
    return found


def effect_row(viewer: Viewer, result: Result) -> EffectRow:
    """A saving is priced only where its interval leaves out zero, and the work was held equal."""
    site, is_priced = viewer.site, Caveat.NO_JOBS not in result.caveats
    stored = {name: getattr(result, name) for name in EffectRow.declared if hasattr(result, name)}
    row = EffectRow.given(site, **dict.fromkeys(EffectRow.declared) | stored)
    row.team, row.modelled = result.team.name if result.team else None, Caveat.MODELLED in result.caveats
    row.not_held_equal = " ".join(Caveat(each).label for each in result.caveats)
    row.forecast_change, row.forecast_low, row.forecast_high = _forecast(result)
    per_year = result.days_per_year / max(result.days_after, 1)
    saved_m = _saved(result.walked_m, result.walking_change, result.walking_low, result.walking_high)
    saved_s = _saved(result.time_s, result.time_change, result.time_low, result.time_high)
    if saved_m and row.modelled and result.time_change is None:
        saved_s = [each / GUESSED_MPS for each in saved_m]
    if saved_m and is_priced:
        row.saved_m = round(saved_m[0])
        row.m_per_year, row.m_per_year_low, row.m_per_year_high = (round(each * per_year) for each in saved_m)
    if saved_s and is_priced:
        hours = [round(each / 3600 * per_year, 1) for each in saved_s]
        row.saved_h = round(saved_s[0] / 3600, 1)
        row.hours_per_year, row.hours_per_year_low, row.hours_per_year_high = hours
        if (cost := site.labour_cost_per_hour) is not None:
            row.money_per_year, row.money_per_year_low, row.money_per_year_high = (round(each * cost) for each in hours)
    if row.forecast_change is not None and result.walking_change is not None and is_priced:
        expected_m = result.walked_m / (1 + result.walking_change)
        row.forecast_m_per_year = round(-row.forecast_change * expected_m * per_year)
    return row


def _saved(actual: float, change: float | None, low: float | None, high: float | None) -> list[float] | None:
    """The saving, and the lower and upper ends of its interval."""
    if change is None or low is None or high is None or low <= 0 <= high:
        return None
    return [actual / (1 + each) - actual for each in (change, high, low)]


def _forecast(result: Result) -> list[float | None]:
    """As changes of all the walking, of which a proposal's travel is only a part. A team has none of the site's."""
    change = result.change
    share = (result.travel_share if change.proposal else 1) if result.team_id == change.team_id else None
    percents = change.forecast_percent, change.forecast_high_percent, change.forecast_low_percent
    return [None if each is None or share is None else round(-each / 100 * share, 4) for each in percents]


def day_rows(viewer: Viewer, result: Result) -> list[DayRow]:
    dated = (day | {"date": date.fromisoformat(day["date"])} for day in result.days)
    return [DayRow.given(viewer.site, **day, after=day["date"] >= result.change.date) for day in dated]
