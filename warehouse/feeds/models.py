from django.db import models

from warehouse.sites.models import Site


class Source(models.Model):
    """A positioning system, with how to read what it sends."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="sources")
    name = models.SlugField(max_length=40, db_index=False)
    options = models.JSONField(default=dict, blank=True)
    heard_at = models.DateTimeField(null=True, blank=True, help_text="When a live fix last came.")
    problem = models.CharField(max_length=400, blank=True, help_text="Why live rows were last rejected.")
    problem_at = models.DateTimeField(null=True, blank=True)
    needs_setup_at = models.DateTimeField(
        null=True, blank=True, help_text="When it last sent only what cannot be read, or seemed to be in another unit."
    )
    topics = models.JSONField(default=list, blank=True, help_text="Every MQTT filter that was subscribed to for it.")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "name"],
                name="source_name_is_unique",
                violation_error_message="There is already a source of this name.",
            )
        ]

    def __str__(self) -> str:
        return self.name


class LiveBatch(models.Model):
    """Fixes that were acknowledged, and wait to be merged into blocks."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    source = models.CharField(max_length=40)
    received_at = models.DateTimeField()
    tags = models.PositiveIntegerField()
    fixes = models.PositiveIntegerField()
    rejections = models.JSONField(default=list)
    data = models.BinaryField(help_text="Parquet of tag, floor, t_ms, x_mm, y_mm and z_mm.")

    def __str__(self) -> str:
        return f"Batch {self.pk}"


class WatchedFile(models.Model):
    """A file of a watched folder, as it was when it was last looked at."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="watched_files")
    path = models.TextField(help_text="Within the folder.")
    stamp = models.CharField(max_length=60, help_text="Its size and the time of its last change.")
    upload = models.ForeignKey("uploads.Upload", models.SET_NULL, null=True, blank=True, related_name="watched")
    problem = models.CharField(max_length=400, blank=True, help_text="Why it was not taken in.")
    seen_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "path"], name="watched_file_is_listed_once")]

    def __str__(self) -> str:
        return self.path


class Expected(models.Model):
    """A kind of file that the watched folder gets. Without `by`, when it is due follows from when it has come."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="expected")
    kind = models.CharField(max_length=20)
    by = models.TimeField(null=True, blank=True, help_text="Every day, in local time.")
    arrivals = models.JSONField(default=list, help_text="The latest, in seconds since 1970, some hours apart.")
    since = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "kind"], name="kind_is_expected_once")]

    def __str__(self) -> str:
        return self.kind
