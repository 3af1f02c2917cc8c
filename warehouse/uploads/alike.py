"""The files that wait in a preview beside one, and have its columns."""

from django.core.cache import cache

from warehouse.runs.models import Run
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import KINDS
from warehouse.uploads.remembering import shape_of, top_rows


def waiting_alike(upload: Upload, header_row: int) -> dict[Upload, int]:
    """The same user's other waiting files that have the header in that row of this one, each with its own row."""
    waiting = upload.site.uploads.filter(run__state=Run.State.HELD, kind=upload.kind, user=upload.user)
    others = list(waiting.exclude(pk=upload.pk).select_related("run").order_by("id"))
    shape = _shapes(upload).get(header_row) if others else None
    if not shape:
        return {}
    rows = {other: [row for row, its in _shapes(other).items() if its == shape] for other in others}
    return {other: found[0] for other, found in rows.items() if found}


def _shapes(upload: Upload) -> dict[int, str]:
    """A digest of each row that could be the header, by its number."""

    def read() -> dict[int, str]:
        with upload.open_file() as file:
            heads = top_rows(file, upload.name, KINDS[upload.kind][0])
        return {head.row: shape_of(head.filled_cells) for head in heads}

    return cache.get_or_set(f"shapes-{upload.file.name}", read) or {}
