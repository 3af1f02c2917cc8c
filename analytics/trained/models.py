from django.core.files.base import ContentFile
from django.db import models, transaction

from mlcore.status.model_file import model_bytes, read_model


class Artifact(models.Model):
    """A model file that results were computed with. It outlives upgrades, so they can be computed again."""

    version = models.CharField(max_length=60, unique=True)
    file = models.FileField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.version

    @classmethod
    def shipped(cls) -> "Artifact":
        data = model_bytes(None)
        with transaction.atomic():
            artifact, new = cls.objects.get_or_create(version=read_model(data).version)
            if new:
                artifact.file.save(f"models/{artifact.version}.safetensors", ContentFile(data))
        return artifact

    def read(self) -> bytes:
        with self.file.storage.open(str(self.file.name)) as file:
            return file.read()
