"""Trace files that bring again what an earlier one brought. Two readings of the same fixes must never both count."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl
from django.db.models import Case, When

from warehouse.periods import HOUR_MS, Period, joined, to_ms
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.traces import Trace
from warehouse.traces import blocks, copies, store
from warehouse.traces.models import TraceBlock
from warehouse.uploads import expired
from warehouse.uploads.models import ExpiredSpan, Upload
from warehouse.workforce.models import overlapping

MAX_COMPARED = 20  # of the tags whose fixes begin at the very same time
UNDO_FIRST = "Both would count. Undo that import first if this one is right, and then try this one again."


def under_first_names(upload: Upload, traces: Iterable[Trace]) -> Iterator[Trace]:
    """For traces that are named after their files, gives a copy such as `walk (1).csv` its original's tag."""
    seen = set[tuple[int, int]]()
    for trace in traces:
        if (fingerprint := (len(trace.fixes), int(trace.fixes.hash_rows().sum()))) in seen:
            upload.repeated += len(trace.fixes)
            continue
        seen.add(fingerprint)
        tag = _original_tag(upload, trace)
        if tag != trace.tag:
            upload.notes.append(f"“{trace.tag}” has the same fixes as {tag}, so it counts as that tag.")
        yield replace(trace, tag=tag)


def _original_tag(upload: Upload, trace: Trace) -> str:
    first_ms = trace.fixes["t_ms"][0]
    first_hour = trace.fixes.filter(pl.col("t_ms") // HOUR_MS == first_ms // HOUR_MS)
    period = Period.of_fixes(first_ms, trace.fixes["t_ms"][-1])
    # As in “walk (1)” and “walk-corrected”.
    shorter_names = [trace.tag[: gap.start()] for gap in re.finditer(r"[\W_]+", trace.tag)]
    alike = TraceBlock.objects.published().filter(tag__site=upload.site, hour=first_ms // HOUR_MS, first_ms=first_ms)
    likeliest_first = Case(
        When(tag__code=trace.tag, then=0),
        When(upload__sha256=upload.sha256, then=1),
        When(tag__code__in=shorter_names, then=2),
        default=3,
    )
    for block in alike.select_related("tag", "floor").order_by(likeliest_first, "id")[:MAX_COMPARED]:
        if block.tag.code == trace.tag:
            break
        may_be_moved = block.tag.code in shorter_names
        with suppress(blocks.DamagedBlock):
            if _same_fixes(store.merged([block]), first_hour, may_be_moved) and _same_fixes(
                store.read_fixes(block.tag_id, period, recorded=True), trace.fixes, may_be_moved
            ):
                return block.tag.code
    return trace.tag


def _same_fixes(stored: pl.DataFrame, fixes: pl.DataFrame, may_be_moved: bool) -> bool:
    return copies.is_repeat(stored, fixes) or (may_be_moved and copies.is_in_another_frame(stored, fixes))


def without_expired_times(upload: Upload, traces: Iterable[Trace]) -> Iterator[Trace]:
    """Fixes for times of which a tag's positions have expired cannot be compared, so they count as repeated."""
    spans = ExpiredSpan.objects.filter(tag__site=upload.site).exclude(upload=upload.options.get("corrects"))
    if not spans.exists():
        yield from traces
        return
    left_out, earlier = 0, set()
    for trace in traces:
        t_ms, rest = trace.fixes["t_ms"].to_numpy(), trace.fixes
        for span in spans.filter(overlapping(Period.of_fixes(int(t_ms.min()), int(t_ms.max()))), tag__code=trace.tag):
            outside = rest.filter(~pl.col("t_ms").is_between(to_ms(span.start), to_ms(span.end), closed="left"))
            if len(outside) < len(rest):
                earlier.add(span.upload_id)
            rest = outside
        left_out += len(trace.fixes) - len(rest)
        if len(rest):
            yield replace(trace, fixes=rest)
    if left_out:
        upload.repeated += left_out
        upload.notes.append(
            f"Fixes for times that were already imported ({_named(earlier)}) and have expired: {left_out:,}. "
            "They do not count again. To replace those figures, undo each import of these times and upload again."
        )


def in_another_frame(added: store.Added, fixes: pl.DataFrame) -> set[int]:
    """The ids of the uploads that have these fixes of a tag in other places, or on another floor."""
    if added.new_ms.is_empty():
        return set()
    first_ms, last_ms = added.new_ms.min(), added.new_ms.max()
    by_upload: dict[int, list[TraceBlock]] = {}
    for block in added.earlier:
        if block.first_ms <= last_ms and block.last_ms >= first_ms:  # type: ignore[operator]
            by_upload.setdefault(block.upload_id, []).append(block)
    return {pk for pk, own in by_upload.items() if copies.is_in_another_frame(store.merged(own), fixes)}


def refuse_second_reading(upload: Upload, reframed: set[int]) -> None:
    """Call it once the upload's blocks are written. `reframed` has what `in_another_frame` found."""
    in_force = upload.site.uploads.in_force().filter(kind=Upload.Kind.TRACES)
    same_file = in_force.filter(sha256=upload.sha256) if upload.new else []
    differing = {*(each for each in same_file if not _repeats(upload, each)), *expired.read_in_another_way(upload)}
    if reread := [each.pk for each in differing if not _for_two_tags(upload, each)]:
        raise BadFile(f"This file is already imported, read in another way ({_named(reread)}). {UNDO_FIRST}")
    # Whoever says that it corrects an upload undoes that one next.
    corrected = in_force.filter(pk=upload.options.get("corrects")).first()
    if corrected and corrected.pk in reframed and covers(upload, corrected):
        reframed = reframed - {corrected.pk}
    if reframed:
        raise BadFile(
            f"These fixes are already imported, in other coordinates or on another floor ({_named(reframed)}). "
            + UNDO_FIRST
        )


def covers(new: Upload, old: Upload) -> bool:
    """Whether the new upload has all of the old one's tags and times, as a correction does."""
    was, now = expired.heard(old), expired.heard(new)
    return bool(was) and all(
        not span.without(joined(now[tag], expired.SPAN_GAP)) for tag, own in was.items() for span in own
    )


def _for_two_tags(upload: Upload, earlier: Upload) -> bool:
    """Each time, the user named a tag for it, and not the same one."""
    tags = {upload.options.get("tag"), earlier.options.get("tag")}
    return len(tags) == 2 and None not in tags


def _repeats(upload: Upload, earlier: Upload) -> bool:
    """Whether it has all that is left of the earlier one. A private zone may since have taken a fix's place."""
    for block in earlier.blocks.select_related("floor").iterator(20):
        again = upload.blocks.filter(tag=block.tag_id, floor=block.floor_id, hour=block.hour).first()
        if again is None:
            return False
        if again.sha256 != block.sha256:
            before, now = store.merged([block]).drop_nulls("x_mm"), store.merged([again])
            missing = before.join(now, ["t_ms", "x_mm", "y_mm"], "anti")
            if len(missing.join(now.filter(pl.col("x_mm").is_null()), "t_ms", "anti")):
                return False
    return True


def _named(upload_ids: Iterable[int]) -> str:
    return some_of([f"{each.name}, upload {each.pk}" for each in Upload.objects.filter(pk__in=upload_ids)])
