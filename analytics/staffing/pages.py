import hashlib
from datetime import timedelta
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from analytics.allocation import charts
from analytics.allocation.models import Plan
from analytics.reporting.plans import LoadRow
from analytics.savings.models import TripPlan
from analytics.staffing import plan_changes, planning
from analytics.staffing.rows import heaviest, job_rows, loads_of, need_of, rotations_of
from analytics.workload.selection import Selection
from warehouse.accounts.models import User
from warehouse.jobs.models import Job
from warehouse.readers.problems import some_of
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.units import METRES_PER_MILE
from warehouse.web.editing import Merge, conflict_message, edit_page, shown_input, shown_values, three_way
from warehouse.web.forms import DateField, accepted, posted, refuse, reporting
from warehouse.web.paging import page_of, sorted_page_of
from warehouse.web.shown_once import redirect_showing, shown_once

PER_PAGE, CHARTED = 50, 60
JOB_COLUMNS = {
    "job": "code",
    "trip": "trip",
    "type": "type",
    "lines": "lines",
    "walking": "distance_m",
    "time": "seconds",
    "worker": "seat__worker__shown_name",
}
OPTIONS = ("type", "most", "relief", "only_needed", "uses_trips")


class WhenForm(forms.Form):
    date = DateField(required=False)
    shift = forms.CharField(required=False, max_length=40)
    team = forms.CharField(required=False)


class PlanForm(forms.Form):
    type = forms.ChoiceField(label="Jobs", required=False)
    relief = forms.ChoiceField(label="Those who walked most lately get", choices=Plan.Relief.choices)
    only_needed = forms.BooleanField(
        label="Only as many people as needed", required=False, help_text="Those with heavy days are left out first."
    )
    uses_trips = forms.BooleanField(label="Pick in the planned trips", required=False)

    def __init__(self, data: QueryDict | None, site: Site, types: list[Any], crew: list[planning.Candidate]) -> None:
        super().__init__(data)
        self.unit_m = METRES_PER_MILE if site.units == Site.Units.MILES else 1000
        self.fields["most"] = forms.FloatField(
            label=f"Most for one worker ({'mi' if site.units == Site.Units.MILES else 'km'})",
            required=False,
            min_value=planning.MIN_CAP_M / self.unit_m,
            max_value=planning.MAX_CAP_M / self.unit_m,
            help_text="If empty, the site's limits for a shift and a week hold. A number counts only walking in jobs.",
        )
        self.fields["most"].widget.attrs["placeholder"] = f"{site.max_shift_km * 1000 / self.unit_m:.3g}"
        named = [(name, f"{name} ({count:,})") for name, count in types if name]
        self.fields["type"].choices = [("", f"All open jobs ({sum(count for _, count in types):,})"), *named]  # type: ignore[attr-defined]
        names = {each.worker: f"hours_{site.public_id('worker', each.worker.pk)}" for each in crew}
        self.presets = {names[each.worker]: f"{each.hours:g}" if each.usually_does_jobs else "0" for each in crew}
        for each in crew:
            self.fields[names[each.worker]] = forms.FloatField(
                label=str(each.worker),
                required=False,
                min_value=0,
                max_value=planning.MAX_HOURS,
                initial=self.presets[names[each.worker]],
            )
        self.hours = {worker: self[name] for worker, name in names.items()}
        if data is not None:
            # The page may have shown another date's crew, so only the hours that were typed are taken from it.
            typed = three_way(
                shown_values(data), {name: data[name] for name in self.presets if name in data}, self.presets
            )
            self.data = data.dict() | self.presets | typed.edits

    def shown_input(self) -> str:
        return shown_input(self.presets)


def plans(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    # A date that was typed but not yet shown comes with the proposal.
    chosen = request.POST if "date" in request.POST else request.GET
    (when := WhenForm(chosen)).is_valid()
    menus = Selection(viewer, {})
    names, given = list(menus.shift_names()), when.cleaned_data
    day = given.get("date") or viewer.site.local_date(timezone.now() + timedelta(hours=8))
    shift = given.get("shift", "") if "shift" in chosen else next(iter(names), "")
    crew, taken = planning.crew_for(viewer, day, name=shift, team__name=given.get("team", ""))
    types = list(planning.open_jobs(viewer, day).order_by("type").values_list("type").annotate(Count("id")))
    form, new = PlanForm(posted(request), viewer.site, types, crew), Plan(date=day, shift=shift)
    form.initial = {name: request.GET[name] for name in OPTIONS if name in request.GET}

    def propose() -> None:
        if "date" in chosen and not given.get("date"):
            raise ValidationError("That is no date to plan for. Type it again.")
        values = form.cleaned_data
        new.max_m, new.relief = values["most"] and values["most"] * form.unit_m, values["relief"]
        new.keeps_site_limits = new.max_m is None
        new.only_needed, new.uses_trips = values["only_needed"], values["uses_trips"]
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
        "has_trips": viewer.sees(TripPlan).exclude(made_at=None).exists(),
        "in_plans": 0 if types else viewer.sees(Job).filter(end=None).count(),
    }
    page = page_of(request, viewer.sees(Plan).select_related("approved_by"), PER_PAGE)
    return render(request, "allocation/plans.html", context | {"form": form, "has_open": bool(types), "page": page})


