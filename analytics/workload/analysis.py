"""The run that brings a site's results up to date."""

import logging
from dataclasses import dataclass
from functools import cache, lru_cache

from analytics.personal.models import TagLesson
from analytics.trained.models import Artifact, Choice
from analytics.workload.measuring import measure
from analytics.workload.models import ShiftResult, ShiftSeries
from analytics.workload.phones import recordings_of, with_phones
from analytics.workload.report import stale
from mlcore import ModelError
from warehouse.phones.models import Recording
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.traces.blocks import DamagedBlock
from warehouse.workforce.models import Shift
from warehouse.workforce.worn_fixes import worn_fixes

logger = logging.getLogger(__name__)

SHIFTS_AT_ONCE = 10
MAX_ERRORS_LISTED = 20
RECORDED = ("result__model", "result__phone_model", "pin__model", "pin__phone_model")


@dataclass(frozen=True)
class Measured:
    result: ShiftResult
    series: ShiftSeries
    lessons: list[TagLesson]


def run_analysis(lease: Lease) -> Outcome:
    """Newest first, since those are what people look at. A shift that fails is left stale, for the next run."""
    waiting = list(stale(lease.run.site.shifts.all()).order_by("-start").values_list("pk", flat=True))
    analyst, done, errors = _Analyst(lease.run.site), 0, []
    for first in range(0, len(waiting), SHIFTS_AT_ONCE):
        # One query reads the revision and the site's settings, and the fixes are read after it.
        shifts = Shift.objects.filter(pk__in=waiting[first : first + SHIFTS_AT_ONCE])
        measured = []
        for index, shift in enumerate(shifts.select_related("site", "worker", *RECORDED)):
            try:
                measured.append(analyst.measure(shift))
            except (DamagedBlock, ModelError) as error:
                errors.append(f"{shift}: {error}")
            except Exception as error:
                logger.exception("Shift %s failed", shift.pk)
                errors.append(f"{shift}: unexpected {type(error).__name__}. The server's log has the details.")
            lease.report((first + index + 1) / len(waiting))
        with lease.writing():
            done += _store(measured, set(shifts.values_list("pk", flat=True)))
    if not waiting:
        return Outcome("Everything was up to date")
    summary = f"{done:,} shift{'' if done == 1 else 's'} analysed" + (f", {len(errors):,} failed" if errors else "")
    return Outcome(summary, errors[:MAX_ERRORS_LISTED])


class _Analyst:
    """A shift that has had figures keeps their models, unless an admin has asked for others."""

    def __init__(self, site: Site) -> None:
        self._current, self._file_of = cache(Choice.current(site).model), lru_cache(8)(Artifact.read)

    def measure(self, shift: Shift) -> Measured:
        pin, before = getattr(shift, "pin", None), getattr(shift, "result", None)
        model = (pin and pin.model) or (before.model if before and before.fixes else self._current())
        fixes = worn_fixes(shift.worker_id, shift.period)
        by_tag = measure(fixes, shift.period, riding_speed_mps=shift.site.riding_speed_mps, model=self._file_of(model))
        phone_model = None
        if recordings := list(recordings_of(shift)):
            phone_model = (pin and pin.phone_model) or (before and before.phone_model)
            phone_model = phone_model or Choice.current(shift.site, shift.worker).model()
        found = with_phones(shift, by_tag, recordings, phone_model and self._file_of(phone_model))
        result = ShiftResult.of(shift, found.series, model, phone_model)
        return Measured(result, ShiftSeries.of(shift, found.series.status, found.series.step_mm), found.lessons)


def _store(measured: list[Measured], still_there: set[int]) -> int:
    """Shifts, recordings and personal models may have been deleted meanwhile."""
    kept = [each for each in measured if each.result.shift_id in still_there]
    ids = [each.result.shift_id for each in kept]
    for each in kept:
        if each.result.phone_model_id and not Artifact.objects.filter(pk=each.result.phone_model_id).exists():
            each.result.phone_model = None
    lessons = [lesson for each in kept for lesson in each.lessons]
    for table in ShiftResult, ShiftSeries, TagLesson:
        table._default_manager.filter(shift__in=ids).delete()
    ShiftResult.objects.bulk_create(each.result for each in kept)
    ShiftSeries.objects.bulk_create(each.series for each in kept)
    TagLesson.objects.bulk_create(each for each in lessons if Recording.objects.filter(pk=each.recording_id).exists())
    return len(kept)
