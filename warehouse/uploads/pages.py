from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, Min
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from warehouse.periods import Period
from warehouse.readers.problems import BadFile
from warehouse.runs.models import ACTIVE, Run
from warehouse.sites.access import Viewer
from warehouse.uploads import questions, receiving, trials
from warehouse.uploads.alike import waiting_alike
from warehouse.uploads.examples import example_file
from warehouse.uploads.forms import MappingForm, UploadForm
from warehouse.uploads.models import Upload
from warehouse.uploads.preview_charts import floor_charts
from warehouse.uploads.previews import Preview
from warehouse.web.forms import accepted, posted, refuse, reporting
from warehouse.web.paging import page_of
from warehouse.workforce.models import Shift, overlapping

PER_PAGE = 50


def uploads(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    initial = {"kind": request.GET.get("kind", "traces")}
    form, received = UploadForm(posted(request), request.FILES or None, initial=initial, site=viewer.site), []

    def receive() -> None:
        kind, plan = form.cleaned_data["kind"], form.cleaned_data["plan"]
        plan = plan if kind == Upload.Kind.ANCHORS else None  # the field is hidden for other kinds
        held = "preview" in request.POST or trials.is_needed(viewer.site, kind)
        for file in form.cleaned_data["file"]:
            received.append(
                receiving.receive(viewer.site, kind, file, form.options, plan=plan, user=request.user, held=held)
            )
        if held and "preview" not in request.POST:
            _import_unless_surprising(request, received)

    if accepted(form, receive):
        if len(received) == 1 or "preview" in request.POST:
            return _to_preview(received[0], [each.pk for each in received[1:]])
        return redirect("uploads", viewer.site.code)
    page = page_of(request, viewer.sees(Upload).select_related("run", "user"), PER_PAGE)
    context = {"form": form, "page": page, "working": any(each.run.is_active for each in page)}
    context["waiting"] = questions.waiting_among(viewer.sees(Upload))
    return render(request, "uploads/uploads.html", context)


def upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload).select_related("run", "user"), pk=pk)
    if found.awaits_choices and found.kind == Upload.Kind.PLAN:
        return redirect(reverse("scale_plan", args=[viewer.site.code], query={"upload": pk}))
    if found.awaits_choices and found.kind == Upload.Kind.UNKNOWN:
        return redirect("uploads", viewer.site.code)
    if found.awaits_choices:
        return HttpResponseClientRefresh() if "HX-Request" in request.headers else _preview(request, viewer, found)
    if request.method == "POST":
        refuse(request, "This file was no longer waiting, so your choices were not used.")
        return redirect(request.path)
    analysis = viewer.sees(Run).filter(kind=Run.Kind.ANALYSIS, state__in=ACTIVE).last()
    context: dict[str, Any] = {"upload": found, "analysis": analysis}
    first_ms, last_ms = found.blocks.published().aggregate(Min("first_ms"), Max("last_ms")).values()
    if first_ms is not None:
        period = Period.of_fixes(first_ms, last_ms)
        dates = viewer.sees(Shift).filter(overlapping(period)).aggregate(first=Min("date"), last=Max("date"))
        context |= {"period": period, "dates": dates}
    return render(request, "uploads/upload.html", context)


def _preview(request: HttpRequest, viewer: Viewer, found: Upload) -> HttpResponse:
    seen, charts = receiving.preview_of(found), []
    try:
        charts = floor_charts(found, seen)
    except BadFile as error:
        seen.error, seen.asks_for = str(error), error.option
    consequences, agreement = _foreseen(found, seen)
    alike = waiting_alike(found, seen.header_row)
    # Once the form has been sent, its options are `afresh`, and say themselves whether to remember.
    initial = {"remember": not seen.options.get("afresh"), "others": request.GET.get("with", "").split(",")}
    form = MappingForm(posted(request), initial=initial | seen.options, site=viewer.site, preview=seen, alike=[*alike])

    def act() -> None:
        with transaction.atomic():
            others = _choose_for_others(form, alike) if "all" in request.POST else []
            receiving.set_options(found, form.options)
        if "check" not in request.POST:
            _import_unless_surprising(request, [*others, found], {found: request.POST.get("agreement", agreement)})

    if accepted(form, act):
        if "all" in request.POST:
            return redirect("uploads", viewer.site.code)
        return _to_preview(found, form.cleaned_data["others"] if "check" in request.POST else [])
    context = {"upload": found, "form": form, "preview": seen, "others": len(alike), "charts": charts}
    context |= {"floors": viewer.site.floors.all(), "consequences": consequences, "agreement": agreement}
    context["kinds"] = questions.TABLE_KINDS
    return render(request, "uploads/preview.html", context)


def _foreseen(found: Upload, seen: Preview) -> tuple[list[str], str]:
    """What the file would do to measured shifts, in sentences, and the agreement to that."""
    if (tried := trials.consequences(found, seen)) is not None:
        return tried.in_words(), tried.agreement
    if "agreement" in found.question:  # its import has stopped to ask
        return [found.question["text"]], found.question["agreement"]
    seen.notes.append(trials.ASKS_LATER)
    return [], trials.NOTHING


def _import_unless_surprising(
    request: HttpRequest, waiting: list[Upload], agreed: dict[Upload, str] | None = None
) -> None:
    for each in trials.import_unless_surprising(waiting, agreed):
        text = f"{each.name} is not imported yet, because it would change measured shifts. See its preview first."
        messages.warning(request, text, extra_tags="warn")


def _choose_for_others(form: MappingForm, header_rows: dict[Upload, int]) -> list[Upload]:
    if not form.cleaned_data["others"]:
        raise ValidationError("Tick the other files that are to be read the same way.")
    ticked = [other for other in header_rows if str(other.pk) in form.cleaned_data["others"]]
    for other in ticked:
        own_row = {"header_row": header_rows[other]} if form.cleaned_data["header_row"] else {}
        receiving.set_options(other, form.options_for_others | own_row)
    return ticked


def _to_preview(found: Upload, ticked: Sequence[object]) -> HttpResponse:
    query = {"with": ",".join(map(str, ticked))} if ticked else None
    return redirect(reverse("upload", args=[found.site.code, found.pk], query=query))


@require_POST
def discard_upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    with reporting(request, f"{found.name} was discarded."):
        receiving.discard(found)
    return redirect("uploads", viewer.site.code)


def rejected_rows(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    if not found.rejects:
        raise Http404
    return FileResponse(
        found.rejects.open("rb"), as_attachment=True, filename=f"rejected-{pk}.csv", content_type="text/csv"
    )


def template(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    return example_file(request.GET.get("kind", "traces"))