@edit_page
def plan(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(viewer.sees(Plan), pk=pk)
    if request.method != "POST":
        return _plan_page(request, viewer, record, Merge())
    typed = dict(zip(request.POST.getlist("job"), request.POST.getlist("worker"), strict=False))
    stored = {code: worker or "" for code, worker in record.jobs.values_list("code", "seat__worker__shown_code")}
    merge = three_way(shown_values(request.POST), typed, stored)
    try:
        if merge.conflicts:
            raise ValidationError(f"Nothing was saved, since someone else has changed {some_of(merge.conflicts)} too.")
        was_approved = bool(record.approved_at)
        plan_changes.adjust(record, merge.edits)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return _plan_page(request, viewer, record, merge)
    if "approve" in request.POST:
        _approve(request, record, was_changed=bool(merge.edits))
    elif merge.edits:
        messages.success(
            request, "The plan was changed, and is a draft again." if was_approved else "The plan was changed."
        )
    return _go_on(request, record)


def _approve(request: HttpRequest, record: Plan, was_changed: bool) -> None:
    """The button confirms only what its page has said to be out of date."""
    to_confirm = _to_confirm(plan_changes.outdated(record))
    try:
        plan_changes.approve(
            record, cast(User, request.user), confirmed=set(to_confirm) <= set(request.POST["approve"].split())
        )
    except ValidationError as error:
        say = messages.error if was_changed else refuse
        say(request, f"The plan was not approved. {' '.join(error.messages)}")
    else:
        messages.success(request, "Approved. Download it, and assign the jobs in your WMS.")


def _to_confirm(found: list[plan_changes.Outdated]) -> list[str]:
    return [hashlib.sha256(repr(each).encode()).hexdigest()[:12] for each in found if each.needs_confirming]


def _go_on(request: HttpRequest, record: Plan) -> HttpResponse:
    """To the link whose click saved the form. A download starts from the page, so that this shows what was saved."""
    then = request.POST.get("then", "")
    if not (then.startswith("/") and url_has_allowed_host_and_scheme(then, None)):
        return redirect(request.get_full_path())
    if then.startswith(reverse("api:plans-jobs", args=[record.site.code, record.pk])):
        return redirect_showing(request, {"download": then}, request.get_full_path())
    return HttpResponseRedirect(then)


def _plan_page(request: HttpRequest, viewer: Viewer, record: Plan, unsaved: Merge) -> HttpResponse:
    loads, jobs, whose = loads_of(record), viewer.site.in_public_order(record.jobs.all()), request.GET.get("worker")
    left = jobs.filter(seat=None)
    if whose is not None:
        jobs = jobs.filter(seat__worker__shown_code=whose.replace("\0", "")) if whose else left
    page: Any = sorted_page_of(request, jobs, PER_PAGE, **JOB_COLUMNS)
    rows, names = job_rows(viewer, record, page), {row.worker: row.worker_name for row in loads}
    shown = {row.job: row.worker or "" for row in rows}
    for row in rows:
        if row.job in unsaved.conflicts:
            row.conflict = conflict_message(row.worker_name or "Nobody")
        if (worker := unsaved.edits.get(row.job)) is not None:
            row.worker, row.worker_name = worker, names.get(worker, worker)
    outdated = plan_changes.outdated(record)
    context = {
        "plan": record,
        "shown": shown_input(shown),
        "unsaved": bool(unsaved.edits),
        "outdated": outdated,
        "to_confirm": _to_confirm(outdated),
        "download": shown_once(request).get("download"),
        "need": need_of(record),
        "rotations": rotations_of(viewer, record),
        "loads": loads,
        "page": page,
        "rows": rows,
        "left": left.count(),
    }
    context |= {
        "heaviest": heaviest(loads, LoadRow.m_per_hour),
        "heaviest_before": heaviest(loads, LoadRow.before_m_per_hour),
        "whose": whose,
    }
    context |= {each.name: sum(map(each.of, loads)) for each in (LoadRow.jobs, LoadRow.distance_m, LoadRow.over_limit)}
    if loads:
        charted = sorted(loads, key=lambda row: -row.before_m_per_hour)[:CHARTED]
        context["figure"] = charts.planned_loads(viewer.site, charted, record.get_compared_with_display())
    return render(request, "allocation/plan.html", context)


@require_POST
def delete_plan(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The plan was deleted."):
        get_object_or_404(viewer.sees(Plan), pk=pk).delete()
    return redirect("plans", viewer.site.code)
