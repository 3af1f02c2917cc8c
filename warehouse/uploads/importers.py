"""The steps that every kind of import has."""

from abc import ABC, abstractmethod
from typing import IO

from django.db.models import QuerySet

from warehouse.readers.options import ReadOptions
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.uploads.models import Upload
from warehouse.uploads.remembering import with_source
from warehouse.workforce.models import Shift


class Importer(ABC):
    can_be_retried = True  # with other options, so the file is kept when the import fails

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.site = upload.site

    @property
    def options(self) -> ReadOptions:
        return ReadOptions.given(with_source(self.site, self.upload.options), timezone=self.site.timezone)

    @abstractmethod
    def prepare(self, file: IO[bytes], lease: Lease) -> Table | None:
        """Does the slow part outside any long transaction, leaving nothing that can be seen. Returns what it read."""

    @abstractmethod
    def publish(self) -> None:
        """Makes it all visible and sets the upload's counts, in the caller's transaction."""

    def shifts_in_reach(self) -> QuerySet[Shift]:
        """Once prepared: every shift that `publish` could change or remove, found without a write."""
        return self.site.shifts.all()

    @abstractmethod
    def undo(self) -> None:
        """Takes back what `publish` did, in the caller's transaction."""
