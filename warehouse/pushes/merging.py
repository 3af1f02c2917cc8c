"""Merging pushed batches into one recording for each shift, which grows while the shift runs."""

import secrets
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from mlcore import STEP_S, Status, pdr
from mlcore.pdr.beside_tag import shifted
from mlcore.pdr.joining import RecordingPart, joined, part_of
from warehouse.feeds.live import request_refresh
from warehouse.periods import Period, from_ms, to_ms
from warehouse.phones import stored
from warehouse.phones.models import Purpose, Recording
from warehouse.pushes.models import PushedBatch
from warehouse.pushes.receiving import shifts_around, within
from warehouse.readers.phones.pushes import SAMPLE, accelerations_of
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.traces.blocks import DamagedBlock
from warehouse.uploads.live import start_live_upload
from warehouse.uploads.models import Upload
from warehouse.uploads.recordings import recordings_changed
from warehouse.workforce.models import Shift, Worker, overlapping

# A merge writes the whole recording again, so a running shift's waits this long after the last.
MERGE_EVERY = timedelta(minutes=10)
STEP_MS = round(STEP_S * 1000)
CONTEXT_STEPS = 20


def request_merges(now: datetime) -> None:
    for site in Site.objects.filter(Exists(PushedBatch.objects.filter(site=OuterRef("pk")))):
        oldest = PushedBatch.objects.filter(site=site).order_by("id").values_list("received_at", flat=True).first()
        if oldest and now - oldest > MERGE_EVERY:
            request_refresh(site, "Phones sent samples", now)


def merge_pushes(lease: Lease) -> None:
    """It is safe to interrupt: each worker's batches go in the transaction that stores their samples."""
    for worker in _due(lease.run.site, timezone.now()):
        batches = worker.pushed_batches.filter(
            pk__lte=worker.pushed_batches.aggregate(last=Max("pk", default=0))["last"]
        )
        ids, sessions = _read(batches)
        every = np.concatenate([np.empty(0, SAMPLE), *sessions])
        grown = [each for shift in shifts_around(worker.pk, every) for each in _grown(worker, shift, sessions)]
        with lease.writing():
            # Meanwhile the worker may have been merged into another, or may have deleted a recording.
            before = {each.pk for each in grown if each.pk}
            if batches.count() == len(ids) and worker.recordings.filter(pk__in=before).count() == len(before):
                for record in grown:
                    _store(record)
                recordings_changed(worker.site, grown)
                batches.delete()


def _due(site: Site, now: datetime) -> QuerySet[Worker]:
    at_work = Shift.objects.filter(worker=OuterRef("pk"), start__lte=now, end__gt=now)
    just_merged = site.uploads.in_force().filter(worker=OuterRef("pk"), live=True, imported_at__gt=now - MERGE_EVERY)
    waiting = site.workers.filter(Exists(PushedBatch.objects.filter(worker=OuterRef("pk"))))
    return waiting.exclude(Exists(at_work) & Exists(just_merged))


def _read(batches: QuerySet[PushedBatch]) -> tuple[list[int], list[np.ndarray]]:
    """The batches' ids, and each session's samples. Two phones at once must not be read as one."""
    ids, sessions = [], defaultdict(list)
    for pk, session, data in batches.values_list("pk", "session", "data").iterator(2000):
        ids.append(pk)
        if len(data) % SAMPLE.itemsize == 0:
            sessions[session].append(data)
    return ids, [np.frombuffer(b"".join(sessions[each]), SAMPLE) for each in sorted(sessions)]


def _grown(worker: Worker, shift: Period, sessions: list[np.ndarray]) -> list[Recording]:
    """The shift's recordings that gain something, unsaved. Samples with and without gravity are kept apart."""
    parts: dict[bool, list[RecordingPart]] = defaultdict(list)
    for samples in sessions:
        with suppress(ValueError):  # too few to show a step, which the phone's owner was told
            part = part_of(*accelerations_of(within(samples, [shift])))
            parts[part.recording.has_gravity].append(part)
    live = worker.recordings.filter(overlapping(shift), upload__live=True)
    records = (_with_parts(worker, live.filter(has_gravity=key).first(), own) for key, own in parts.items())
    return [each for each in records if each]


def _with_parts(worker: Worker, record: Recording | None, parts: list[RecordingPart]) -> Recording | None:
    earlier = []
    with suppress(DamagedBlock):  # the analysis reports it, and new samples start another recording
        earlier = [RecordingPart(to_ms(record.start) // STEP_MS, record.read())] if record and record.start else []
    first, whole = joined([*earlier, *parts])
    is_new = whole.heard.copy()
    for part in earlier:
        is_new &= ~shifted(part.recording.heard, part.first - first, whole.steps)
    if not is_new.any():
        return None
    if not (record and earlier):
        record = Recording(site=worker.site, worker=worker, purpose=Purpose.SHIFT, walking_s=0, labelled_s=0)
    record.hold(whole, stored.encode(whole), from_ms(first * STEP_MS))
    record.walking_s += _walking_s(whole, is_new)
    return record


def _walking_s(recording: pdr.Recording, steps: np.ndarray) -> float:
    first, last = np.flatnonzero(steps)[[0, -1]]
    start, end = max(0, first - CONTEXT_STEPS), last + CONTEXT_STEPS
    on_foot = pdr.estimate(recording.part(start, end)).status == Status.ON_FOOT
    return float((on_foot & steps[start:end]).sum() * STEP_S)


def _store(record: Recording) -> None:
    if record.pk:
        Upload.objects.filter(pk=record.upload_id).update(imported_at=timezone.now())
    elif record.worker.recordings.filter(fingerprint=record.fingerprint).exists():
        return
    else:
        # Uploads with one checksum are undone together, as copies of a file.
        own = {"new": 1, "sha256": secrets.token_hex(32)}
        record.upload = start_live_upload(
            record.site, Upload.Kind.RECORDINGS, "Sent live from the phone", record.worker, **own
        )
    record.save()
