"""A file that may hold several kinds, such as a zip of a site's exports, sorted into parts of one kind each."""

import csv
import io
import re
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO

from warehouse.readers.containers import Member, members_of
from warehouse.readers.kinds import Fit, Recognition, fit_of, recognise
from warehouse.readers.problems import BadFile, NotATable
from warehouse.readers.sheets.base import HeaderCandidate
from warehouse.readers.sheets.frames import Worksheet

# Beyond so many members, those whose first lines differ only in their numbers are taken to be alike.
MEMBERS_READ_SINGLY, MAX_MEMBERS_READ = 50, 300
NUMBER = re.compile(rb"[-.\da-fA-F]*\d[-.\da-fA-F]*")
# Their readers take one plain file, and no archive.
NEVER_PACKED = ("plan", "zones")


@dataclass
class BundlePart:
    """Members of one kind with the same columns, or one member whose kind is not clear."""

    recognition: Recognition
    members: list[tuple[Member, Fit]] = field(default_factory=list)

    def write(self, file: IO[bytes], archive_name: str) -> str:
        """Writes it as a file of its own, and returns a name for that."""
        if len(self.members) == 1:
            _copy(*self.members[0], file)
            return PurePosixPath(_name_of(self.members[0][0])).name
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for member, fit in self.members:
                with archive.open(_name_of(member), "w", force_zip64=True) as entry:
                    _copy(member, fit, entry)
        return f"{PurePosixPath(archive_name).stem} ({self.recognition.kind}).zip"


@dataclass
class Bundle:
    """`left_out` says of each member that is in no part why that is. With `is_whole`, the file is its one part."""

    parts: list[BundlePart]
    left_out: list[str]
    is_whole: bool


def bundle_of(file: IO[bytes], name: str) -> Bundle:
    """Raises BadFile if nothing in it can be read."""
    members = members_of(file, name)
    if len(members) == 1:
        fit = fit_of(members[0])
        part = BundlePart(recognise(fit, f"{name} {members[0].name}"), [(members[0], fit)])
        is_plain = members[0].name == name and members[0].size == file.seek(0, io.SEEK_END)
        return Bundle([part], [], is_plain or bool(members[0].cells) or part.recognition.kind not in NEVER_PACKED)
    parts, left_out = _sorted_into_parts(members, name)
    if recordings := [part for part in parts if part.recognition.kind == "recordings"]:
        return Bundle(recordings[:1], [], True)  # a phone app's other sensors go with it
    if not parts and all(isinstance(problem, NotATable) for problem in left_out):
        raise left_out[0] if left_out else NotATable("The archive has no file.")
    if not parts:
        unclear = next(problem for problem in left_out if not isinstance(problem, NotATable))
        return Bundle([BundlePart(Recognition("", str(unclear)))], [], True)
    is_whole = len(parts) == 1 and parts[0].recognition.kind not in ("", *NEVER_PACKED)
    return Bundle(parts, [] if is_whole else [str(problem) for problem in left_out], is_whole)


def _sorted_into_parts(members: list[Member], archive_name: str) -> tuple[list[BundlePart], list[BadFile]]:
    parts: dict[object, BundlePart] = {}
    fits: dict[object, Fit] = {}
    left_out: list[BadFile] = []
    for member in members:
        may_share = len(members) > MEMBERS_READ_SINGLY and not member.cells
        form = NUMBER.sub(b"", member.open().readline(1000)) if may_share else member
        if len(fits) + len(left_out) > MAX_MEMBERS_READ:
            raise BadFile(f"It has over {MAX_MEMBERS_READ} different files. Say its kind, or unpack it first.")
        try:
            fit = fits[form] = fits.get(form) or fit_of(member)
        except BadFile as problem:
            left_out.append(problem.within(member.name))
            continue
        found = recognise(fit, member.name)
        if not found.kind and fit.kinds:
            found = recognise(fit, archive_name)
        if not found.kind and not found.candidates:
            left_out.append(BadFile(found.reason).within(member.name))
            continue
        is_alone = not fit.header or found.kind in ("", *NEVER_PACKED)
        # JSON has no fixed header, and a key may be missing from any one file.
        columns = frozenset(fit.header.filled_cells) if fit.header and fit.header.row else None
        key = member if is_alone else (found.kind, columns)
        parts.setdefault(key, BundlePart(found)).members.append((member, fit))
    return list(parts.values()), left_out


def _name_of(member: Member) -> str:
    return str(PurePosixPath(member.name).with_suffix(".csv")) if member.cells else member.name


def _copy(member: Member, fit: Fit, file: IO[bytes]) -> None:
    if member.cells and fit.header:
        _write_csv(Worksheet(member.cells()), fit.header, file)
    else:
        shutil.copyfileobj(member.open(), file)


def _write_csv(sheet: Worksheet, header: HeaderCandidate, file: IO[bytes]) -> None:
    """Rows keep their numbers, so that messages about them hold for the workbook."""
    above = {head.row: head.cells for head in sheet.heads()}
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        above.get(row + 1, []) for row in range(header.row)
    )
    file.write(text.getvalue().encode())
    for rows in sheet.batches(header, range(len(header.cells))):
        file.write(rows.drop("flaw").write_csv(include_header=False).encode())
