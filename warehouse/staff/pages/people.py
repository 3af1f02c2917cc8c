"""The admin's pages for workers and their roles."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from warehouse.periods import ALWAYS
from warehouse.sites.access import Viewer
from warehouse.staff.forms import TeamRoleForm, WorkerField, offer_workers, suggestions
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import DateField, DateTimeInput, accepted, posted, reporting, searched
from warehouse.web.paging import page_of
from warehouse.workforce import people as edits
from warehouse.workforce.careers import history_of
from warehouse.workforce.models import IN_FORCE, Alias, Posting, Worker
from warehouse.workforce.naming import held, without_stand_ins
from warehouse.workforce.postings import ALWAYS_SINCE

PER_PAGE = 100


class WorkerForm(EditForm, TeamRoleForm, forms.ModelForm):
    since = DateField(label="As of", required=False, help_text="For a new team, role or employer. Empty: today.")
    field_order = ["code", "name"]
    not_stored = ["since"]

    class Meta:
        model = Worker
        fields = ["code", "name"]


class AliasForm(forms.Form):
    kind = forms.ChoiceField(choices=Alias.Kind.choices[:2])
    value = forms.CharField(label="Code", max_length=100)
    since = forms.DateTimeField(
        label="From", required=False, widget=DateTimeInput, help_text="Empty: always, or now if it was someone else's."
    )


class MergeForm(forms.Form):
    duplicate = WorkerField(help_text="All that is theirs becomes this worker's.")


class ArchiveForm(forms.Form):
    last_day = DateField()


def people(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = WorkerForm(posted(request), instance=Worker(site=viewer.site))
    del form.fields["since"]
    if accepted(form, lambda: _save(form)):
        messages.success(
            request, f"{form.instance.real_name} was added. Give them a badge or a tag, or name them in a roster."
        )
        return redirect("person", viewer.site.code, form.instance.pk)
    workers, search, archived = (
        viewer.sees(Worker).select_related("team", "role"),
        searched(request),
        "archived" in request.GET,
    )
    words = Q(
        *((f"{name}__icontains", search) for name in ("code", "name", "team__name", "role__name", "employer")),
        _connector=Q.OR,
    )
    found = workers.filter(words | Q(pk__in=viewer.sees(Alias).filter(value__iexact=search).values("worker")))
    left = Q(works_until__lte=timezone.now())
    context = {
        "form": form,
        "search": search,
        "archived": archived,
        "leavers": workers.filter(left).count(),
        "standing_in": workers.filter(origin=Worker.Origin.STAND_IN).exists(),
        "page": page_of(request, found.filter(left if archived else ~left), PER_PAGE),
    }
    return render(request, "workforce/people.html", context | suggestions(viewer))


@edit_page
def person(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    workers = without_stand_ins(viewer.sees(Worker))
    worker, button = (
        get_object_or_404(workers, pk=pk),
        next((name for name in ("alias", "merge", "archive") if name in request.POST), ""),
    )
    form = WorkerForm(
        None if button else posted(request), instance=workers.get(pk=pk), initial=TeamRoleForm.showing(worker)
    )
    alias, merge = AliasForm(posted(request, "alias")), MergeForm(posted(request, "merge"))
    archive = ArchiveForm(posted(request, "archive"), initial={"last_day": viewer.site.local_date(timezone.now())})
    offer_workers(merge, viewer, but=worker)
    for each, act, done in (
        (
            form,
            lambda: _save(form),
            "Saved. Shifts before a change of team, role or employer keep what they had.",
        ),
        (alias, lambda: edits.give_alias(worker, **alias.cleaned_data), "The alias was added."),
        (merge, lambda: edits.merge(worker, merge.cleaned_data["duplicate"]), "The two are now one worker."),
        (archive, lambda: edits.archive(worker, archive.cleaned_data["last_day"]), "Their last day was saved."),
    ):
        if accepted(each, act):
            messages.success(request, done)
            return redirect("person", viewer.site.code, pk)
    assignments = worker.assignments.filter(IN_FORCE).select_related("tag", "upload").order_by("-start")
    values = worker.aliases.values("value")
    context: dict[str, Any] = {
        "worker": worker,
        "form": form,
        "alias": alias,
        "merge": merge,
        "archive": archive,
        "always": ALWAYS,
        "first_day": ALWAYS_SINCE,
        "aliases": [pair for pair in held(viewer.sees(Alias).filter(value__in=values)) if pair[0].worker_id == pk],
        "postings": history_of(worker)[::-1],
        "page": page_of(request, assignments, PER_PAGE),
    }
    return render(request, "workforce/person.html", context | suggestions(viewer))


@transaction.atomic
def _save(form: WorkerForm) -> None:
    for name, value in form.place(form.instance.site).items():
        setattr(form.instance, name, value)
    edits.save_worker(form.instance, form.cleaned_data.get("since"))


@require_POST
def delete_person(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(viewer.sees(Worker), pk=pk)
    with reporting(request, f"{worker.real_name} was removed."):
        edits.delete_worker(worker)
    return redirect("people", viewer.site.code)


@require_POST
def restore_person(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "They are back."):
        edits.archive(get_object_or_404(viewer.sees(Worker), pk=pk), None)
    return redirect("person", viewer.site.code, pk)


@require_POST
def delete_alias(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    alias = get_object_or_404(viewer.sees(Alias), pk=pk)
    with reporting(request, "The alias was removed."):
        edits.delete_alias(alias)
    return redirect("person", viewer.site.code, alias.worker_id)


@require_POST
def delete_posting(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    posting = get_object_or_404(Posting, worker__in=viewer.sees(Worker), pk=pk)
    with reporting(request, "That change was taken back."):
        edits.delete_posting(posting)
    return redirect("person", viewer.site.code, posting.worker_id)
