"""What all changes to zones, aisles and locations share: their record, and which shifts they bear on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from warehouse.floors.history import LayoutVersion
from warehouse.floors.models import LayoutChange
from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.validity import UNDATED, Validity, start_in_words
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import Consequences, note_changed, shifts_in_words
from warehouse.workforce.models import Shift

HistoryUpdater = Callable[[Site], AbstractContextManager[list[Period]]]

BATCH_ROWS = 500
SHIFTS_USING: dict[str, dict[str, int]] = {
    LayoutChange.Kind.ZONES: {"result__has_data": True},
    LayoutChange.Kind.AISLES: {"work__routed_jobs__gt": 0},
    LayoutChange.Kind.LOCATIONS: {"work__lines__gt": 0},
}


def shifts_resting_on(site: Site, kind: str) -> QuerySet[Shift]:
    return site.shifts.filter(**SHIFTS_USING[LayoutChange.Kind(kind)])


def shifts_during(site: Site, kind: str, periods: Iterable[Period]) -> QuerySet[Shift]:
    """The measured shifts that go by this part of the layout, and begin in these periods."""
    within = Q(pk=None)
    for period in periods:
        within |= Q(start__gte=period.start, start__lt=period.end)
    return shifts_resting_on(site, kind).filter(within)


def record_change(site: Site, kind: str, summary: str, validity: Validity, upload: Any = None) -> LayoutChange:
    """While nothing has been measured with this part of the layout, an undated change is a correction."""
    is_unused = validity == UNDATED and not shifts_resting_on(site, kind).exists()
    return site.layout_changes.create(
        kind=kind,
        summary=summary[:255],
        upload=upload,
        made_at=timezone.now(),
        since=validity.since,
        corrects=validity.correct_past or is_unused,
    )


@contextmanager
def editing(site: Site, updating: HistoryUpdater, kind: str, validity: Validity) -> Iterator[list[Period]]:
    """Wraps one edit. Afterwards the list has the periods that it changed; an edit that changed none is undone."""
    with changing(site, "The layout changed"), transaction.atomic():
        with updating(site) as periods:
            yield periods
        if not periods:
            transaction.set_rollback(True)
        elif validity != UNDATED:  # otherwise it only adds to what was known of the past
            note_changed(shifts_during(site, kind, periods))


def store_periods(rows: QuerySet[Any], versions: Iterable[LayoutVersion]) -> None:
    """Sets `since` and `until` on each row from its version, or to null if it has none."""
    due = {version.id: (version.period.start, version.period.end) for version in versions}
    outdated = defaultdict(list)
    for pk, since, until in rows.values_list("pk", "since", "until"):
        if (period := due.get(pk, (None, None))) != (since, until):
            outdated[period].append(pk)
    for (since, until), ids in outdated.items():
        for first in range(0, len(ids), BATCH_ROWS):
            rows.model.objects.filter(pk__in=ids[first : first + BATCH_ROWS]).update(since=since, until=until)


def layout_changed(site: Site, periods: Collection[Period]) -> None:
    """The jobs of the shifts that begin in these periods are to be worked out again."""
    if periods:
        Site.objects.filter(pk=site.pk).update(layout_revision=F("layout_revision") + 1)
    for period in periods:
        site.shifts.filter(start__gte=period.start, start__lt=period.end).changed(Cause.LAYOUT)


def effect_in_words(site: Site, periods: list[Period]) -> str:
    """What a change did, given the periods in which the layout is now another."""
    if not periods:
        return "That is how it was already, so nothing changes."
    sentences = [start_in_words(site, periods[0].start)]
    if periods[-1].end < ALWAYS.end:
        end = periods[-1].end.astimezone(site.zone)
        sentences.append(f"The change that is dated {end.day} {end:%b %Y, %H:%M} still holds from then.")
    return " ".join(sentences)


def outlook_in_words(site: Site, kind: str, validity: Validity) -> str:
    """What a file would do to the measured shifts. Empty if there are none."""
    shifts = shifts_resting_on(site, kind)
    if not shifts.exists():
        return ""
    if validity == UNDATED:
        return (
            "What it changes holds from now, so measured shifts keep their figures. Only what was not known before "
            "explains the past too. For another start, give a date or choose to correct the past."
        )
    shifts = shifts.filter(start__gte=validity.start(timezone.now(), used=True))
    redone, expired = (list(shifts.filter(frozen=frozen).values_list("date", flat=True)) for frozen in (False, True))
    changed = f"It can change {shifts_in_words(redone)}." if redone else "It changes no measured shift."
    return " ".join([changed, *Consequences(frozen=expired).limits()])
