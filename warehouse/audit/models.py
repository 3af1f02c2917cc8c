from django.db import models

from warehouse.sites.models import Site
from warehouse.workforce.models import Worker


class Entry(models.Model):
    """It keeps the username as text, so that it outlives the login."""

    class Act(models.TextChoices):
        VIEWED = "viewed"
        EXPORTED = "exported"
        CHANGED = "changed"

    site = models.ForeignKey(Site, models.CASCADE, related_name="log", db_index=False)
    at = models.DateTimeField(auto_now_add=True)
    who = models.CharField(max_length=260)
    act = models.CharField(max_length=10, choices=Act)
    what = models.CharField(max_length=100)
    address = models.CharField(max_length=400, blank=True)
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="log")

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["site", "id"], name="log_by_site")]

    def __str__(self) -> str:
        return f"{self.who} {self.act} {self.what}"
