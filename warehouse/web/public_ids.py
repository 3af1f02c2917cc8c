"""Public ids in the API. `warehouse.sites.public_ids` makes them."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from warehouse.web.site_api import SiteViewSet


class ByPublicId(SiteViewSet):
    """Turns the public id in the address into the primary key."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "pk" in kwargs:
            kind: Any = self.model._meta.model_name
            self.kwargs["pk"] = self.viewer.site.pk_of(kind, int(kwargs["pk"]))


class OwnPublicId(serializers.IntegerField):
    def __init__(self) -> None:
        super().__init__(source="*", read_only=True)

    def to_representation(self, record: Any) -> int:
        return self.context["view"].viewer.site.public_id(record._meta.model_name, record.pk)


class RecordByPublicId(serializers.PrimaryKeyRelatedField):
    """Another record that the viewer sees."""

    def get_queryset(self) -> QuerySet[Any]:
        assert self.queryset is not None
        return self.context["view"].viewer.sees(self.queryset.model)

    def use_pk_only_optimization(self) -> bool:
        return False

    def to_representation(self, record: Any) -> int:
        return self.context["view"].viewer.site.public_id(record._meta.model_name, record.pk)

    def to_internal_value(self, data: Any) -> Any:
        rows, public_id = self.get_queryset(), serializers.IntegerField().run_validation(data)
        pk = self.context["view"].viewer.site.pk_of(rows.model._meta.model_name, public_id)
        return rows.filter(pk=pk).first() or self.fail("does_not_exist", pk_value=public_id)
