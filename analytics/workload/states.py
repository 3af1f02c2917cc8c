"""How far a shift's figures can be relied on, as conditions on its row."""

from django.db.models import Case, F, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone

from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

MAX_UNCERTAIN_SHARE = 0.05
HAS_DATA = Q(result__has_data=True)
RELIABLE = Q(result__reliable=True)
STALE = Q(result__isnull=True) | Q(result__revision__lt=F("revision"), frozen=False)


class State(TextChoices):
    COMPLETE = "complete"
    PARTIAL = "partial", "Low coverage"  # so the distance reads "at least"
    UNCERTAIN = "uncertain", "Partly uncertain"  # likewise: a driver's walking cannot be told from riding
    UNRELIABLE = "unreliable"  # well covered, but its distance may be far too long or too short
    NO_DATA = "no_data", "No data"
    UPCOMING = "upcoming"
    PENDING = "pending", "Not yet analysed"


WITH_DATA = (State.COMPLETE, State.PARTIAL, State.UNCERTAIN, State.UNRELIABLE)


def stale(shifts: QuerySet[Shift]) -> QuerySet[Shift]:
    return shifts.filter(STALE)


def _covered(site: Site, of: str = "") -> Q:
    certain = {f"{of}result__uncertain_mm__lte": F(f"{of}result__distance_mm") * MAX_UNCERTAIN_SHARE}
    return Q(
        **{f"{of}result__has_data": True, f"{of}result__coverage__gte": site.min_coverage_percent / 100}, **certain
    )


def state_of(site: Site) -> Case:
    """The first that holds."""
    conditions = {
        State.PENDING: Q(result__isnull=True),
        State.COMPLETE: _covered(site) & RELIABLE,
        State.UNRELIABLE: _covered(site),
        State.PARTIAL: HAS_DATA & Q(result__coverage__lt=site.min_coverage_percent / 100),
        State.UNCERTAIN: HAS_DATA,
        State.UPCOMING: Q(start__gt=timezone.now()),
    }
    cases = (When(condition, Value(state.value)) for state, condition in conditions.items())
    return Case(*cases, default=Value(State.NO_DATA.value))


def ranked(site: Site, of: str = "") -> Q:
    """The shifts that rankings, averages and plans rest on. `of` is the lookup that leads to a shift."""
    return _covered(site, of) & Q(**{f"{of}result__reliable": True, f"{of}result__on_duty_s__gt": 0})
