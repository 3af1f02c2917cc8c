from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.feeds.models import Expected, Source
from warehouse.sites.access import Viewer
from warehouse.uploads.forms import SourceOptions
from warehouse.uploads.models import Reading
from warehouse.uploads.receiving import given_options
from warehouse.uploads.remembering import in_words
from warehouse.web.forms import accepted, posted


class SourceForm(SourceOptions):
    name = forms.SlugField(max_length=40, help_text="As feeds and commands give it.")
    field_order = ["name"]


def save_source(source: Source, name: str, options: dict[str, Any]) -> None:
    source.name, source.options = name, given_options(options)
    source.validate_constraints()
    source.save()


def sources(request: HttpRequest, viewer: Viewer, pk: int | None = None) -> HttpResponse:
    source = get_object_or_404(viewer.sees(Source), pk=pk) if pk else Source(site=viewer.site)
    form = SourceForm(posted(request), initial=source.options | {"name": source.name})
    if accepted(form, lambda: save_source(source, form.cleaned_data["name"], form.options)):
        messages.success(request, "The source was saved. It applies to what comes from now on.")
        return redirect("sources", viewer.site.code)
    context = {
        "form": form,
        "editing": pk,
        "sources": [(each, in_words(each.options)) for each in viewer.sees(Source)],
        "readings": [(each, in_words(each.options)) for each in viewer.sees(Reading).select_related("upload")],
        "expected": viewer.sees(Expected),
        "address": request.build_absolute_uri(f"/api/v1/sites/{viewer.site.code}/fixes/"),
    }
    return render(request, "feeds/sources.html", context)


def _delete(request: HttpRequest, viewer: Viewer, model: Any, pk: int) -> HttpResponse:
    get_object_or_404(viewer.sees(model), pk=pk).delete()
    messages.success(request, "It was removed. What has been imported stays.")
    return redirect("sources", viewer.site.code)


@require_POST
def delete_source(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _delete(request, viewer, Source, pk)


@require_POST
def forget_reading(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _delete(request, viewer, Reading, pk)


@require_POST
def stop_expecting(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _delete(request, viewer, Expected, pk)
