from django.conf import settings
from django.db import models

from warehouse.sites.models import Site


class Subscription(models.Model):
    class Every(models.TextChoices):
        DAY = "day", "Every day"
        WEEK = "week", "Every Monday"

    site = models.ForeignKey(Site, models.CASCADE, related_name="subscriptions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    address = models.EmailField()
    every = models.CharField(max_length=5, choices=Every)
    sent_until = models.DateField(null=True, blank=True, help_text="The last date of the latest report.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_subscription_a_site")]

    def __str__(self) -> str:
        return f"{self.user}: {self.get_every_display()}"


class Told(models.Model):
    """An alert that the admins have been sent. It goes when the alert does."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="told")
    key = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="an_alert_is_told_once")]

    def __str__(self) -> str:
        return self.key
