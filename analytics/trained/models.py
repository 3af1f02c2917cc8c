from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import models, transaction

from mlcore import ModelError
from mlcore.methods import DEFAULT_METHOD, method_title
from mlcore.model_file import model_bytes, read_model, shipped_model
from mlcore.pdr.methods import DEFAULT_METHOD as PHONE_METHOD
from mlcore.training.phones.suitability import beats_base
from warehouse.sites.models import Site
from warehouse.workforce.models import Worker

SITE_METHODS = (DEFAULT_METHOD, "fixed")


class Artifact(models.Model):
    """A model file. It outlives upgrades, so that results can be computed again. A shipped one has no site,
    and only a personal one has a worker."""

    WORKER = "worker"

    class Origin(models.TextChoices):
        SHIPPED = "shipped"
        TRAINED = "trained", "Trained here"
        UPLOADED = "uploaded"

    site = models.ForeignKey(Site, models.CASCADE, null=True, blank=True, related_name="artifacts")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="artifacts")
    version = models.CharField(max_length=60)
    method = models.CharField(max_length=20)
    origin = models.CharField(max_length=10, choices=Origin)
    checksum = models.CharField(max_length=64, help_text="SHA-256 of the weights and the calibration.")
    provenance = models.JSONField(help_text="As the file states it.")
    scores = models.JSONField(default=list, blank=True, help_text="On held-out paths: its own, then the others'.")
    file = models.FileField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "version"], condition=models.Q(worker=None), name="site_has_a_model_once"
            ),
            models.UniqueConstraint(fields=["worker", "version"], name="worker_has_a_model_once"),
            models.UniqueConstraint(
                fields=["version"], condition=models.Q(site=None), name="shipped_model_is_kept_once"
            ),
        ]

    def __str__(self) -> str:
        return self.version

    @classmethod
    def keep(cls, site: Site | None, data: bytes, origin: str, worker: Worker | None = None) -> "Artifact":
        model = read_model(data)
        about = {"method": model.method, "origin": origin, "checksum": model.checksum, "provenance": model.provenance}
        with transaction.atomic():
            artifact, new = cls.objects.get_or_create(site=site, worker=worker, version=model.version, defaults=about)
            if new or not artifact.is_intact():
                artifact.file.delete(save=False)
                artifact.file.save(f"models/{artifact.pk}.safetensors", ContentFile(data))
        return artifact

    def is_intact(self) -> bool:
        with suppress(ModelError, FileNotFoundError):
            return read_model(self.read()).checksum == self.checksum
        return False

    def read(self) -> bytes:
        with self.file.storage.open(str(self.file.name)) as file:
            return file.read()

    @property
    def own_score(self) -> dict[str, Any] | None:
        return self.scores[0] if self.scores else None

    @property
    def held_out_error(self) -> float | None:
        return self.provenance["held_out_error"] if self.worker_id else (self.own_score or {}).get("mean_error")

    @property
    def is_worse(self) -> bool:
        """Than the model that was current when it was trained. A personal one: not clearly better than the base."""
        if self.worker_id:
            return not beats_base(self.provenance)
        return bool(self.scores) and self.scores[0]["mean_error"] > self.scores[1]["mean_error"]


class Choice(models.Model):
    """The model that a site's new shifts get, from then until the next choice. Without an artifact, the shipped one.

    With a worker, it is the model for that worker's phone.
    """

    WORKER = "worker"

    site = models.ForeignKey(Site, models.CASCADE, related_name="choices")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="+")
    method = models.CharField(max_length=20, default=DEFAULT_METHOD)
    artifact = models.ForeignKey(Artifact, models.RESTRICT, null=True, blank=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    rolled_back_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return str(
            self.artifact or ("the base model" if self.worker_id else f"{method_title(self.method)}, as shipped")
        )

    @classmethod
    def initial(cls, site: Site, worker: Worker | None = None) -> "Choice":
        return cls(site=site, worker=worker, method=PHONE_METHOD if worker else DEFAULT_METHOD)

    @classmethod
    def current(cls, site: Site, worker: Worker | None = None) -> "Choice":
        chosen = site.choices.filter(worker=worker, rolled_back_at=None).select_related("artifact").first()
        return chosen or cls.initial(site, worker)

    @property
    def name(self) -> str:
        """What `choosing.activate` takes."""
        return self.artifact.version if self.artifact else self.method

    def model(self) -> Artifact:
        return self.artifact or Artifact.keep(None, model_bytes(shipped_model(self.method)), Artifact.Origin.SHIPPED)
