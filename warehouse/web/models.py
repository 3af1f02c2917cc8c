from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form or an API request that was received, so that a repeat of it gets the same answer and does nothing."""

    key = models.CharField(max_length=64, primary_key=True)  # a keyed hash of who sent what to where
    body_digest = models.CharField(max_length=64)
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    response = models.BinaryField(null=True)  # encrypted; null while the request is being worked on

    def __str__(self) -> str:
        return self.key
