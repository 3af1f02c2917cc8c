"""Importing what other systems leave in a folder. Its files are only ever read."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.files import File

from analytics.undoing.uploads import undo
from warehouse.feeds.arrivals import note_arrival
from warehouse.feeds.models import WatchedFile
from warehouse.readers.kinds import WORDS_IN_NAMES, kinds_named
from warehouse.readers.options import Options
from warehouse.readers.problems import BadFile
from warehouse.sites.models import Site
from warehouse.uploads import receiving, recognising, repeats
from warehouse.uploads.models import Upload

UNFINISHED = re.compile(
    r"^[.~]|\.(part|partial|filepart|tmp|temp|crdownload|lock|done|ok|md5|sha256)$|^thumbs\.db$", re.IGNORECASE
)


class FolderWatcher:
    """Imports each file of a folder once it has not changed for `settle_s`."""

    def __init__(self, site: Site, folder: Path, settle_s: float, options: Options) -> None:
        self._site, self._folder, self._settle_s, self._options = site, folder, settle_s, options
        self._seen: dict[str, tuple[str, float]] = {}
        self.unsettled = 0

    def scan(self, watch: Callable[[float], None]) -> Iterator[WatchedFile]:
        known, self.unsettled = dict(self._site.watched_files.values_list("path", "stamp")), 0
        for path in sorted(self._folder.rglob("*")):
            within = path.relative_to(self._folder)
            name = within.as_posix().encode(errors="replace").decode()
            with suppress(FileNotFoundError):
                if (
                    path.is_file()
                    and not any(map(UNFINISHED.search, within.parts))
                    and (stamp := _size_and_time(path)) != known.get(name)
                ):
                    if not self._has_settled(path, name, stamp):
                        self.unsettled += 1
                    elif taken := self._import(path, name, stamp, watch):
                        yield taken

    def _has_settled(self, path: Path, name: str, stamp: str) -> bool:
        """A copy may carry its original's time, so the time at which its entry changed counts too."""
        if self._seen.get(name, ("", 0))[0] != stamp:
            self._seen[name] = stamp, time.monotonic()
        unchanged_s = max(
            time.time() - max(path.stat().st_mtime, path.stat().st_ctime), time.monotonic() - self._seen[name][1]
        )
        return unchanged_s >= self._settle_s

    def _import(self, path: Path, name: str, stamp: str, watch: Callable[[float], None]) -> WatchedFile | None:
        record = self._site.watched_files.filter(path=name).first() or WatchedFile(site=self._site, path=name)
        before, record.stamp, record.problem = record.upload, stamp, ""
        try:
            with path.open("rb") as file:
                if (
                    before
                    and before.imported_at
                    and path.stat().st_size == before.size
                    and _starts_with_upload(path, before)
                ):
                    record.save()  # it was only touched
                    return None
                kind, notes = _kind_of(self._site, name.rpartition("/")[0], File(file, path.name))
                options = self._options | {"corrects": before.pk if before else None} if kind == "traces" else {}
                record.upload = receiving.receive(self._site, kind, File(file, path.name), options, notes=notes)
            # Its writer had only paused, so the last row of the earlier import may have been cut short.
            if before and before.state == Upload.State.IMPORTED and _starts_with_upload(path, before):
                undo(before)
        except (ValidationError, BadFile, PermissionError) as error:
            record.problem = (" ".join(error.messages) if isinstance(error, ValidationError) else str(error))[:400]
        record.save()
        if not record.upload or record.problem:
            return record
        if receiving.import_to_completion(record.upload, watch, attended=False).imported_at:
            note_arrival(self._site, record.upload.kind)
            if before and repeats.covers(record.upload, before):
                undo(before)
        return record


def _size_and_time(path: Path) -> str:
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}"


def _starts_with_upload(path: Path, upload: Upload) -> bool:
    checksum, left = hashlib.sha256(), upload.size
    with path.open("rb") as file:
        while data := file.read(min(left, 1 << 22)):
            checksum.update(data)
            left -= len(data)
    return checksum.hexdigest() == upload.sha256


def _kind_of(site: Site, folder: str, file: File) -> tuple[str, list[str]]:
    """The kind that its folder is named for, or else its own, with notes on how that was told."""
    if len(by_folder := kinds_named(folder)) == 1:
        return by_folder[0], []
    # Nobody is there to ask, and a system that leaves timed positions in a folder means them as traces.
    parts = [part.recognition for part in recognising.bundle_on(site, file).parts]
    if any(each.kind == "traces" or (not each.kind and "labelled-paths" in each.candidates) for each in parts):
        return "traces", []
    advice = f"Put it in a subfolder with one of these names: {', '.join(WORDS_IN_NAMES)}."
    try:
        found = recognising.only_kind(site, file)
    except ValidationError as error:
        raise BadFile(" ".join([*error.messages, advice])) from error
    if found.kind not in WORDS_IN_NAMES:
        raise BadFile("A floor plan or a phone's recording cannot come through a watched folder. Upload it on a page.")
    return found.kind, found.notes
