from django.db import models


class Chunk(models.Model):
    name = models.CharField(max_length=200)
    offset = models.BigIntegerField()
    size = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "offset"], name="one_chunk_per_offset")]

    def __str__(self) -> str:
        return f"{self.name} at {self.offset}"
