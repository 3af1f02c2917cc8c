"""Live fixes. A batch is one row, quick to write, and each analysis first merges what has come into blocks."""

import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime, timedelta

import polars as pl
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Max, Min, QuerySet
from django.utils import timezone

from warehouse.feeds.models import LiveBatch, Source
from warehouse.periods import to_ms
from warehouse.readers.live import SCHEMA, Batch, Message, merged, read_messages
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import Rejection
from warehouse.runs.lease import Lease
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import request_analysis
from warehouse.sites.models import Site
from warehouse.traces import store
from warehouse.traces.clocks import note_live_clocks
from warehouse.traces.private import without_private_places
from warehouse.uploads.live import start_live_upload
from warehouse.uploads.models import Upload
from warehouse.uploads.trace_reading import frame_warning
from warehouse.uploads.traces import publish_hours

DEFAULT_SOURCE = "live"
REASON = "Live data came"
# An analysis takes longer with more tags, and must leave time for everything else.
REFRESH, REFRESH_PER_TAG = timedelta(seconds=45), timedelta(seconds=0.6)
BATCH_FIXES, BATCH_TAGS = 2_000_000, 25
RUNS_KEPT = timedelta(hours=2)


def source_named(site: Site, name: str | None) -> Source:
    if not name or name == DEFAULT_SOURCE:
        return site.sources.get_or_create(name=DEFAULT_SOURCE)[0]
    if source := site.sources.filter(name=name.replace("\0", "")).first():
        return source
    raise ValidationError({"source": f"There is no source named “{name}”. Add it under Data, Sources."})


def options_of(source: Source, **given: str) -> ReadOptions:
    return ReadOptions.given(source.options | given, timezone=source.site.timezone)


def store_batch(source: Source, batch: Batch) -> None:
    """Stores the batch's fixes and rejections durably, for the next analysis to merge."""
    now, fixes = timezone.now(), batch.fixes
    without_private_places(source.site, fixes).write_parquet(file := io.BytesIO(), statistics=False, compression="lz4")
    with transaction.atomic():
        if len(fixes) or batch.rejections:
            counts = {"tags": fixes["tag"].n_unique(), "fixes": len(fixes), "rejections": batch.rejections}
            LiveBatch.objects.create(
                site_id=source.site_id, source=source.name, received_at=now, data=file.getvalue(), **counts
            )
        if len(fixes):
            Source.objects.filter(pk=source.pk).update(heard_at=now)
        if batch.problem:
            note_problem(source, batch.problem, needs_setup=batch.needs_option and fixes.is_empty())
        note_live_clocks(source.site, fixes, batch.wrong_clocks, to_ms(now))


def store_messages(source: Source, messages: Sequence[Message]) -> Batch:
    """Reads MQTT messages with the source's current name and options, and stores them."""
    if stored := Source.objects.filter(pk=source.pk).values_list("name", "options").first():
        source.name, source.options = stored
    store_batch(source, batch := read_messages(messages, options_of(source), messages[-1].received_ms))
    return batch


def note_problem(source: Source, text: str, *, needs_setup: bool) -> None:
    """Records why rows were rejected. With `needs_setup`, admins are alerted until they choose an option."""
    # It may quote a payload, and PostgreSQL stores no NUL.
    printable = "".join(filter(str.isprintable, text[:400]))
    now = timezone.now()
    alert = {"needs_setup_at": now} if needs_setup else {}
    Source.objects.filter(pk=source.pk).update(problem=printable, problem_at=now, **alert)


def remember_topics(source: Source, topics: Sequence[str]) -> None:
    """Notes MQTT filters, so that a later listener with other ones can unsubscribe from them."""
    if not set(topics) <= set(source.topics):
        Source.objects.filter(pk=source.pk).update(topics=sorted({*source.topics, *topics}))


def request_refreshes(now: datetime) -> None:
    for site_id, oldest, tags in LiveBatch.objects.values_list("site").annotate(Min("received_at"), Max("tags")):
        site = Site.objects.get(pk=site_id)
        known = site.tags.count()
        # New tags come sooner, since their wearers have no shifts to be shown in until then.
        if now - oldest > (REFRESH if tags > known else max(REFRESH, known * REFRESH_PER_TAG)):
            request_refresh(site, REASON, now)


