from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.feeds.models import Expected, Source
from warehouse.feeds.sources import remove_source, save_source
from warehouse.sites.access import Viewer
from warehouse.uploads.forms import SourceOptions
from warehouse.uploads.models import SavedMapping
from warehouse.uploads.remembering import current, forget, in_words
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import accepted, posted


class ColumnsField(forms.JSONField):
    widget = forms.TextInput

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(value) if value else ""


class SourceForm(EditForm, SourceOptions):
    name = forms.SlugField(max_length=40, help_text="As feeds and commands give it.")
    columns = ColumnsField(required=False, help_text='Where they are not recognised, as in {"x": "East", "z": ""}.')
    field_order = ["name"]


@edit_page
def sources(request: HttpRequest, viewer: Viewer, pk: int | None = None) -> HttpResponse:
    source = get_object_or_404(viewer.sees(Source), pk=pk) if pk else Source(site=viewer.site)
    form = SourceForm(posted(request), initial=source.options | {"name": source.name})
    if accepted(form, lambda: save_source(source, form.cleaned_data["name"], form.options)):
        messages.success(request, "The source was saved. It applies to what comes from now on.")
        if pk and "name" in form.edits:
            messages.info(request, f"Feeds and commands must now name it “{source}”.")
        return redirect("sources", viewer.site.code)
    context = {
        "form": form,
        "editing": pk,
        "sources": [(each, in_words(each.options)) for each in viewer.sees(Source)],
        "readings": [
            (each, in_words(each.options)) for each in current(viewer.sees(SavedMapping)).select_related("upload")
        ],
        "expected": viewer.sees(Expected),
        "address": request.build_absolute_uri(f"/api/v1/sites/{viewer.site.code}/fixes/"),
    }
    return render(request, "feeds/sources.html", context)


def _removed(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    messages.success(request, "It was removed. What has been imported stays.")
    return redirect("sources", viewer.site.code)


@require_POST
def delete_source(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    remove_source(get_object_or_404(viewer.sees(Source), pk=pk))
    return _removed(request, viewer)


@require_POST
def forget_reading(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    forget(get_object_or_404(viewer.sees(SavedMapping), pk=pk))
    return _removed(request, viewer)


@require_POST
def stop_expecting(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    get_object_or_404(viewer.sees(Expected), pk=pk).delete()
    return _removed(request, viewer)
