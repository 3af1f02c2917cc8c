"""The admin's pages for workers, tags and shift patterns."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from warehouse.periods import from_ms
from warehouse.sites.access import Viewer
from warehouse.traces.models import Tag, TraceBlock
from warehouse.web.forms import accepted, posted, reporting
from warehouse.workforce import changes
from warehouse.workforce.forms import AssignmentForm, DatesForm, PatternForm, WorkerForm, offer_workers
from warehouse.workforce.models import IN_FORCE, Assignment, ShiftPattern, Team, Worker
from warehouse.workforce.stand_ins import never_assigned
from warehouse.workforce.uncounted import looked_at, uncounted

PER_PAGE = 100


def people(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = WorkerForm(posted(request), instance=Worker(site=viewer.site))
    if accepted(form, lambda: _save_worker(form)):
        messages.success(request, f"{form.instance} was added. Assign them a tag, or name them in a roster.")
        return redirect("person", viewer.site.code, form.instance.pk)
    workers, search = viewer.sees(Worker).select_related("team"), request.GET.get("q", "").replace("\0", "").strip()
    found = workers.filter(Q(code__icontains=search) | Q(name__icontains=search) | Q(team__name__icontains=search))
    context = {
        "form": form,
        "teams": viewer.sees(Team),
        "search": search,
        "standing_in": workers.filter(origin=Worker.Origin.STAND_IN).exists(),
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "workforce/people.html", context)


def person(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    workers = viewer.sees(Worker).exclude(origin=Worker.Origin.STAND_IN)
    worker = get_object_or_404(workers, pk=pk)
    form = WorkerForm(posted(request), instance=workers.get(pk=pk), initial={"team_name": worker.team or ""})
    if accepted(form, lambda: _save_worker(form)):
        messages.success(request, "Saved. Past shifts keep the team that they had.")
        return redirect("person", viewer.site.code, pk)
    assignments = worker.assignments.filter(IN_FORCE).select_related("tag", "upload").order_by("-start")
    page = Paginator(assignments, PER_PAGE).get_page(request.GET.get("page"))
    return render(
        request, "workforce/person.html", {"worker": worker, "form": form, "teams": viewer.sees(Team), "page": page}
    )


@transaction.atomic
def _save_worker(form: WorkerForm) -> None:
    worker, team = form.instance, form.cleaned_data["team_name"]
    worker.team = worker.site.teams.get_or_create(name=team)[0] if team else None
    changes.save_worker(worker)


@require_POST
def delete_person(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(viewer.sees(Worker), pk=pk)
    with reporting(request, f"{worker} was removed."):
        changes.delete_worker(worker)
    return redirect("people", viewer.site.code)


def tags(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = AssignmentForm(posted(request), initial=request.GET.dict())
    offer_workers(form, viewer)
    if accepted(form, lambda: changes.assign_tag(**form.cleaned_data)):
        messages.success(request, "Tag {tag} was assigned to {worker}.".format(**form.cleaned_data))
        return redirect("tags", viewer.site.code)
    latest = Assignment.objects.filter(IN_FORCE, tag=OuterRef("pk"), start__lte=timezone.now()).order_by("-end")
    blocks = TraceBlock.objects.published().filter(tag=OuterRef("pk")).order_by("-hour", "-last_ms")
    rows: Any = viewer.sees(Tag).annotate(
        latest=Subquery(latest.values("pk")[:1]), last_ms=Subquery(blocks.values("last_ms")[:1])
    )
    page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
    held = viewer.sees(Assignment).select_related("worker").in_bulk([tag.latest for tag in page])
    context = {
        "form": form,
        "page": page,
        "rows": [(tag, held.get(tag.latest), tag.last_ms and from_ms(tag.last_ms)) for tag in page],
        "unassigned": never_assigned(viewer.sees(Tag)),
    }
    return render(request, "workforce/tags.html", context | _uncounted(request, viewer))


def uncounted_notice(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Fetched after the overview, which should not wait for it."""
    return render(request, "workforce/uncounted_notice.html", _uncounted(request, viewer))


def _uncounted(request: HttpRequest, viewer: Viewer) -> dict[str, Any]:
    dates = DatesForm({"first": request.GET.get("from"), "last": request.GET.get("to")})
    dates.is_valid()
    first, last = looked_at(viewer, dates.cleaned_data.get("first"), dates.cleaned_data.get("last"))
    stretches = uncounted(viewer, first, last)
    seconds = sum(each.period.length.total_seconds() for each in stretches)
    return {"first": first, "last": last, "stretches": stretches, "seconds": seconds}


@require_POST
def delete_assignment(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    assignment = get_object_or_404(viewer.sees(Assignment), pk=pk)
    with reporting(request, f"Tag {assignment.tag} no longer counts for {assignment.worker} in that time."):
        changes.unassign_tag(assignment)
    return redirect("person", viewer.site.code, assignment.worker_id)


def patterns(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = PatternForm(posted(request), instance=ShiftPattern(site=viewer.site), initial={"weekdays": list("1234567")})
    if accepted(form, lambda: changes.save_pattern(form.instance)):
        messages.success(request, f"The shift “{form.instance}” was added.")
        return redirect("patterns", viewer.site.code)
    return render(request, "workforce/patterns.html", {"form": form, "patterns": viewer.sees(ShiftPattern)})


@require_POST
def delete_pattern(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    pattern = get_object_or_404(viewer.sees(ShiftPattern), pk=pk)
    with reporting(request, f"The shift “{pattern}” was removed."):
        changes.delete_pattern(pattern)
    return redirect("patterns", viewer.site.code)
