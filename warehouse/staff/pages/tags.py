"""The admin's pages for tags and who wears them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Coalesce, Lower, NullIf
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from warehouse.periods import from_ms
from warehouse.sites.access import Viewer
from warehouse.staff.forms import WorkerField, offer_workers
from warehouse.traces.models import Tag, TagHour
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import DateTimeInput, accepted, posted, reporting, searched
from warehouse.web.paging import sorted_page_of
from warehouse.workforce import changes
from warehouse.workforce.models import IN_FORCE, Assignment
from warehouse.workforce.stand_ins import STANDING_IN, never_assigned, other_wearer

PER_PAGE = 100


def _tag_field() -> forms.CharField:
    return forms.CharField(max_length=100, widget=forms.TextInput({"list": "tags"}))


class AssignmentForm(forms.Form):
    worker = WorkerField()
    tag = _tag_field()
    start = forms.DateTimeField(label="From", required=False, widget=DateTimeInput, help_text="Empty: all of its past.")
    end = forms.DateTimeField(
        label="Until", required=False, widget=DateTimeInput, help_text="Empty: until it is docked or handed on."
    )
    own = forms.BooleanField(label="Their own tag", required=False, help_text="It stays theirs on the charger.")


class AssignmentEditForm(EditForm, AssignmentForm):
    pass


class TruckForm(forms.Form):
    code = _tag_field()
    kind = forms.ChoiceField(label="It is", choices=Tag.Kind.choices, initial=Tag.Kind.RIDE_ON)
    code.label = "Tag"


def _whose_it_was(form: AssignmentForm) -> str:
    """A sentence to append, if saving the form takes the tag from someone."""
    before = form.is_valid() and other_wearer(*(form.cleaned_data[name] for name in ("worker", "tag", "start")))
    return f" The tag was {before.real_name}'s." if before else ""


def tags(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = AssignmentForm(None if "truck" in request.POST else posted(request), initial=request.GET.dict())
    truck = TruckForm(posted(request, "truck"))
    offer_workers(form, viewer)
    taken = _whose_it_was(form)
    if accepted(form, lambda: changes.assign_tag(**form.cleaned_data)):
        messages.success(request, "Tag {tag} was assigned to {worker.real_name}.".format(**form.cleaned_data) + taken)
        return redirect("tags", viewer.site.code)
    if accepted(truck, lambda: changes.set_tag_kind(viewer.site, **truck.cleaned_data)):
        messages.success(request, "Saved. The shifts in which that tag was heard are analysed again.")
        return redirect("tags", viewer.site.code)
    latest = Assignment.objects.filter(IN_FORCE, tag=OuterRef("pk"), start__lte=timezone.now()).order_by("-end")
    hours, search = TagHour.objects.filter(tag=OuterRef("pk")).order_by("-hour"), searched(request)
    rows: Any = viewer.sees(Tag).filter(code__icontains=search)
    rows = rows.annotate(latest=Subquery(latest.values("pk")[:1]), last_ms=Subquery(hours.values("last_ms")[:1]))
    worn = latest.filter(tag__kind=Tag.Kind.WORN)
    wearer = Subquery(worn.values(name=Coalesce(NullIf("worker__name", Value("")), "worker__code"))[:1])
    page = sorted_page_of(request, rows, PER_PAGE, tag="code", last_heard="last_ms", last_worn_by=Lower(wearer))
    held = viewer.sees(Assignment).select_related("worker").in_bulk([tag.latest for tag in page])
    context = {
        **{"form": form, "truck": truck, "page": page, "search": search},
        "rows": [(tag, held.get(tag.latest), tag.last_ms and from_ms(tag.last_ms)) for tag in page],
        "standing_in": viewer.sees(Assignment).filter(STANDING_IN).exists(),
        "unassigned": never_assigned(viewer.sees(Tag)),
    }
    return render(request, "workforce/tags.html", context)


@edit_page
def assignment(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Assignment), pk=pk)
    own = found.ends == Assignment.Ends.NEVER and not found.until
    shown = {"worker": found.worker_id, "tag": found.tag.code, "start": found.since, "end": found.until, "own": own}
    form = AssignmentEditForm(posted(request), initial=shown)
    offer_workers(form, viewer)
    taken = _whose_it_was(form)
    if accepted(form, lambda: changes.reassign_tag(found, **form.cleaned_data)):
        messages.success(request, "The assignment was corrected, and the figures follow." + taken)
        return redirect("person", viewer.site.code, form.cleaned_data["worker"].pk)
    return render(request, "workforce/assignment.html", {"form": form, "assignment": found})


@require_POST
def delete_assignment(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Assignment), pk=pk)
    with reporting(request, f"Tag {found.tag} no longer counts for {found.worker.real_name} in that time."):
        changes.unassign_tag(found)
    return redirect("person", viewer.site.code, found.worker_id)
