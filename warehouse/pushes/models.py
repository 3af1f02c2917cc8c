import secrets

from django.db import models, transaction

from warehouse.accounts.models import Token
from warehouse.sites.models import Site
from warehouse.workforce.models import Worker


class PushToken(models.Model):
    """Lets a phone add samples to one worker's shifts, and nothing else. Only a digest of the secret is kept."""

    WORKER = "worker"

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="push_tokens")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Push token {self.pk}"

    @classmethod
    @transaction.atomic
    def issue(cls, worker: Worker) -> str:
        """Returns the secret. The worker's earlier tokens stop working."""
        secret = secrets.token_urlsafe(32)
        worker.push_tokens.all().delete()
        cls.objects.create(site_id=worker.site_id, worker=worker, digest=Token.digest_of(secret))
        return secret


class PushedBatch(models.Model):
    """Samples that were acknowledged, and wait to be merged into a recording."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="pushed_batches")
    session = models.CharField(max_length=16, help_text="A digest of the app's ids for the phone and the recording.")
    received_at = models.DateTimeField()
    data = models.BinaryField(help_text="Packed rows of sensor, microseconds and three accelerations.")

    def __str__(self) -> str:
        return f"Pushed batch {self.pk}"
