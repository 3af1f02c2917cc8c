from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.viewsets import GenericViewSet

from warehouse.sites.access import sites_of, viewer_for
from warehouse.sites.models import SETTINGS, Site
from warehouse.workforce.changes import save_site


class SiteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = ["code", *SETTINGS, "simulated"]
        read_only_fields = ["simulated"]

    def update(self, site: Site, values: dict[str, Any]) -> Site:
        if values.get("code", site.code) != site.code:
            raise serializers.ValidationError({"code": "A site's code is permanent."})
        vars(site).update(values)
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

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        code = self.kwargs.get("code")
        is_admin = viewer_for(request.user, code).is_admin if code else request.user.is_superuser
        if not is_admin and request.method not in SAFE_METHODS:
            self.permission_denied(request, "Only an admin may do this.")
