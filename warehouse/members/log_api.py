from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet
from rest_framework import serializers

from warehouse.audit.models import Entry
from warehouse.sites.access import ADMINS
from warehouse.web.table_api import Downloadable


class EntrySerializer(serializers.ModelSerializer):
    worker = serializers.CharField(source="worker.shown_code", allow_null=True)

    class Meta:
        model = Entry
        fields = ["id", "at", "who", "act", "what", "address", "worker"]


class EntryFilter(FilterSet):
    q = CharFilter(method=lambda entries, name, search: entries.matching(search), label="As the page's search box")

    class Meta:
        model = Entry
        fields = ["who", "act"]


class Log(Downloadable):
    """Who viewed, exported or changed what, the latest first. The same view within five minutes is one entry."""

    model, serializer_class, readers = Entry, EntrySerializer, ADMINS
    filterset_class = EntryFilter

    def get_queryset(self) -> QuerySet[Entry]:
        return super().get_queryset().select_related("worker")
