import hashlib
import io
from datetime import timedelta
from typing import Any

import numpy as np
from django.db import models
from django.db.models import Exists, OuterRef, QuerySet

from mlcore import labelled
from warehouse.periods import Period
from warehouse.sites.models import Site


class LabelledPath(models.Model):
    """It has its own copy of the fixes, so it outlives the trace that it was cut from."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="labelled_paths", db_index=False)
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="labelled_paths")
    name = models.CharField(max_length=100)
    route = models.CharField(max_length=100, blank=True, help_text="Walks along the same route share this name.")
    length_m = models.FloatField(null=True, blank=True)
    seconds = models.FloatField()
    fixes = models.PositiveIntegerField()
    has_statuses = models.BooleanField()
    has_true_positions = models.BooleanField()
    fingerprint = models.CharField(max_length=64, help_text="Of the fixes alone.")
    tag = models.CharField(max_length=100, blank=True, help_text="With `start`, for one cut from a stored trace.")
    start = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    version = models.PositiveSmallIntegerField(default=1)
    data = models.BinaryField(help_text="A compressed .npz, without pickles.")

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["site", "fingerprint"], name="path_by_fingerprint")]
        constraints = [models.CheckConstraint(condition=models.Q(length_m__gte=0), name="path_length_is_not_negative")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of(cls, path: labelled.LabelledPath, **fields: Any) -> "LabelledPath":
        arrays: dict[str, Any] = {name: value for name, value in vars(path).items() if isinstance(value, np.ndarray)}
        np.savez_compressed(data := io.BytesIO(), **arrays)
        fixes_mm = np.rint(np.c_[path.t_s - path.t_s[0], path.xy_m] * 1000).astype("<i8")
        return cls(
            name=path.name,
            route=path.route,
            length_m=path.length_m,
            seconds=float(np.ptp(path.t_s)),
            fixes=len(path.t_s),
            has_statuses=path.status is not None,
            has_true_positions=path.true_xy_m is not None,
            fingerprint=hashlib.sha256(fixes_mm.tobytes()).hexdigest(),
            data=data.getvalue(),
            **fields,
        )

    @property
    def period(self) -> Period:
        assert self.start
        return Period(self.start, self.start + timedelta(seconds=self.seconds))

    def read(self) -> labelled.LabelledPath:
        return labelled.LabelledPath(
            self.name, length_m=self.length_m, route=self.route, **np.load(io.BytesIO(self.data))
        )

    def forget(self) -> None:
        """With earlier labels of the same fixes, which would otherwise take its place."""
        LabelledPath.objects.filter(site=self.site_id, fingerprint=self.fingerprint).delete()


def in_force(paths: QuerySet[LabelledPath]) -> QuerySet[LabelledPath]:
    """Later labels of the same fixes replace earlier ones, until their upload is undone."""
    later = LabelledPath.objects.filter(
        site=OuterRef("site"), fingerprint=OuterRef("fingerprint"), pk__gt=OuterRef("pk")
    )
    return paths.filter(~Exists(later))
