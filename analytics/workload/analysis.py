"""Bringing each shift's results up to date."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, lru_cache

import numpy as np
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from analytics.personal.models import TagLesson
from analytics.reporting.states import stale
from analytics.trained.models import Artifact, Choice
from analytics.workload.earlier_models import earlier_phone_model, earlier_tag_model, remember_models
from analytics.workload.empty_shifts import alike_and_empty, possibly_empty
from analytics.workload.measuring import measure
from analytics.workload.models import FINAL_AFTER, ShiftResult, ShiftSeries, ShiftTrack
from analytics.workload.phones import recordings_of, with_phones
from analytics.workload.running import elapsed, is_over, known_until, outdate_running_shifts, pushes_waiting_since
from analytics.workload.scaling import Scaling
from analytics.workload.tracks import Track
from analytics.workload.trucks import Trucks, places_of, track_of
from mlcore import STEP_S, Estimate, ModelError, Status
from mlcore.distance.trucks import StepPositions, with_trucks
from mlcore.runs import covered
from mlcore.statuses import UNOBSERVED
from warehouse.bulk import copy_for_each
from warehouse.periods import Period
from warehouse.phones.models import Recording
from warehouse.runs.execution import TRANSIENT_ERRORS
from warehouse.runs.helping import batches
from warehouse.runs.lease import Lease, OnProgress
from warehouse.sites.models import Site
from warehouse.traces.blocks import DamagedBlock
from warehouse.traces.frames import Frames
from warehouse.traces.models import Tag
from warehouse.traces.private import private_spans_ms
from warehouse.workforce import breaks
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import Shift
from warehouse.workforce.postings import adopt_postings
from warehouse.workforce.tag_changes import judge_parking_again
from warehouse.workforce.worn_fixes import parked_while_worn, worn_fixes

logger = logging.getLogger(__name__)

MAX_MOVING_SHARE = 0.1
BATCH_SHIFTS, BATCH_EMPTY_SHIFTS = 10, 5000
TABLES = (ShiftResult, ShiftSeries, ShiftTrack, TagLesson)
RECORDED = ("result__model", "result__phone_model", "pin__model", "pin__phone_model")


@dataclass(frozen=True)
class Measured:
    """A shift that has not begun has no series and no track."""

    shift: Shift
    result: ShiftResult
    series: ShiftSeries | None
    track: ShiftTrack | None
    lessons: list[TagLesson]


def prepare_shifts(lease: Lease) -> None:
    """All that may yet make a shift stale."""
    with lease.writing():
        adopt_postings(lease.run.site)
        settled = ShiftResult.objects.filter(
            shift__site=lease.run.site, final=False, shift__end__lt=timezone.now() - FINAL_AFTER
        )
        Shift.objects.filter(pk__in=settled.values("pk")).changed(Cause.RESULT)
        settled.update(final=True)
        outdate_running_shifts(lease.run.site)
    judge_parking_again(lease.run.site, lease.writing)


def analyse_shifts(lease: Lease, watch: OnProgress) -> list[str]:
    """Returns the errors. Newest first, since those are what people look at.

    A shift that fails is left stale, for the next run.
    """
    analyst, errors = _Analyst(lease.run.site), []
    # The order in which figures appear can be watched, so it must not be the roster's.
    due = stale(lease.run.site.shifts.order_by("-start", "worker__shown_code"))
    for shifts in batches(lease, possibly_empty(due), BATCH_EMPTY_SHIFTS, lambda _: watch(0)):
        _analyse_empty(lease, analyst, shifts)
    for shifts in batches(lease, due, BATCH_SHIFTS, watch):
        measured, failed = analyst.measure_each(shifts, known_until(lease.run.site))
        errors += failed
        with lease.writing():
            _store(measured, set(shifts.values_list("pk", flat=True)))
    return errors


def _analyse_empty(lease: Lease, analyst: "_Analyst", shifts: QuerySet[Shift]) -> None:
    """Measures one of each group of empty shifts, and copies its rows to all. A group that fails stays stale."""
    until = known_until(lease.run.site)
    for outline, ids in alike_and_empty(lease.run.site, shifts, until):
        unchanged = stale(Shift.objects.filter(revision=outline.revision))
        for sample in analyst.measure_each(unchanged.filter(pk=ids[0]), until)[0]:
            sample.result.final = outline.is_final
            with lease.writing():
                kept = list(unchanged.filter(pk__in=ids).order_by().values_list("pk", flat=True))
                if sample.shift.pk in kept:  # or else it may have got data
                    _store_copies(sample, Shift.objects.filter(pk__in=kept))


class _Analyst:
    """Data that has been measured keeps its models, unless an admin has asked for others."""

    def __init__(self, site: Site) -> None:
        self._current, self._file_of = cache(Choice.current(site).model), lru_cache(8)(Artifact.read)
        self._trucks = Trucks(site)

    def measure_each(self, shifts: QuerySet[Shift], until: datetime) -> tuple[list[Measured], list[str]]:
        """Returns what was measured, and an error for each of the other shifts."""
        measured, errors, pushed = [], [], pushes_waiting_since(shifts)
        # One query reads the revision and the site's settings, and the fixes are read after it.
        for shift in shifts.select_related("site", "worker", "role", *RECORDED):
            try:
                measured.append(self.measure(shift, min(until, pushed.get(shift.worker_id, until))))
            except (DamagedBlock, ModelError) as error:
                errors.append(f"{shift}: {error}")
            except TRANSIENT_ERRORS:
                raise
            except Exception as error:
                logger.exception("Shift %s failed", shift.pk)
                errors.append(f"{shift}: unexpected {type(error).__name__}. The server's log has the details.")
        return measured, errors

    def measure(self, shift: Shift, until: datetime) -> Measured:
        """Measures the part of the shift that lies before `until`."""
        period = elapsed(shift, until)
        pin, before = getattr(shift, "pin", None), getattr(shift, "result", None)
        model = (pin and pin.model) or (before.model if before and before.fixes else earlier_tag_model(shift))
        model = model or self._current()
        fixes = worn_fixes(shift.worker_id, period, private=True, recorded=True)
        off_duty, fixes = breaks.restored([*shift.breaks, *private_spans_ms(fixes).tolist()]), fixes.drop_nulls("x_mm")
        frames, scaling = Frames.of(shift.site_id), Scaling(shift.site, self._file_of(model), fixes)
        settings = {"riding_speed_mps": shift.site.riding_speed_mps, "model": self._file_of(model)}
        by_tag = scaling.narrowed(measure(frames.in_metres(fixes, scaling.scales), period, **settings))
        places = places_of(track_of(frames.on_map(fixes), shift.site.floor_ids()), period, len(by_tag.status))
        by_tag = self._as_worn(shift, period, places, by_tag)
        phone_model = None
        if recordings := list(recordings_of(shift)) if period else []:
            phone_model = (pin and pin.phone_model) or (before and before.phone_model) or earlier_phone_model(shift)
            phone_model = phone_model or Choice.current(shift.site, shift.worker).model()
        found = with_phones(shift, by_tag, recordings, self._file_of(phone_model) if phone_model else None)
        series = found.series.blanked(_steps_in(off_duty, shift, by_tag), Status.OFF_DUTY)
        if before and series.needs_usual_pace:
            series = replace(series, usual_pace=before.usual_pace)
        result = ShiftResult.of(shift, series, model, phone_model)
        result.measured_until = None if is_over(shift, until) else period.end
        if not period:
            return Measured(shift, result, None, None, [])
        return Measured(
            shift,
            result,
            ShiftSeries.of(shift, series.status, series.step_mm),
            Track.of(places, series.status).stored(shift),
            found.lessons,
        )

    def _as_worn(self, shift: Shift, period: Period, person: StepPositions, found: Estimate) -> Estimate:
        """With what the trace alone cannot tell: that the tag was parked, or its wearer on a truck."""
        if not found.fixes:
            return found
        moving = ~np.isin(found.status, (Status.STATIONARY, *UNOBSERVED))
        # Minutes can mistake fine work at one bench for noise, which the estimate does not.
        rests = [_steps_in([each], shift, found) for each in parked_while_worn(shift.worker_id, period)]
        parked = sum((each for each in rests if moving[each].sum() <= MAX_MOVING_SHARE * each.sum()), moving & False)
        found, steps = found.blanked(parked & ~np.isin(found.status, UNOBSERVED), Status.PARKED), len(found.status)
        trucks, drives = self._trucks.during(period, steps), bool(shift.role and shift.role.drives)
        if not (trucks or drives):
            return found
        beside = trucks[Tag.Kind.RIDE_ON], trucks[Tag.Kind.WALK_BEHIND]
        return replace(found, status=with_trucks(found.status, found.step_mm, person, *beside, drives=drives))


def _steps_in(periods: list[Period], shift: Shift, found: Estimate) -> np.ndarray:
    edges_s = np.array([[(edge - shift.start).total_seconds() for edge in (each.start, each.end)] for each in periods])
    return covered(len(found.status), *np.rint(edges_s.reshape(-1, 2).T / STEP_S).astype(int))


def _store(measured: list[Measured], still_stale: set[int]) -> None:
    """Meanwhile a helper may have done a shift, and shifts, recordings and personal models may have gone."""
    kept = [each for each in measured if each.result.shift_id in still_stale]
    ids = [each.result.shift_id for each in kept]
    for each in kept:
        if each.result.phone_model_id and not Artifact.objects.filter(pk=each.result.phone_model_id).exists():
            each.result.phone_model = None
        remember_models(each.shift, each.result)
    lessons = [lesson for each in kept for lesson in each.lessons]
    for table in TABLES:
        table._default_manager.filter(shift__in=ids).delete()
    ShiftResult.objects.bulk_create(each.result for each in kept)
    ShiftSeries.objects.bulk_create(each.series for each in kept if each.series)
    ShiftTrack.objects.bulk_create(each.track for each in kept if each.track)
    TagLesson.objects.bulk_create(each for each in lessons if Recording.objects.filter(pk=each.recording_id).exists())
    revision = ShiftResult.objects.filter(shift=OuterRef("pk")).values("revision")
    Shift.objects.filter(pk__in=ids).update(measured_revision=Subquery(revision))


def _store_copies(sample: Measured, shifts: QuerySet[Shift]) -> None:
    for table in TABLES:
        table._default_manager.filter(shift__in=shifts).delete()
    if sample.series and sample.track:
        copy_for_each(sample.result, shifts, shift="pk")
        copy_for_each(sample.series, shifts, shift="pk", start="start")
        copy_for_each(sample.track, shifts, shift="pk")
    else:
        copy_for_each(sample.result, shifts, shift="pk", measured_until="start")
    shifts.update(measured_revision=F("revision"))
