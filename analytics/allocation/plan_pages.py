from datetime import timedelta
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from analytics.allocation import charts, planning
from analytics.allocation.models import Plan
from analytics.allocation.plan_rows import heaviest, job_rows, loads_of
from analytics.workload.selection import Selection
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.units import METRES_PER_MILE
from warehouse.web.forms import DateField, accepted, posted, reporting

PER_PAGE, CHARTED = 50, 60


class WhenForm(forms.Form):
    date = DateField(required=False)
    shift = forms.CharField(required=False, max_length=40)
    team = forms.CharField(required=False)


class PlanForm(forms.Form):
    type = forms.ChoiceField(label="Jobs", required=False)
    most = forms.FloatField(
        required=False, min_value=0.01, max_value=1000, help_text="Optional. Walking between jobs comes on top."
    )
    relief = forms.ChoiceField(label="Those who walked most lately get", choices=Plan.Relief.choices)

    def __init__(self, data: Any, site: Site, types: list[Any], crew: list[planning.Candidate]) -> None:
        super().__init__(data)
        self.unit_m = METRES_PER_MILE if site.units == Site.Units.MILES else 1000
        self.fields["most"].label = f"Most for one worker ({'mi' if site.units == Site.Units.MILES else 'km'})"
        named = [(name, f"{name} ({count:,})") for name, count in types if name]
        self.fields["type"].choices = [("", f"All open jobs ({sum(count for _, count in types):,})"), *named]  # type: ignore[attr-defined]
        names = {each.worker: f"hours_{site.public_id('worker', each.worker.pk)}" for each in crew}
        for each in crew:
            self.fields[names[each.worker]] = forms.FloatField(
                label=str(each.worker),
                required=False,
                min_value=0,
                max_value=planning.MAX_HOURS,
                initial=each.hours * each.usually_does_jobs,
            )
        self.hours = {worker: self[name] for worker, name in names.items()}


def plans(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    (when := WhenForm(request.GET)).is_valid()
    menus = Selection(viewer, {})
    names, given = list(menus.shift_names()), when.cleaned_data
    day = given.get("date") or viewer.site.local_date(timezone.now() + timedelta(hours=8))
    shift = given.get("shift", "") if "shift" in request.GET else next(iter(names), "")
    crew, taken = planning.crew_for(viewer, day, name=shift, team__name=given.get("team", ""))
    types = list(planning.open_jobs(viewer, day).order_by("type").values_list("type").annotate(Count("id")))
    form, new = PlanForm(posted(request), viewer.site, types, crew), Plan(date=day, shift=shift)

    def propose() -> None:
        values = form.cleaned_data
        new.max_m, new.relief = values["most"] and values["most"] * form.unit_m, values["relief"]
        planning.propose(
            viewer, new, {worker: values[field.name] or 0 for worker, field in form.hours.items()}, values["type"]
        )

    if accepted(form, propose):
        return redirect("plan", viewer.site.code, new.pk)
    context = {
        "day": day,
        "shift": shift,
        "team": given.get("team"),
        "names": names,
        "teams": menus.teams(),
        "taken": taken,
    }
    page = Paginator(viewer.sees(Plan).select_related("approved_by"), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "allocation/plans.html", context | {"form": form, "has_open": bool(types), "page": page})


def plan(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(viewer.sees(Plan), pk=pk)
    if request.method == "POST":
        approving = "approve" in request.POST
        with reporting(
            request, "Approved. Download it, and assign the jobs in your WMS." if approving else "The plan was changed."
        ):
            planning.adjust(
                record, dict(zip(request.POST.getlist("job"), request.POST.getlist("worker"), strict=False))
            )
            if approving:
                planning.approve(record, request.user)
        return redirect(request.get_full_path())
    loads, jobs, whose = loads_of(record), viewer.site.in_public_order(record.jobs.all()), request.GET.get("worker")
    left = jobs.filter(seat=None)
    if whose is not None:
        jobs = jobs.filter(seat__worker__shown_code=whose.replace("\0", "")) if whose else left
    page: Any = Paginator(jobs, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "plan": record,
        "loads": loads,
        "page": page,
        "rows": job_rows(viewer, record, page),
        "left": left.count(),
    }
    context |= {"heaviest": heaviest(loads), "heaviest_before": heaviest(loads, "before_"), "whose": whose}
    context |= {name: sum(row[name] for row in loads) for name in ("jobs", "distance_m", "over_limit")}
    if loads:
        shown = sorted(loads, key=lambda row: -row["before_distance_m"] / row["hours"])[:CHARTED]
        context["figure"] = charts.planned_loads(viewer.site, shown, record.get_compared_with_display())
    return render(request, "allocation/plan.html", context)


@require_POST
def delete_plan(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The plan was deleted."):
        get_object_or_404(viewer.sees(Plan), pk=pk).delete()
    return redirect("plans", viewer.site.code)
