from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from warehouse.sites.access import Viewer, not_for_kiosks, sites_of, viewer_for
from warehouse.sites.models import RETENTION, SETTINGS, Site, time_zones
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import TimeInput, accepted, posted
from warehouse.workforce.changes import save_site


class SettingsForm(EditForm, forms.ModelForm):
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
        fields = ["name", "code", "timezone", "units", *RETENTION]


@not_for_kiosks
def home(request: HttpRequest) -> HttpResponse:
    sites = list(sites_of(request.user)[:2])
    if len(sites) != 1:
        return redirect("site_list")
    is_empty = not (sites[0].tags.exists() or sites[0].shifts.exists())
    needs_setting_up = is_empty and viewer_for(request.user, sites[0].code).is_admin
    return redirect("checklist" if needs_setting_up else "overview", sites[0].code)


@edit_page
def site_settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    # A copy, so that refused values do not show in the rest of the page.
    form = SettingsForm(posted(request), instance=Site.objects.get(pk=viewer.site.pk))
    if accepted(form, lambda: save_site(form.instance)):
        messages.success(request, "The settings were saved.")
        return redirect("site_settings", viewer.site.code)
    return render(request, "sites/settings.html", {"form": form})
