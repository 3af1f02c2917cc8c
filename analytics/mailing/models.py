from django.conf import settings
from django.db import models

from warehouse.sites.access import Viewer
from warehouse.sites.models import Site


class Subscription(models.Model):
    class Every(models.TextChoices):
        DAY = "day", "Every day"
        WEEK = "week", "Every Monday"

    site = models.ForeignKey(Site, models.CASCADE, related_name="subscriptions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    address = models.EmailField(blank=True, help_text="Where an admin has it sent in place of their login's address.")
    every = models.CharField(max_length=5, choices=Every)
    sent_until = models.DateField(null=True, blank=True, help_text="The last date of the latest report.")
    problem = models.CharField(max_length=200, blank=True, help_text="Why the report that is due was not sent.")
    retry_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_subscription_a_site")]

    def __str__(self) -> str:
        return f"{self.user}: {self.get_every_display()}"

    def recipient(self, viewer: Viewer) -> str:
        """The address that it goes to. Only an admin can have reports sent out of the company."""
        return self.address if viewer.is_admin and self.address else self.user.email


class SentAlert(models.Model):
    """An alert that was emailed to the admins. It is deleted when the alert ends."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="sent_alerts")
    key = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="an_alert_is_told_once")]

    def __str__(self) -> str:
        return self.key
