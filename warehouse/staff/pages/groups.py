"""The admin's pages for teams and roles."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from warehouse.sites.access import Viewer
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import accepted, posted, reporting
from warehouse.workforce import groups as edits
from warehouse.workforce.models import JobRole, Team


class TeamForm(EditForm, forms.ModelForm):
    class Meta:
        model = Team
        fields = ["name"]


class RoleForm(EditForm, forms.ModelForm):
    class Meta:
        model = JobRole
        fields = ["name", "drives"]
        labels = {"drives": "Drives a ride-on truck"}


class MergeGroupsForm(forms.Form):
    duplicate: forms.ModelChoiceField = forms.ModelChoiceField(
        None, empty_label="", help_text="Its workers and shifts, past ones too, come here."
    )
    access = forms.ChoiceField(
        label="Members who see only one of the two", choices=[("", ""), *edits.Access.choices], required=False
    )

    def __init__(self, request: HttpRequest, viewer: Viewer, kept: edits.Group) -> None:
        super().__init__(posted(request, "merge"))
        self.fields["duplicate"].queryset = viewer.sees(type(kept)).exclude(pk=kept.pk)  # type: ignore[attr-defined]
        if not (isinstance(kept, Team) and viewer.site.memberships.filter(all_teams=False).exists()):
            del self.fields["access"]


def roles(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    present = Count("workers", filter=Q(workers__works_until__gt=timezone.now()))
    context = {
        name: viewer.sees(model).annotate(people=present).order_by("name")
        for name, model in (("teams", Team), ("roles", JobRole))
    }
    return render(request, "workforce/roles.html", context)


@edit_page
def team(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _group_page(request, viewer, TeamForm, pk)


@edit_page
def role(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _group_page(request, viewer, RoleForm, pk)


def _group_page(request: HttpRequest, viewer: Viewer, form_class: type[TeamForm | RoleForm], pk: int) -> HttpResponse:
    groups: QuerySet[Any] = viewer.sees(form_class.Meta.model)
    group = get_object_or_404(groups, pk=pk)
    form = form_class(None if "merge" in request.POST else posted(request), instance=groups.get(pk=pk))
    merge = MergeGroupsForm(request, viewer, group)
    for each, act, done in (
        (form, lambda: edits.save_group(form.instance), "Saved."),
        (merge, lambda: edits.merge_groups(group, **merge.cleaned_data), f"The two are now one, “{group}”."),
    ):
        if accepted(each, act):
            messages.success(request, done)
            return redirect("roles", viewer.site.code)
    context = {"group": group, "noun": edits.noun(group), "form": form, "merge": merge}
    return render(request, "workforce/group.html", context)


@require_POST
def delete_team(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _delete(request, get_object_or_404(viewer.sees(Team), pk=pk))


@require_POST
def delete_role(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _delete(request, get_object_or_404(viewer.sees(JobRole), pk=pk))


def _delete(request: HttpRequest, group: edits.Group) -> HttpResponse:
    with reporting(request, f"The {edits.noun(group)} “{group}” was removed."):
        edits.delete_group(group)
    return redirect("roles", group.site.code)
