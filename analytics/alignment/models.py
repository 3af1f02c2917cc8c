from django.db import models

from warehouse.floors.models import Floor, LayoutChange
from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.traces.models import FrameCorrection, Tag
from warehouse.workforce.models import Assignment

NO_INPUTS = "It takes both tag positions and confirmed jobs."


class SiteAlignment(models.Model):
    """What the runs have read and learnt so far, and the site's choices. It names nobody."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="alignment")
    digest = models.CharField(max_length=64, blank=True, help_text="Of the inputs that the findings are current for.")
    days = models.JSONField(default=dict, help_text="By date, its `Day.stamp` when it was read.")
    uploads = models.JSONField(default=list, help_text="The ids of the traces and jobs that were read.")
    places = models.JSONField(default=dict, help_text="The bins, drop-offs and aisles, as `proposals.places` has them.")
    layout_revision = models.PositiveIntegerField(default=0, help_text="The one that accepted places were laid out in.")

    first_day = models.DateField(null=True, blank=True, help_text="Of the days that the next three fields are about.")
    last_day = models.DateField(null=True, blank=True)
    lines = models.PositiveIntegerField(default=0)
    explained = models.PositiveIntegerField(default=0, help_text="Confirmed while their user's tag stood at the bin.")
    reason = models.CharField(max_length=300, blank=True, default=NO_INPUTS, help_text="Why nothing was found.")

    accept_layout_nightly = models.BooleanField("accept new locations, drop-offs and aisles every night", default=False)
    accept_wearers_nightly = models.BooleanField("link tags to people every night", default=False)
    is_night_due = models.BooleanField(default=False, help_text="The next run accepts what these two allow.")

    def __str__(self) -> str:
        return f"Alignment of site {self.pk}"

    @classmethod
    def of(cls, site: Site) -> "SiteAlignment":
        """An unsaved one, for a site that has had no run."""
        return cls.objects.defer("places").filter(site=site).first() or cls(site=site)

    @property
    def explained_share(self) -> float | None:
        return self.explained / self.lines if self.lines else None


class Finding(models.Model):
    """Something that Footwork worked out about a site's set-up. Only admins see these, since they name people."""

    class Kind(models.TextChoices):
        """In the order in which they are accepted."""

        CLOCK = "clock"
        FRAME = "frame"
        SCALE = "scale"
        FRAME_SHIFT = "frame_shift", "Shifted frame"
        LOCATIONS = "locations"
        DROP_OFFS = "drop_offs", "Drop-offs"
        AISLES = "aisles"
        MISPLACED_BIN = "misplaced_bin"
        WEARER = "wearer"
        UNLINKED = "unlinked", "No tag found"

    class State(models.TextChoices):
        OPEN = "open"
        REVIEW = "review", "To review"  # it contradicts what a person entered
        APPLIED = "applied"
        DECLINED = "declined"  # undone or dismissed, so only a choice of this very finding applies it
        NOTED = "noted"  # there is nothing to apply
        ACCEPTING = "accepting"  # one of many links, which the next analysis makes
        UNDOING = "undoing"  # one of many links, which the next analysis takes back

    site = models.ForeignKey(Site, models.CASCADE, related_name="findings", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    sure = models.BooleanField()
    summary = models.CharField(max_length=500)
    grounds = models.CharField(max_length=500, blank=True, help_text="The evidence in words.")
    conflict = models.CharField(max_length=300, blank=True, help_text="What it contradicts.")
    evidence = models.JSONField(default=dict)
    change = models.JSONField(default=dict, help_text="What accepting it writes. Each kind has its own keys.")
    sources = models.JSONField(default=dict, help_text="By kind, the ids of the uploads that it rests on.")
    decided_at = models.DateTimeField(null=True, blank=True)

    floor = models.ForeignKey(Floor, models.CASCADE, null=True, blank=True, related_name="+")
    subject = models.CharField(max_length=100, blank=True, help_text="A WMS user, a bin, or which of a floor's bins.")
    tag = models.ForeignKey(Tag, models.CASCADE, null=True, blank=True, related_name="+")
    start = models.DateTimeField(default=ALWAYS.start)
    end = models.DateTimeField(default=ALWAYS.end)

    assignment = models.OneToOneField(Assignment, models.SET_NULL, null=True, blank=True, related_name="finding")
    layout_change = models.OneToOneField(LayoutChange, models.SET_NULL, null=True, blank=True, related_name="+")
    frame = models.OneToOneField(FrameCorrection, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["site", "kind", "end"], name="finding_by_kind")]

    def __str__(self) -> str:
        return self.summary

    @property
    def period(self) -> Period:
        return Period.between(self.start, self.end)

    @property
    def its_floor(self) -> Floor:
        """For the kinds that are about one."""
        assert self.floor
        return self.floor

    @property
    def summary_as_change(self) -> str:
        """For the list of changes to the layout."""
        return f"Accepted finding: {self.summary.removesuffix('.')}"

    @property
    def can_be_accepted(self) -> bool:
        if self.kind == self.Kind.WEARER:
            return self.state in (self.State.OPEN, self.State.DECLINED)
        return bool(self.change) and self.state not in (self.State.APPLIED, self.State.NOTED)


UNDECIDED = (Finding.State.OPEN, Finding.State.REVIEW, Finding.State.NOTED)
IN_EFFECT = (Finding.State.APPLIED, Finding.State.UNDOING)
UNDER_WAY = (Finding.State.ACCEPTING, Finding.State.UNDOING)
PERSONAL = (Finding.Kind.WEARER, Finding.Kind.UNLINKED)
LEARNT_LAYOUT = (Finding.Kind.LOCATIONS, Finding.Kind.DROP_OFFS, Finding.Kind.AISLES)
OF_FLOORS = (Finding.Kind.FRAME, Finding.Kind.SCALE, Finding.Kind.MISPLACED_BIN, *LEARNT_LAYOUT)
NIGHTLY = ["accept_layout_nightly", "accept_wearers_nightly"]
BY_KIND = models.Case(*(models.When(kind=kind, then=rank) for rank, kind in enumerate(Finding.Kind.values)))
