"""Bytes as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from charset_normalizer import from_bytes

from warehouse.readers.containers import Member
from warehouse.readers.problems import BadFile, NotATable

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = {b"\x89PNG": "an image", b"\xff\xd8\xff": "an image", b"%PDF": "a PDF"}
SAMPLE_BYTES = 1 << 20
SAVE_AS_CSV = "Save it as CSV in UTF-8."


class Text:
    def __init__(self, part: Member) -> None:
        self._part, sample = part, part.open().read(SAMPLE_BYTES)
        if not sample.strip():
            raise NotATable("The file is empty. Export the data again.")
        for signature, kind in NOT_TEXT.items():
            if sample.startswith(signature):
                raise NotATable(f"This is {kind}, not a table. {SAVE_AS_CSV}")
        if len(sample) == SAMPLE_BYTES:
            sample = sample.rstrip(bytes(range(128, 256)))  # half a character
        # In order of preference: text that is valid UTF-8 always is UTF-8, however odd it looks.
        matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
        match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
        if match is None:
            raise NotATable(f"This is not a table. {SAVE_AS_CSV}")
        self._encoding, self.start = match.encoding.replace("utf_8", "utf_8_sig"), str(match)[:10_000]

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        try:
            yield _UnclosedText(self._part.open(), encoding=self._encoding)
        except UnicodeError as error:
            raise BadFile(f"The text is not in one known encoding. {SAVE_AS_CSV}") from error


class _UnclosedText(io.TextIOWrapper):
    def close(self) -> None:
        """The file is the caller's to close."""
