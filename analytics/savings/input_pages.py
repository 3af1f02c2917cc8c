"""The pages on which a manager says what savings rest on: scenarios, assumptions, drop-offs and bins."""

import polars as pl
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analytics.savings import scenarios
from analytics.savings.bin_rules import change_rules
from analytics.savings.charts import FloorChart
from analytics.savings.forms import AssumptionsForm, BinRulesForm, NewScenarioForm, PointsForm, ScenarioForm
from analytics.savings.models import Assumptions, Scenario
from analytics.savings.pages import PER_PAGE, shared_context
from analytics.savings.renewing import renew_if_studied
from warehouse.jobs.bin_rules import bins_with_rules, matching
from warehouse.layouts.aisles import snapped
from warehouse.sites.access import STAFF, Viewer
from warehouse.web.editing import edit_page
from warehouse.web.forms import accepted, posted, searched
from warehouse.web.paging import presorted_page_of
from warehouse.web.sorting import Order

BIN_COLUMNS = ("location", "class")


def _check_post(request: HttpRequest, allowed: bool) -> None:
    if request.method == "POST" and not allowed:
        raise PermissionDenied


def layout_scenarios(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    _check_post(request, viewer.may(STAFF))
    (found, chart, context), form = shared_context(request, viewer), NewScenarioForm(posted(request))

    def add() -> None:
        assert chart
        scenario, given = form.instance, form.cleaned_data
        scenario.site, scenario.floor = viewer.site, chart.floor
        scenario.corners = snapped(given["corners"], chart.lines, given["typed"])
        scenarios.add_scenario(scenario)

    if chart and accepted(form, add):
        messages.success(request, f"“{form.instance}” was saved. The real layout is as it was.")
        return redirect(request.get_full_path())
    context |= {"form": form, "rows": [(each, found.find(key)) for key, each in found.scenarios.items()]}
    if chart and chart.lines:
        context["figure"] = chart.scenarios(list(found.scenarios.values()))
    return render(request, "savings/scenarios.html", context)


@edit_page
def scenario(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    _check_post(request, viewer.may(STAFF))
    form = ScenarioForm(posted(request), instance=get_object_or_404(viewer.sees(Scenario), pk=pk))
    if accepted(form, lambda: scenarios.save_scenario(form.instance)):
        messages.success(request, "The scenario was saved.")
        return redirect("scenario", viewer.site.code, pk)
    found, _, context = shared_context(request, viewer)
    stored = found.scenarios[form.instance.key]
    figure = FloorChart(stored.floor, found.study).scenarios([stored])
    context |= {"form": form, "scenario": stored, "proposal": found.find(stored.key), "figure": figure}
    return render(request, "savings/scenario.html", context)


@require_POST
def delete_scenario(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    scenarios.delete_scenario(get_object_or_404(viewer.sees(Scenario), pk=pk))
    messages.success(request, "The scenario was deleted.")
    return redirect("layout_scenarios", viewer.site.code)


@edit_page
def savings_assumptions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """They hold for the whole site, so the manager of some teams only reads them."""
    _check_post(request, viewer.sees_everyone)
    _, chart, context = shared_context(request, viewer)
    form = AssumptionsForm(posted(request, "assume"), instance=Assumptions.of(viewer.site))
    marking = PointsForm(posted(request, "corners"))
    if accepted(form, form.save):
        renew_if_studied(viewer.site, "The assumptions changed")
        messages.success(request, "The assumptions were saved.")
        return redirect(request.get_full_path())
    if chart and accepted(marking, lambda: scenarios.mark_drop_off(chart.floor, marking.cleaned_data["corners"])):
        messages.success(request, "The drop-off was marked.")
        return redirect("savings", viewer.site.code)
    if chart and chart.marked and "unmark" in request.POST:
        scenarios.unmark_drop_off(chart.marked)
        messages.success(request, "The mark was removed.")
        return redirect(request.get_full_path())
    context |= {"form": form, "marking": marking, "chart": chart}
    if chart and chart.lines:
        context["figure"] = chart.scenarios([])
    return render(request, "savings/assumptions.html", context)


def bin_rules(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    _check_post(request, viewer.sees_everyone)
    form = BinRulesForm(posted(request))

    def change() -> None:
        count = change_rules(viewer.site, *(form.cleaned_data[name] for name in ("locations", "bin_class", "locked")))
        messages.success(request, f"{count:,} bin{' was' if count == 1 else 's were'} changed.")

    if accepted(form, change):
        return redirect(request.get_full_path())
    bins, code = bins_with_rules(viewer.site).sort("key"), searched(request)[:100]
    classes = bins.group_by("class").agg(bins=pl.len(), locked=pl.col("locked").sum()).sort("class")
    listed = matching(bins, [f"*{code}*"])
    if (order := Order.asked(request.GET)).column in BIN_COLUMNS:
        listed = listed.sort(order.column, descending=order.descends, nulls_last=True, maintain_order=True)
    page = presorted_page_of(request, range(len(listed)), PER_PAGE, BIN_COLUMNS)
    context = {"form": form, "page": page, "code": code, "classes": classes.head(PER_PAGE).to_dicts()}
    context["rows"] = [listed.row(index, named=True) for index in page]
    return render(request, "savings/bins.html", shared_context(request, viewer)[2] | context)
