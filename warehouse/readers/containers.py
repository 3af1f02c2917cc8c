"""The tables inside a file: an archive's members, a workbook's sheets, or just itself."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from warehouse.readers.problems import BadFile

MAX_UNPACKED_BYTES = 8 << 30
MAX_WORKBOOK_BYTES = 1 << 30
MAX_MEMBERS = 20_000
# Text packs about ten to one. Anything large that packs far better was made to fill a disk.
MAX_RATIO, ANY_RATIO_BYTES = 200, 64 << 20
COPY_BYTES = 4 << 20
DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class Part:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


def parts_of(file: IO[bytes], name: str) -> list[Part]:
    """Nothing is unpacked until a part is opened, and then into a file that has no name."""
    size, start = file.seek(0, io.SEEK_END), (file.seek(0), file.read(4))[1]
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        unpack = partial(_unpacked, lambda: (file.seek(0), gzip.GzipFile(fileobj=file))[1], size)
        return [Part(name.removesuffix(".gz"), unpack)]
    if start == b"\xd0\xcf\x11\xe0":
        return _sheets(file, size)
    if start not in (b"PK\x03\x04", b"PK\x05\x06"):
        return [Part(name, lambda: nullcontext(file))]
    with _unpacking():
        archive = zipfile.ZipFile(file)
    members = archive.infolist()
    if len(members) > MAX_MEMBERS:
        raise BadFile(f"The archive has more than {MAX_MEMBERS:,} files. Leave out what is not a table.")
    _check_size(unpacked := sum(each.file_size for each in members), size)
    if any(each.flag_bits & 1 for each in members):
        raise BadFile("The archive is protected by a password. Save it without one.")
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
        return _sheets(file, unpacked)
    return [
        Part(each.filename.replace("\\", "/"), partial(_unpacked, partial(archive.open, each), size))
        for each in members
        if not each.is_dir()
        and not any(step.startswith((".", "__MACOSX")) for step in PurePosixPath(each.filename).parts)
    ]


def _check_size(unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise BadFile(f"The archive unpacks to over {MAX_UNPACKED_BYTES >> 30} GB. Split it.")
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise BadFile(f"The archive unpacks to over {MAX_RATIO} times its size, which no real export does.")


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except DAMAGED as error:
        raise BadFile("The archive is damaged or incomplete. Export it again.") from error


@contextmanager
def _unpacked(opener: Callable[[], Any], packed: int) -> Iterator[IO[bytes]]:
    with TemporaryFile() as copy:
        with _unpacking(), opener() as member:
            while data := member.read(COPY_BYTES):
                copy.write(data)
                _check_size(copy.tell(), packed)
        copy.seek(0)
        yield copy


def _sheets(file: IO[bytes], unpacked: int) -> list[Part]:
    import fastexcel

    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except fastexcel.FastExcelError as error:
            raise BadFile("The workbook is damaged, or protected by a password. Save it again without one.") from error

    @contextmanager
    def as_text(name: str) -> Iterator[IO[bytes]]:
        with reading():
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        yield io.BytesIO(cells.write_csv(include_header=False, separator="\t").encode() if cells.width else b"")

    if unpacked > MAX_WORKBOOK_BYTES:
        raise BadFile(f"The workbook unpacks to over {MAX_WORKBOOK_BYTES >> 30} GB. Save it as CSV.")
    file.seek(0)
    with reading():
        book = fastexcel.read_excel(file.read())
    return [Part(f"{name}.csv", partial(as_text, name)) for name in book.sheet_names]
