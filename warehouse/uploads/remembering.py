"""How to read a file: as it is told, else as its source says, else as was remembered for its columns."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

from warehouse.readers.problems import BadFile
from warehouse.readers.table import likely_headers
from warehouse.sites.models import Site
from warehouse.uploads.models import Reading, Upload

REMEMBERED = (
    *("unit", "timezone", "date_order", "decimal", "columns", "source", "origin", "flip", "rotation_deg"),
    *("offset_x_m", "offset_y_m", "tag_height_m"),
)


def headers_of(file: IO[bytes], name: str) -> list[str]:
    with suppress(BadFile):
        return likely_headers(file, name)
    return []


def _shape(headers: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(headers)).encode()).hexdigest()


def recalled(site: Site, kind: str, file: IO[bytes], name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    known = site.readings.filter(kind=kind)
    if given.get("afresh") or not known.exists():
        return {}
    found = known.filter(shape=_shape(headers_of(file, name))).first()
    return {key: value for key, value in found.options.items() if key not in given} if found else {}


def with_source(site: Site, options: Mapping[str, Any]) -> dict[str, Any]:
    source = site.sources.filter(name=options.get("source", "")).first()
    return {**(source.options if source else {}), **options}


def remember(upload: Upload, headers: list[str]) -> None:
    """With nothing to remember, it forgets."""
    upload.site.readings.filter(kind=upload.kind, shape=_shape(headers)).delete()
    if options := {name: upload.options[name] for name in REMEMBERED if name in upload.options}:
        Reading.objects.create(
            site=upload.site, upload=upload, kind=upload.kind, shape=_shape(headers), options=options
        )


def in_words(options: Mapping[str, Any]) -> str:
    columns = [
        f"{name} from “{header}”" if header else f"no {name}" for name, header in options.get("columns", {}).items()
    ]
    return ", ".join(
        [*(f"{name.replace('_', ' ')} {value}" for name, value in options.items() if name != "columns"), *columns]
    )
