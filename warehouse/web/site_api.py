"""The base of every API view below a site."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from django.db.models import Model, QuerySet
from django.utils import timezone
from rest_framework import mixins, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from warehouse.audit.recording import record
from warehouse.audit.subjects import subject_of
from warehouse.sites.access import ADMINS, STAFF, Viewer, viewer_for
from warehouse.spelling import spelled
from warehouse.web.dry_runs import count_consequences, is_dry_run
from warehouse.web.editing import locked
from warehouse.workforce.models import JobRole, Team, Worker


class SiteViewSet(GenericViewSet):
    """`readers` and `writers` are roles. Times come and go in the site's zone."""

    model: type[Model]
    readers: Collection[str] = ADMINS
    writers: Collection[str] = ADMINS
    lookup_value_regex = r"[0-9]{1,18}"

    @cached_property
    def viewer(self) -> Viewer:
        return viewer_for(self.request.user, self.kwargs["code"])

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        with timezone.override(None):  # so that the site's zone ends with the request
            return super().dispatch(*args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.subject = subject_of(self.viewer, request)
        if self.action in ("update", "partial_update"):
            # Otherwise the fields that were not given could overwrite a change that came in between.
            method = str(request.method).lower()
            setattr(self, method, locked(self.viewer.site)(getattr(self, method)))
        count_consequences(self, request)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not self.viewer.may(self.readers if request.method in SAFE_METHODS else self.writers):
            hidden = self.viewer.totals_only or not self.viewer.sees_names
            privacy = ", or its privacy setting forbids it" if hidden else ""
            self.permission_denied(request, f"The role “{self.viewer.role}” may not do this on this site{privacy}.")
        timezone.activate(self.viewer.site.zone)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if response.status_code < 400 and request.method != "OPTIONS" and not is_dry_run(request):
            record(self.viewer, request, response, self.subject)
        return super().finalize_response(request, response, *args, **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.model._default_manager.none()
        return self.viewer.sees(self.model)

    def given(self, serializer_class: type[serializers.Serializer]) -> Mapping[str, Any]:
        return valid(serializer_class, self.request.data, self.get_serializer_context())

    def answer(self, row: Model, status: int = 200) -> Response:
        assert self.serializer_class
        return Response(self.serializer_class(row, context=self.get_serializer_context()).data, status)


class Readable(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    readers: Collection[str] = STAFF


class Editable(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, Readable):
    def store(self, row: Any, given: dict[str, Any]) -> None:
        raise NotImplementedError

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = self.model(site=self.viewer.site)
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        self.store(serializer.instance, serializer.validated_data)


class SiteRecord(serializers.SlugRelatedField):
    """Another record of the same site, by its code or name."""

    def get_queryset(self) -> QuerySet[Any]:
        assert self.queryset is not None
        return self.context["view"].viewer.sees(self.queryset.model)

    def to_internal_value(self, data: Any) -> Any:
        """A worker, a team or a role is found in any letter case, and a worker before a tag that stands in."""
        rows = self.get_queryset()
        if rows.model not in (Worker, Team, JobRole) or not isinstance(data, str | int) or self.slug_field == "id":
            return super().to_internal_value(data)
        name = serializers.CharField(trim_whitespace=False).run_validation(data)
        found = sorted(spelled(rows, str(self.slug_field), name), key=lambda row: getattr(row, "is_stand_in", False))
        return found[0] if found else super().to_internal_value(data)


def valid(serializer_class: type[serializers.Serializer], data: Any, context: Any = None) -> Mapping[str, Any]:
    given = serializer_class(data=data, context=context or {})
    given.is_valid(raise_exception=True)
    return given.validated_data
