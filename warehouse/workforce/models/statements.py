"""What imported files have said, so that a file which says it again changes nothing."""

from django.db import models

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.workforce.models.people import Worker


class Statement(models.Model):
    """What a list of workers or of tag assignments said on one matter. Edits leave it as it is.

    If its upload is undone, it passes to the next one that repeated it, with the records that it made.
    """

    class Matter(models.TextChoices):
        LISTED = "listed"
        NAME = "name"
        TEAM = "team"
        ROLE = "role"
        EMPLOYER = "employer"
        BADGE = "badge"
        WMS = "wms"
        TAG = "tag"
        LAST_DAY = "left_on"
        WEARER = "wearer"

    site = models.ForeignKey(Site, models.CASCADE, related_name="statements")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="statements")
    repeated_by = models.JSONField(default=list, blank=True, help_text="The ids of the later uploads that had it too.")
    # Empty once the worker was removed by hand, so that the same file does not bring them back.
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="statements")
    subject = models.CharField(max_length=32, help_text="A digest of the worker's id in the file, or of a tag's.")
    matter = models.CharField(max_length=10, choices=Matter)
    start = models.DateTimeField(default=ALWAYS.start)
    digest = models.CharField(max_length=32, help_text="Of the values as the file had them.")
    # For a name or a last day, which are stored on the worker and so have no records that an undo could delete.
    before = models.CharField(max_length=100, blank=True)
    after = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return f"{self.get_matter_display()} in {self.upload}"
