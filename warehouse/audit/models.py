from django.conf import settings
from django.db import models
from django.db.models import Q

from warehouse.sites.models import Site
from warehouse.workforce.models import Worker


class EntryQuerySet(models.QuerySet["Entry"]):
    def matching(self, search: str) -> "EntryQuerySet":
        """The entries that the log's search box finds."""
        if not search:
            return self
        texts = Q(who__icontains=search) | Q(what__icontains=search) | Q(address__icontains=search)
        return self.filter(texts | Q(act=search.lower()) | Q(worker__shown_code__iexact=search))


class Entry(models.Model):
    """A line of the access log. It keeps the username as text too, so that it outlives the login."""

    class Act(models.TextChoices):
        VIEWED = "viewed"
        EXPORTED = "exported"
        CHANGED = "changed"

    site = models.ForeignKey(Site, models.CASCADE, related_name="log", db_index=False)
    at = models.DateTimeField(auto_now_add=True)
    who = models.CharField(max_length=260)
    act = models.CharField(max_length=10, choices=Act)
    what = models.CharField(max_length=100)
    address = models.TextField(blank=True)
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="log")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Who did it."
    )
    login = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Whom it names."
    )
    by_worker = models.BooleanField(default=False, help_text="The worker's own login did it.")

    objects = EntryQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["site", "id"], name="log_by_site")]

    def __str__(self) -> str:
        return f"{self.who} {self.act} {self.what}"
