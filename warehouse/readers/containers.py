"""The tables inside a file: an archive's members, a workbook's sheets, or just itself."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

import polars as pl

from warehouse.readers.problems import BadFile

MAX_UNPACKED_BYTES = 32 << 30
MAX_WORKBOOK_BYTES = 1 << 30
MAX_MEMBERS, MAX_DEPTH = 20_000, 2
# Text packs about ten to one. Anything large that packs far better was made to fill a disk.
USUAL_RATIO, MAX_RATIO, ANY_RATIO_BYTES = 12, 200, 64 << 20
GZIP, OLD_EXCEL, ZIPS = b"\x1f\x8b", b"\xd0\xcf\x11\xe0", (b"PK\x03\x04", b"PK\x05\x06")
PACKED_NAMES = (".gz", ".zip", ".xlsx", ".xlsm", ".xls", ".ods")
CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    OverflowError,
    ValueError,
    OSError,
)


@dataclass(frozen=True)
class Member:
    """A file, an archive's member or a sheet. `open` gives its bytes, or a sheet has `cells`. `size` may be a guess."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    cells: Callable[[], pl.DataFrame] | None = None

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


def members_of(file: IO[bytes], name: str) -> list[Member]:
    """Lists the tables in a file. Nothing is unpacked until one is read, and only one can be read at a time."""
    size = file.seek(0, io.SEEK_END)
    return _expand(Member(name, size, lambda: (file.seek(0), file)[1]), _UnpackLimit(size), 0)


class _UnpackLimit:
    """Guards against zip bombs: limits what one file unpacks to in all, however it is nested."""

    def __init__(self, packed: int) -> None:
        self._packed, self._sizes, self.total, self.members = packed, dict[object, int](), 0, 0

    def reach(self, member: object, size: int) -> None:
        self.total += max(0, size - self._sizes.get(member, 0))
        self._sizes[member] = max(size, self._sizes.get(member, 0))
        if self.total > MAX_UNPACKED_BYTES:
            raise BadFile(f"The archive unpacks to over {MAX_UNPACKED_BYTES >> 30} GB. Split it.")
        if self.total > max(ANY_RATIO_BYTES, MAX_RATIO * self._packed):
            raise BadFile(f"The archive unpacks to over {MAX_RATIO} times its size, which no real export does.")


def _expand(part: Member, limit: _UnpackLimit, depth: int) -> list[Member]:
    start = part.open().read(4)
    if not start.startswith((GZIP, OLD_EXCEL, *ZIPS)):
        return [part]
    if depth > MAX_DEPTH:
        raise BadFile(f"Archives lie within archives more than {MAX_DEPTH} deep. Unpack it first.")
    if start.startswith(GZIP):
        unpack = _unpacked(lambda: gzip.GzipFile(fileobj=part.open()), partial(limit.reach, part))
        return _expand(Member(part.name.removesuffix(".gz"), part.size * USUAL_RATIO, unpack), limit, depth + 1)
    if start == OLD_EXCEL:
        return _sheets(part, 0)
    # A zip is read from its end, which a stream that is being unpacked cannot give.
    whole = io.BytesIO(_bytes_of(part)) if depth else part.open()
    with _unpacking():
        archive = zipfile.ZipFile(whole)
    members = sorted(archive.infolist(), key=lambda each: each.filename)
    limit.members += len(members)
    if limit.members > MAX_MEMBERS:
        raise BadFile(f"The archive has more than {MAX_MEMBERS:,} files. Leave out what is not a table.")
    limit.reach(archive, unpacked := sum(each.file_size for each in members))
    if any(each.flag_bits & 1 for each in members):
        raise BadFile("The archive is protected by a password. Save it without one.")
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
        return _sheets(part, unpacked)
    inner = [
        Member(each.filename.replace("\\", "/"), each.file_size, _unpacked(partial(archive.open, each)))
        for each in members
        if not each.filename.endswith("/")
        and not any(step.startswith((".", "__MACOSX")) for step in PurePosixPath(each.filename).parts)
    ]
    return [
        found
        for each in inner
        for found in (_expand(each, limit, depth + 1) if each.name.lower().endswith(PACKED_NAMES) else [each])
    ]


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except CORRUPTION_ERRORS as error:
        raise BadFile("The archive is damaged or incomplete. Export it again.") from error


def _unpacked(
    opener: Callable[[], IO[bytes] | gzip.GzipFile], reach: Callable[[int], None] = lambda size: None
) -> Callable[[], IO[bytes]]:
    class Stream(io.RawIOBase):
        def __init__(self) -> None:
            with _unpacking():
                self._member = opener()

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
            with _unpacking():
                count = cast(io.BufferedIOBase, self._member).readinto(buffer)
            reach(self._member.tell())
            return count

    return lambda: io.BufferedReader(Stream(), 1 << 18)


def _bytes_of(part: Member, unpacked: int = 0) -> bytes:
    if unpacked > MAX_WORKBOOK_BYTES or len(data := part.open().read(MAX_WORKBOOK_BYTES + 1)) > MAX_WORKBOOK_BYTES:
        raise BadFile(
            f"A workbook, or an archive within another, is over {MAX_WORKBOOK_BYTES >> 30} GB. Save it as CSV."
        )
    return data


def _sheets(part: Member, unpacked: int) -> list[Member]:
    """Lists a workbook's sheets. A hidden one reads as empty, and a lone one takes the workbook's name."""
    import fastexcel

    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except (Exception, pl.exceptions.PanicException) as error:
            raise BadFile("The workbook is damaged, or protected by a password. Save it again without one.") from error

    def cells(name: str) -> pl.DataFrame:
        with reading():
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            return sheet.to_polars() if sheet.visible == "visible" else pl.DataFrame()

    data = _bytes_of(part, unpacked)
    with reading():
        book = fastexcel.read_excel(data)
    sheets = [
        Member(f"{name}.xlsx", max(unpacked, len(data)) // len(book.sheet_names), io.BytesIO, partial(cells, name))
        for name in book.sheet_names
    ]
    return [replace(sheets[0], name=part.name)] if len(sheets) == 1 else sheets