def request_refresh(site: Site, reason: str, now: datetime) -> None:
    """Queues an analysis unless one is under way. Such runs are many, so old ones with this reason are deleted."""
    if not site.runs.filter(kind=Run.Kind.ANALYSIS, state__in=ACTIVE).exists():
        request_analysis(site, reason)
        site.runs.filter(reason=reason, state=Run.State.DONE, finished_at__lt=now - RUNS_KEPT).delete()


def merge_live(lease: Lease) -> None:
    """Merges waiting batches into blocks. It is safe to interrupt: batches go last, and merging twice adds nothing."""
    groups: dict[tuple, list[list[int]]] = defaultdict(lambda: [[]])
    site, sizes = lease.run.site, defaultdict[tuple, int](int)
    waiting = LiveBatch.objects.filter(site=site).order_by("id")
    for pk, source, received_at, fixes in waiting.values_list("pk", "source", "received_at", "fixes"):
        key = source, site.local_date(received_at)
        if sizes[key] > BATCH_FIXES or len(groups[key][-1]) >= 5000:
            groups[key].append([])
            sizes[key] = 0
        groups[key][-1].append(pk)
        sizes[key] += fixes
    for (source, day), parts in groups.items():
        for ids in parts:
            new = _merge(lease, f"{source}, {day}", LiveBatch.objects.filter(pk__in=ids))
        _check_unit(site, source, new.drop_nulls("x_mm"))


def _check_unit(site: Site, name: str, fixes: pl.DataFrame) -> None:
    """Notes a problem on the source if its fixes do not look like metres. A feed cannot be asked, as a file can."""
    source = site.sources.filter(name=name).first()
    if source and not source.options.get("unit") and len(fixes) and (warning := frame_warning(site, fixes)):
        note_problem(source, warning, needs_setup=True)


def _merge(lease: Lease, name: str, batches: QuerySet[LiveBatch]) -> pl.DataFrame:
    """Stores the batches' fixes as blocks, deletes the batches, and returns the fixes."""
    parts, reasons = [pl.DataFrame(schema=SCHEMA)], list[Rejection]()
    for data, rejections in batches.values_list("data", "rejections").iterator(100):
        try:
            parts.append(pl.read_parquet(bytes(data)))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):  # it must not hold up all that follow
            reasons.append({"reason": "a whole batch was damaged in the database", "count": 1, "rows": []})
        reasons += rejections
    fixes = pl.concat(parts, how="vertical_relaxed")
    tags = sorted(fixes.partition_by("tag", as_dict=True, include_key=False).items())
    for first in range(0, len(tags), BATCH_TAGS):
        with lease.writing():
            upload, group = _upload_of_day(lease.run.site, name), tags[first : first + BATCH_TAGS]
            added = store.add_fixes(upload.site, upload.pk, {tag: own for (tag,), own in group}, nullcontext)
            publish_hours(
                upload.site,
                {each.tag.pk: store.hourly_spans(each.new_ms) for each in added},
                [row for each in added for row in each.hours()],
            )
            new = sum(len(each.new_ms) for each in added)
            counts = {"new": F("new") + new, "repeated": F("repeated") + sum(len(own) for _, own in group) - new}
            Upload.objects.filter(pk=upload.pk).update(imported_at=timezone.now(), **counts)
    with lease.writing():
        upload = _upload_of_day(lease.run.site, name)
        upload.rejections = merged(each | {"rows": []} for each in (*upload.rejections, *reasons))
        upload.save(update_fields=["rejections"])
        batches.delete()
    return fixes


def _upload_of_day(site: Site, name: str) -> Upload:
    """Gets or creates the upload of one source's day, which can be undone like a file."""
    found = site.uploads.in_force().filter(live=True, name=name).first()
    return found or start_live_upload(site, Upload.Kind.TRACES, name)
