"""The run that brings a site's results up to date."""

import logging
from functools import cache

from analytics.trained.models import Artifact, Choice
from analytics.workload.measuring import measure
from analytics.workload.models import ShiftResult, ShiftSeries
from analytics.workload.report import MOVING, TIMED, stale
from mlcore import Estimate, ModelError
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.traces.blocks import DamagedBlock
from warehouse.workforce.models import Shift
from warehouse.workforce.worn_fixes import worn_fixes

logger = logging.getLogger(__name__)

SHIFTS_AT_ONCE = 10
MAX_ERRORS_LISTED = 20


def run_analysis(lease: Lease) -> Outcome:
    """Newest first, since those are what people look at. A shift that fails is left stale, for the next run."""
    waiting = list(stale(lease.run.site.shifts.all()).order_by("-start").values_list("pk", flat=True))
    current, file_of = cache(Choice.current(lease.run.site).model), cache(Artifact.read)
    done, errors = 0, []
    for first in range(0, len(waiting), SHIFTS_AT_ONCE):
        # One query reads the revision and the site's settings, and the fixes are read after it.
        shifts = Shift.objects.filter(pk__in=waiting[first : first + SHIFTS_AT_ONCE])
        measured = []
        for index, shift in enumerate(shifts.select_related("site", "worker", "result__model", "pin__model")):
            model = _recorded_model(shift) or current()
            try:
                fixes = worn_fixes(shift.worker_id, shift.period)
                found = measure(fixes, shift.period, riding_speed_mps=shift.site.riding_speed_mps, model=file_of(model))
                measured.append((_result(shift, found, model), ShiftSeries.of(shift, found.status, found.step_mm)))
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


def _recorded_model(shift: Shift) -> Artifact | None:
    """A shift that has had figures keeps their model, unless an admin has asked for another."""
    if pin := getattr(shift, "pin", None):
        return pin.model
    before = getattr(shift, "result", None)
    return before.model if before and before.fixes else None


def _result(shift: Shift, found: Estimate, model: Artifact) -> ShiftResult:
    return ShiftResult(
        shift_id=shift.pk,
        revision=shift.revision,
        model=model,
        fixes=found.fixes,
        coverage=found.coverage,
        reliable=found.reliable,
        noise_m=found.noise_m,
        rate_hz=found.rate_hz,
        distance_mm=round(found.distance_m * 1000),
        shared_error_m=found.errors.shared_m,
        independent_error_m=found.errors.independent_m,
        unobserved_m=found.errors.unobserved_m,
        **{f"{key}_mm": round(found.status_metres[key] * 1000) for key in (*MOVING, "riding")},
        **{f"{key}_s": found.status_seconds.get(key, 0) for key in TIMED},
    )


def _store(measured: list[tuple[ShiftResult, ShiftSeries]], still_there: set[int]) -> int:
    kept = [(result, series) for result, series in measured if result.shift_id in still_there]
    ids = [result.shift_id for result, _ in kept]
    ShiftResult.objects.filter(pk__in=ids).delete()
    ShiftSeries.objects.filter(pk__in=ids).delete()
    ShiftResult.objects.bulk_create(result for result, _ in kept)
    ShiftSeries.objects.bulk_create(series for _, series in kept)
    return len(kept)
