from collections.abc import Iterable

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, Team, Worker

# Days with work after a change. While more are to come, nothing is claimed before the first, or ruled out before the
# second, since each look at a few noisy days is another chance of being misled.
DAYS_TO_CLAIM, DAYS_TO_RULE_OUT = 5, 10


class Change(models.Model):
    """Something that a site really did, from a date."""

    SHARED = True  # `recording.changes_seen_by` narrows it to a member's teams

    site = models.ForeignKey(Site, models.CASCADE, related_name="changes")
    name = models.CharField("what changed", max_length=200)
    date = models.DateField("first day", help_text="The first date on which people worked the new way.")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+")
    notes = models.TextField(blank=True, max_length=2000)
    swaps = models.JSONField(default=list, blank=True, help_text="Pairs of locations whose goods changed places.")
    proposal = models.CharField(max_length=200, blank=True, help_text="The key of the proposal that it carries out.")
    forecast_percent = models.FloatField(
        "expected saving (%)",
        null=True,
        blank=True,
        validators=[MinValueValidator(-100), MaxValueValidator(100)],
        help_text="Of the walking. For a proposal, of the travel in jobs.",
    )
    forecast_low_percent = models.FloatField(null=True, blank=True)
    forecast_high_percent = models.FloatField(null=True, blank=True)
    proposed_swaps = models.JSONField(null=True, blank=True, help_text="The fields of `forecasts.ProposedSwaps`.")
    inputs = models.CharField(max_length=64, blank=True, help_text="A digest of what its results were made from.")

    class Meta:
        ordering = ["-date", "-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def holds_goods_equal(self) -> bool:
        """Whether its `amounts` are of measured shifts, and follow the goods back to their bins on a map."""
        caveats = self.results.filter(min_team_size=0).values_list("caveats", flat=True)
        unequal = {Caveat.MODELLED, Caveat.NO_JOBS, Caveat.NO_MAP, Caveat.GOODS_NOT_FOLLOWED}
        return any(unequal.isdisjoint(each) for each in caveats)

    def set_forecast(self, shares: Iterable[float | None]) -> None:
        """From the share that is saved, and the low and the high end of its range."""
        percents = (each and round(100 * each, 2) for each in shares)
        self.forecast_percent, self.forecast_low_percent, self.forecast_high_percent = percents


class Baseline(models.Model):
    """Where goods lay before a change. It outlives the jobs that told it."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="+")
    terms = models.CharField(max_length=64, help_text="A digest of the change's date and swaps.")
    inputs = models.CharField(max_length=64, help_text="A digest of the jobs and the layout before it.")
    goods = models.BinaryField(help_text="Parquet of job type, SKU, location and picks.")
    drop_offs = models.JSONField(default=list, help_text="Each is a floor's id, and the fields of a `FoundDropOff`.")
    counted = models.JSONField(default=dict, help_text="For each date, a digest of what its amounts were made from.")

    def __str__(self) -> str:
        return f"Baseline of change {self.pk}"


class Amounts(models.Model):
    """A shift's work, with goods and aisles as they were before a change. Without tags, it is a WMS user's day."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="amounts")
    date = models.DateField()
    shift = models.ForeignKey(Shift, models.CASCADE, null=True, blank=True, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="+")
    person = models.BigIntegerField(help_text="Tells people apart, also WMS users who are no known worker.")
    orders = models.PositiveIntegerField()
    lines = models.JSONField(help_text="In each region of the hall, and last those that are not on the map.")
    route_m = models.FloatField(help_text="Each order on its own, in its best sequence.")
    other_work_m = models.FloatField(default=0, help_text="The part of that in put-aways and other jobs without picks.")
    modelled_m = models.FloatField(default=0, help_text="Without tags: the trips as they were confirmed.")
    confirming_s = models.FloatField(default=0, help_text="Without tags: the time between confirmations.")

    def __str__(self) -> str:
        return f"Amounts {self.pk}"


class Verdict(models.TextChoices):
    LESS = "less", "Less walking"
    MORE = "more", "More walking"
    NO_EFFECT = "no_effect", "No effect shows"
    TOO_EARLY = "too_early", "Too early to tell"
    TOO_FEW_DAYS = "too_few_days", "Cannot be told"


class Caveat(models.TextChoices):
    MODELLED = (
        "modelled",
        "No tags measured this. Walking is modelled from the map and the order of confirmations, so detours and "
        "errands are not in it.",
    )
    NO_JOBS = (
        "no_jobs",
        "No jobs from a WMS are known, so only hours and crew are held equal. Less work would look like a saving, "
        "so none is priced.",
    )
    NO_MAP = (
        "no_map",
        "Without a map of bins and aisles, the routes' length is not held equal. Demand for nearer goods would look "
        "like a saving.",
    )
    GOODS_NOT_FOLLOWED = (
        "goods_not_followed",
        "The jobs name no SKUs, and no swaps are recorded. If goods were moved, their shorter routes count as easier "
        "work, and the saving is missed.",
    )
    OTHER_MODEL = "other_model", "The shifts were not all measured with the same model, which may shift their distance."
    SAME_DATE = "same_date", "Another change has the same date, so this is the effect of both."
    CUT_SHORT = "cut_short", "Fewer days are compared than usual, to keep another recorded change out."


class Result(models.Model):
    """A change's effect on one team, or with none, on everyone. In a `change`, -0.05 is 5 % less for the same work."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="results")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    min_team_size = models.PositiveSmallIntegerField(help_text="Of the team totals that it rests on; 0 for all shifts.")
    first_day = models.DateField()
    last_day = models.DateField()
    is_open = models.BooleanField(help_text="More days will be added.")
    days_before = models.PositiveSmallIntegerField()
    days_after = models.PositiveSmallIntegerField()
    days_per_year = models.FloatField(help_text="With work, as often as before the change.")
    travel_share = models.FloatField(null=True, blank=True, help_text="Of the walking before, that was travel to pick.")
    caveats = models.JSONField()
    days = models.JSONField(help_text="Each date's shifts, with their actual and expected metres and seconds.")

    walked_m = models.FloatField(default=0, help_text="After the change.")
    walking_change = models.FloatField(null=True, blank=True)
    walking_low = models.FloatField(null=True, blank=True, help_text="Of the 90 % interval.")
    walking_high = models.FloatField(null=True, blank=True)
    time_s = models.FloatField(default=0, help_text="After the change: in jobs, or where none are known, travelling.")
    time_change = models.FloatField(null=True, blank=True)
    time_low = models.FloatField(null=True, blank=True)
    time_high = models.FloatField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Result {self.pk}"

    @property
    def verdict(self) -> Verdict:
        if self.walking_low is None or self.walking_high is None:
            is_waiting = self.is_open and self.days_after < DAYS_TO_CLAIM and self.days_per_year
            return Verdict.TOO_EARLY if is_waiting else Verdict.TOO_FEW_DAYS
        if self.walking_high < 0 or self.walking_low > 0:
            return Verdict.LESS if self.walking_high < 0 else Verdict.MORE
        return Verdict.TOO_EARLY if self.is_open and self.days_after < DAYS_TO_RULE_OUT else Verdict.NO_EFFECT
