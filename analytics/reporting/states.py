"""What a shift's result holds and how far it can be relied on, as conditions on the shift's row."""

from collections.abc import Callable, Mapping
from functools import cache

from django.db.models import Case, F, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone

from analytics.reporting.columns import double
from mlcore.statuses import BY_PHONE, MOVEMENTS, UNOBSERVED, USUAL, WALKED, Status
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

# The statuses whose seconds a result stores, those whose metres it stores, and those that count as observed.
TIMED = tuple(
    status.key for status in (*USUAL, Status.SUSPECT, *BY_PHONE, Status.UNCERTAIN, Status.PARKED, Status.OFF_DUTY)
)
MEASURED = tuple(status.key for status in (*WALKED, Status.RIDING, Status.UNCERTAIN))
OBSERVED = tuple(status.key for status in (*USUAL, *BY_PHONE, Status.UNCERTAIN) if status not in UNOBSERVED)
TAG_ONLY = tuple(status.key for status in (*MOVEMENTS, Status.RIDING, Status.UNCERTAIN))
PHONE_ONLY = tuple(status.key for status in BY_PHONE)

MAX_UNCERTAIN_SHARE = 0.05
HAS_DATA = Q(result__has_data=True)
RELIABLE = Q(result__reliable=True)
# Whether all of a shift has been measured. The second is not written ~OVER, for which no index would be used.
OVER, NOT_OVER = Q(result__measured_until__isnull=True), Q(result__measured_until__isnull=False)
STALE = Q(measured_revision=None) | Q(measured_revision__lt=F("revision"), frozen=False)


class MeasuredBy(TextChoices):
    TAG = "tag"
    PHONE = "phone"
    BOTH = "tag+phone", "Tag and phone"

    @classmethod
    def of(cls, seconds: Mapping[str, float]) -> "MeasuredBy":
        by_tag, by_phone = (any(map(seconds.get, keys)) for keys in (TAG_ONLY, PHONE_ONLY))
        return (cls.BOTH if by_tag else cls.PHONE) if by_phone else cls.TAG


class State(TextChoices):
    COMPLETE = "complete"
    PARTIAL = "partial", "Low coverage"  # so the distance reads "at least"
    UNCERTAIN = "uncertain", "Partly uncertain"  # likewise: a driver's walking cannot be told from riding
    UNRELIABLE = "unreliable"  # well covered, but its distance may be far too long or too short
    RUNNING = "running"  # its figures are those so far
    NO_DATA = "no_data", "No data"
    UPCOMING = "upcoming"
    PENDING = "pending", "Not yet analysed"


def stale(shifts: QuerySet[Shift]) -> QuerySet[Shift]:
    return shifts.filter(STALE)


def _covered(site: Site) -> Q:
    return HAS_DATA & Q(result__coverage__gte=site.min_coverage_percent / 100)


def certain(site: Site) -> Q:
    """The shifts whose distance is more than a lower bound."""
    return _covered(site) & Q(result__uncertain_mm__lte=F("result__distance_mm") * double(MAX_UNCERTAIN_SHARE))


def at_least(site: Site) -> Q:
    """The shifts whose distance is only a lower bound, so far if they are running."""
    is_gappy = Q(result__coverage__lt=site.min_coverage_percent / 100)
    return (is_gappy | _is_uncertain()) & HAS_DATA


def _is_uncertain() -> Q:
    return Q(result__uncertain_mm__gt=F("result__distance_mm") * double(MAX_UNCERTAIN_SHARE))


def conditions(site: Site) -> dict[State, Q]:
    """Exactly one holds for a shift. States are never stored, so a changed rule applies to the past at once."""
    now, is_certain = timezone.now(), certain(site)
    return {
        State.COMPLETE: is_certain & RELIABLE & OVER,
        State.UNRELIABLE: Q(result__reliable=False) & is_certain & OVER,
        State.PARTIAL: Q(result__coverage__lt=site.min_coverage_percent / 100) & HAS_DATA & OVER,
        State.UNCERTAIN: _is_uncertain() & _covered(site) & OVER,
        State.RUNNING: NOT_OVER & HAS_DATA,
        State.NO_DATA: Q(result__has_data=False, start__lte=now),
        State.UPCOMING: Q(result__has_data=False, start__gt=now),
        State.PENDING: Q(result__isnull=True),
    }


@cache  # so that amounts can be seen to share it
def in_state(state: State) -> Callable[[Site], Q]:
    return lambda site: conditions(site)[state]


def state_of(site: Site) -> Case:
    return Case(*(When(condition, Value(state.value)) for state, condition in conditions(site).items()))


def ranked(site: Site) -> Q:
    """The shifts that rankings, averages and plans rest on."""
    return certain(site) & RELIABLE & OVER & Q(result__on_duty_s__gt=0)
