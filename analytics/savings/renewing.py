"""Telling when savings and trips are out of date, and asking for new ones."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from zlib import crc32

from django.core.exceptions import ValidationError
from django.db.models import Count, Max, Min, Sum
from django.utils import timezone

from analytics.allocation.models import ShiftWork
from analytics.picking.floor_maps import marked_drop_offs
from analytics.picking.picks import HISTORY_DAYS, recent_period
from analytics.savings.models import OPTIONS, Assumptions, Forecast, Study, TripPlan
from analytics.savings.practice import recorded_practices
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import enqueue
from warehouse.sites.models import Site

MAX_COMBINATIONS = 20
DONE_SWAPS, PRACTICES, LATEST_WORK = "swaps that are done", "recorded changes", "the latest work"
# Work keeps coming in, also for the hours before a study. That outdates it only once a night has failed to renew it.
SETTLED_AFTER, FRESH_FOR = timedelta(hours=12), timedelta(hours=36)

Inputs = dict[str, int]  # a checksum of each, by what a page calls it


def done_swaps(site: Site) -> list[tuple[date, list[list[str]]]]:
    """The pairs of locations that were swapped, in order, each lot with its first date."""
    return list(site.changes.exclude(swaps=[]).order_by("date", "id").values_list("date", "swaps"))


def study_inputs(site: Site, made_at: datetime) -> Inputs:
    period, assumptions = recent_period(site), Assumptions.of(site)
    oldest = period and site.jobs.filter(end__gte=period.start).aggregate(Min("end"))  # retention may have come by
    settled_at = made_at - SETTLED_AFTER
    latest = site.jobs.filter(end__lt=settled_at).aggregate(latest=Max("end"))["latest"] or settled_at
    settled = latest - timedelta(days=HISTORY_DAYS), settled_at
    work = ShiftWork.objects.filter(site=site)
    return _checksums(
        {
            "jobs": site.jobs.filter(end__range=settled).aggregate(Max("id"), Count("id")),
            "layout": _layout(site),
            "bins' classes and locks": list(site.bin_rule_sheets.order_by("id").values_list("pk")),
            **_recorded(site),
            "assumptions": [getattr(assumptions, name) for name in Assumptions.REPLAYED],
            "measured shifts": (
                work.filter(shift__end__range=settled, routed_jobs__gt=0).aggregate(Sum("routed_travel_mm")),
                site.min_coverage_percent,
            ),
            LATEST_WORK: (site.done_jobs_revision, oldest, work.aggregate(Max("id"), Count("id"))),
        }
    )


def _recorded(site: Site) -> dict[str, object]:
    return {DONE_SWAPS: done_swaps(site), PRACTICES: recorded_practices(site)}


def changed_since(site: Site, study: Study) -> list[str]:
    """All that a new study would read differently."""
    return changed(study.inputs, study_inputs(site, study.made_at))


def outdating(study: Study, changes: list[str]) -> list[str]:
    """Those of the changes since a study that its readers should be warned of."""
    others = [name for name in changes if name != LATEST_WORK]
    return others or (changes if study.problem or timezone.now() - study.made_at > FRESH_FOR else [])


def _stored_study(site: Site) -> Study | None:
    return Study.objects.filter(site=site).only("inputs", "made_at").first()


def trip_inputs(site: Site) -> Inputs:
    return _checksums(
        {"open jobs": site.jobs.filter(end=None).aggregate(Max("id"), Count("id")), "layout": _layout(site)}
    )


def _layout(site: Site) -> tuple:
    """A change with a date counts once that has come."""
    begun = site.layout_changes.filter(since__lte=timezone.now()).count()
    return site.layout_revision, begun, marked_drop_offs(site)


def _checksums(inputs: dict[str, object]) -> Inputs:
    return {name: crc32(repr(value).encode()) for name, value in inputs.items()}


def changed(then: Inputs, now: Inputs) -> list[str]:
    return [name for name, checksum in now.items() if then.get(name) != checksum]


def latest_run(site: Site, kind: str) -> Run | None:
    """The one under way, or else the last."""
    runs = site.runs.filter(kind=kind)
    return runs.filter(state__in=ACTIVE).last() or runs.first()


def _request(site: Site, kind: str, reason: str) -> Run:
    """A run takes all that is waiting when it starts, so one in the queue is enough."""
    return site.runs.filter(kind=kind, state=Run.State.QUEUED).first() or enqueue(site, kind, reason)


def request_study(site: Site, reason: str) -> Run:
    return _request(site, Run.Kind.SAVINGS, reason)


def renew_if_studied(site: Site, reason: str) -> None:
    """After somebody has changed an input on purpose, and so waits for the result."""
    if (study := _stored_study(site)) and changed_since(site, study):
        request_study(site, reason)


def renew_after_changes(site: Site) -> None:
    """It cannot wait for the night: whoever did a listed swap a second time would undo it."""
    if (study := _stored_study(site)) and changed(study.inputs, _checksums(_recorded(site))):
        request_study(site, "A change was recorded, edited or deleted")


def request_trips(site: Site, cart_lines: int, pickers: int | None, reason: str) -> Run:
    site.trip_plans.create(cart_lines=cart_lines, pickers=pickers)
    return _request(site, Run.Kind.TRIPS, reason)


def request_combination(site: Site, options: Collection[str], reason: str) -> Forecast:
    """`options` are keys: those of OPTIONS, and of the site's scenarios."""
    known = [*OPTIONS, *(each.key for each in site.scenarios.all())]
    if unknown := sorted(set(options) - set(known)):
        raise ValidationError(f"There is no option “{unknown[0]}”.")
    if len(set(options)) < 2:
        raise ValidationError("Choose at least two options to combine.")
    key = ",".join(each for each in known if each in options)
    if site.forecasts.filter(asked=True).exclude(key=key).count() >= MAX_COMBINATIONS:
        raise ValidationError(f"There are {MAX_COMBINATIONS} combinations already. Remove one first.")
    forecast, _ = site.forecasts.update_or_create(key=key, defaults={"asked": True})
    if forecast.is_pending:
        request_study(site, reason)
    return forecast


def renew_at_night(site: Site) -> None:
    """Savings, once there are jobs and a map; trips, if somebody has planned any before."""
    site = Site.objects.get(pk=site.pk)
    renew_if_studied(site, "Nightly")
    if not Study.objects.filter(site=site).exists() and recent_period(site) and site.location_sheets.exists():
        request_study(site, "Nightly")
    plan = TripPlan.objects.filter(site=site).defer("trips", "left_out").last()
    if plan and changed(plan.inputs, trip_inputs(site)):
        request_trips(site, plan.cart_lines, plan.pickers, "Nightly")
