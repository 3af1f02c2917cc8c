from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.viewsets import GenericViewSet

from warehouse.audit.recording import record
from warehouse.sites.access import OFFICE, sites_of, viewer_for
from warehouse.sites.models import PRIVACY, RETENTION, SETTINGS, Site
from warehouse.web.dry_runs import count_consequences, is_dry_run
from warehouse.web.editing import locked
from warehouse.workforce.changes import save_site


class SiteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = ["code", *SETTINGS, *PRIVACY, "simulated"]
        read_only_fields = ["simulated"]

    def to_representation(self, site: Site) -> dict[str, Any]:
        shown = super().to_representation(site)
        if site.labour_cost_per_hour and viewer_for(self.context["request"].user, site.code).role not in OFFICE:
            shown["labour_cost_per_hour"] = None
        return shown

    def create(self, values: dict[str, Any]) -> Site:
        Site(code=values["code"]).check_code_is_free()
        return super().create(values)

    def update(self, site: Site, values: dict[str, Any]) -> Site:
        if values.get("code", site.code) != site.code:
            raise serializers.ValidationError({"code": "A site's code is permanent."})
        with locked(site):
            vars(site).update(values)
            site.retention_chosen |= bool(values.keys() & set(RETENTION))
            save_site(site)
        return site


class Sites(
    mixins.ListModelMixin, mixins.CreateModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin, GenericViewSet
):
    """The sites that you are a member of. Only the installation's admins add one."""

    serializer_class = SiteSerializer
    lookup_field = "code"
    lookup_value_regex = r"[-a-zA-Z0-9_]+"

    def get_queryset(self) -> QuerySet[Site]:
        return sites_of(self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        count_consequences(self, request)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        changed = request.method not in SAFE_METHODS and response.status_code == 200 and not is_dry_run(request)
        if changed and "code" in self.kwargs:
            record(viewer_for(request.user, self.kwargs["code"]), request, response)
        return super().finalize_response(request, response, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        code = self.kwargs.get("code")
        is_admin = viewer_for(request.user, code).is_admin if code else request.user.is_superuser
        if not is_admin and request.method not in SAFE_METHODS:
            self.permission_denied(request, "Only an admin may do this.")
