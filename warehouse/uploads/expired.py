"""What is noted of uploads when their positions expire, so that they can still be undone and never count twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from warehouse.periods import HOUR_MS, Period, joined, to_ms
from warehouse.phones.models import Recording
from warehouse.traces import activity, store
from warehouse.traces.models import Tag, TagHour, TraceBlock
from warehouse.uploads.models import ExpiredSpan, ShiftSource, Upload
from warehouse.workforce.consequences import shifts_in_words, warn
from warehouse.workforce.models import Shift, overlapping
from warehouse.workforce.shift_log import MEASURED
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.wearing import Changes, Stint, assignments_during, stints, worn_tags

SPAN_GAP = timedelta(minutes=1)
# The options that put a file's fixes at other times or places, or give them to another tag.
PLACING_OPTIONS = ("tag", "floor", "date_order", "origin", "flip", "rotation_deg", "offset_x_m", "offset_y_m", "source")
UNTRACEABLE = (
    "This file's positions expired under an earlier version of Footwork, which did not note the shifts that they "
    "went into. Those shifts keep their figures."
)


def freeze(shifts: QuerySet[Shift]) -> None:
    """Fixes the figures of these shifts, which lie close together, and notes the uploads that they came from."""
    found = list(stints(shifts))
    if not found:
        return
    around, workers = Period.around(shift.period for shift in found), {shift.worker_id for shift in found}
    assignments = defaultdict(list)
    for assignment in stints(assignments_during(around).filter(worker__in=workers)):
        assignments[assignment.worker_id].append(assignment)
    tag_ids = {each.tag_id for own in assignments.values() for each in own}
    blocks, recordings = defaultdict(list), defaultdict(list)
    for block in store.in_period(TraceBlock.objects.filter(tag__in=tag_ids), around).defer("data", "sha256"):
        blocks[block.tag_id].append(block)
    for recording in Recording.objects.filter(overlapping(around), worker__in=workers).defer("data"):
        recordings[recording.worker_id].append(recording)
    sources = []
    for shift in found:
        used = [
            block
            for tag_id, worn in worn_tags(assignments[shift.worker_id], shift.period)
            for block in blocks[tag_id]
            if Period.of_fixes(block.first_ms, block.last_ms) & worn
        ]
        phones = {each.upload_id for each in recordings[shift.worker_id] if each.period and each.period & shift.period}
        whole = set() if phones else _uploads_with_all_of(used)
        sources += [
            ShiftSource(shift_id=shift.pk, upload_id=pk, is_whole=pk in whole)
            for pk in phones | {block.upload_id for block in used}
        ]
    ShiftSource.objects.bulk_create(sources)
    Shift.objects.filter(pk__in=[shift.pk for shift in found]).update(frozen=True)


def _uploads_with_all_of(blocks: list[TraceBlock]) -> set[int]:
    """Those that have, for each of these blocks, one as long and as full."""
    by_hour = defaultdict(list)
    for block in blocks:
        by_hour[block.tag_id, block.floor_id, block.hour].append(block)
    complete_hours = Counter(
        block.upload_id
        for same_hour in by_hour.values()
        for block in same_hour
        if all(_contains(block, each) for each in same_hour)
    )
    return {pk for pk, count in complete_hours.items() if count == len(by_hour)}


def _contains(block: TraceBlock, other: TraceBlock) -> bool:
    return block.first_ms <= other.first_ms and block.last_ms >= other.last_ms and block.fixes >= other.fixes


def delete_blocks(blocks: QuerySet[TraceBlock]) -> int:
    """Keeps only when each upload had fixes of each tag. Returns how many fixes went."""
    spans, count = defaultdict(list), 0
    for *key, first_ms, last_ms, fixes in blocks.values_list("upload", "tag", "first_ms", "last_ms", "fixes"):
        spans[tuple(key)].append(Period.of_fixes(first_ms, last_ms))
        count += fixes
    ExpiredSpan.objects.bulk_create(
        ExpiredSpan(upload_id=upload_id, tag_id=tag_id, start=span.start, end=span.end)
        for (upload_id, tag_id), own in spans.items()
        for span in joined(own, SPAN_GAP)
    )
    blocks.only("pk").delete()
    return count


def erase(tag: Tag, period: Period) -> None:
    """What is left of expired positions still tells when their wearer worked."""
    spans = ExpiredSpan.objects.filter(overlapping(period), tag=tag)
    outside = [
        ExpiredSpan(upload_id=span.upload_id, tag=tag, start=part.start, end=part.end)
        for span in spans
        for part in span.period.without([period])
    ]
    spans.delete()
    ExpiredSpan.objects.bulk_create(outside)
    tag.hours.filter(minutes=None, first_ms__gte=to_ms(period.start), last_ms__lt=to_ms(period.end)).delete()


def heard(upload: Upload) -> Changes:
    """Per tag, when the upload has fixes, or had them until they expired."""
    found: Changes = defaultdict(list, store.heard(upload.blocks.all()))
    for span in upload.expired_spans.all():
        found[span.tag_id].append(span.period)
    return found


def read_in_another_way(upload: Upload) -> list[Upload]:
    """The uploads of the same file whose positions have expired, and were not the ones that this has."""
    expired = _same_file(upload).filter(Exists(ExpiredSpan.objects.filter(upload=OuterRef("pk"))))
    return [each for each in expired if _placing(each) != _placing(upload)]


def _same_file(upload: Upload) -> QuerySet[Upload]:
    same = upload.site.uploads.in_force().filter(kind=upload.kind, worker=upload.worker, sha256=upload.sha256)
    return same.exclude(pk=upload.pk).exclude(live=True)


def _placing(upload: Upload) -> list[Any]:
    zone = upload.options.get("timezone") or upload.site.timezone
    return [upload.mapping.get("unit"), zone, *(upload.options.get(name) or None for name in PLACING_OPTIONS)]


def take_back(upload: Upload) -> Changes:
    """Withdraws the figures that rest on an upload that is being undone. Returns, per tag, its expired times.

    A repeat of the file takes its place, and a shift that another upload had all of stays too.
    """
    if successor := next((each for each in _same_file(upload) if _placing(each) == _placing(upload)), None):
        upload.sources.update(upload=successor)
        upload.expired_spans.update(upload=successor)
        return {}
    others = ShiftSource.objects.filter(shift=OuterRef("pk")).exclude(upload=upload)
    lost = Shift.objects.filter(pk__in=upload.sources.values("shift")).exclude(Exists(others.filter(is_whole=True)))
    if shared := list(lost.filter(MEASURED, Exists(others)).values_list("date", flat=True)):
        warn(
            f"Other files went into {shifts_in_words(shared)} too, and their positions have expired. "
            "To count, they must be undone and uploaded again."
        )
    _unfreeze(upload, list(stints(lost)))
    spans: Changes = defaultdict(list)
    for span in upload.expired_spans.all():
        spans[span.tag_id].append(span.period)
    upload.sources.all().delete()
    upload.expired_spans.all().delete()
    return spans


def _unfreeze(upload: Upload, shifts: list[Stint]) -> None:
    unfrozen = Shift.objects.filter(pk__in=[shift.pk for shift in shifts])
    ShiftSource.objects.filter(shift__in=unfrozen).delete()
    unfrozen.update(frozen=False)
    changes: Changes = defaultdict(list)
    for shift in shifts:
        changes[shift.worker_id].append(shift.period)
    inputs_changed(upload.site, changes)


def hours_to_sum_up_again(changed: Changes) -> dict[int, set[int]]:
    """Per tag, the hours of these times. Not those whose summary is all that is left of an upload in force."""
    hours = {tag_id: _hours_of(spans) for tag_id, spans in changed.items()}
    if hours:
        near = Period.around(span for spans in changed.values() for span in spans).padded(timedelta(hours=1))
        summaries = activity.in_period(TagHour.objects.filter(tag__in=hours, minutes=None), near)
        only_summaries = set(summaries.values_list("tag", "hour"))
        for span in ExpiredSpan.objects.filter(overlapping(near), tag__in=hours):
            hours[span.tag_id] -= {hour for hour in _hours_of([span.period]) if (span.tag_id, hour) in only_summaries}
    return hours


def _hours_of(spans: Iterable[Period]) -> set[int]:
    return {
        hour for span in spans for hour in range(to_ms(span.start) // HOUR_MS, (to_ms(span.end) - 1) // HOUR_MS + 1)
    }
