from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.sites.access import Viewer, not_for_kiosks, sites_of
from warehouse.sites.members import add_member
from warehouse.sites.models import SETTINGS, Membership, Role, Site, time_zones
from warehouse.web.forms import TimeInput, accepted, posted, reporting
from warehouse.workforce.changes import save_site
from warehouse.workforce.forms import WorkerField, offer_workers

OWN_ROLE = "Ask another admin to change your own membership."


class SettingsForm(forms.ModelForm):
    timezone = forms.ChoiceField(
        label="Time zone", choices=lambda: [("", ""), *((zone, zone) for zone in time_zones())]
    )

    class Meta:
        model = Site
        fields = SETTINGS
        widgets = {"nightly_at": TimeInput}


class NewSiteForm(SettingsForm):
    class Meta:
        model = Site
        fields = ["name", "code", "timezone", "units"]


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="A new login gets a generated password.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MANAGER, widget=forms.Select({"data-kinds": ""}))
    worker = WorkerField(required=False, help_text="Whose login it is.")


@not_for_kiosks
def home(request: HttpRequest) -> HttpResponse:
    sites = list(sites_of(request.user)[:2])
    return redirect("overview", sites[0].code) if len(sites) == 1 else redirect("site_list")


@not_for_kiosks
def site_list(request: HttpRequest) -> HttpResponse:
    form = NewSiteForm(posted(request))
    if form.is_bound and not request.user.is_superuser:
        raise PermissionDenied
    if form.is_valid():
        return redirect("overview", form.save().code)
    return render(request, "sites/list.html", {"sites": sites_of(request.user), "form": form})


def site_settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    # A copy, so that refused values do not show in the rest of the page.
    form = SettingsForm(posted(request), instance=Site.objects.get(pk=viewer.site.pk))
    if accepted(form, lambda: save_site(form.instance)):
        messages.success(request, "The settings were saved.")
        return redirect("site_settings", viewer.site.code)
    return render(request, "sites/settings.html", {"form": form})


def members(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = MemberForm(posted(request), initial=request.GET.dict())
    offer_workers(form, viewer)
    added: dict[str, str] = {}

    def add() -> None:
        if form.cleaned_data["role"] != Role.WORKER:
            form.cleaned_data["worker"] = None  # the field is hidden then
        if form.cleaned_data["username"] == request.user.get_username():
            raise ValidationError(OWN_ROLE)
        added.update(form.cleaned_data, password=add_member(viewer.site, **form.cleaned_data))

    if accepted(form, add):
        offer_workers(form := MemberForm(), viewer)
    rows = viewer.sees(Membership).select_related("user", "worker").order_by("user__username")
    return render(request, "sites/members.html", {"form": form, "added": added, "members": rows})


@require_POST
def delete_member(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    membership = get_object_or_404(viewer.sees(Membership), pk=pk)
    with reporting(request, f"{membership.user} no longer sees this site."):
        if membership.user == request.user:
            raise ValidationError(OWN_ROLE)
        membership.delete()
    return redirect("members", viewer.site.code)
