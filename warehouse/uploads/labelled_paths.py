"""Importing labelled paths."""

from typing import IO

from warehouse.labels.models import LabelledPath
from warehouse.readers.labelled_paths import read_labelled_paths
from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.uploads.importers import Importer
from warehouse.uploads.trace_reading import known_site


class LabelledPathImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        paths, table = read_labelled_paths(file, self.upload.name, self.options, known_site(self.site))
        self.paths = [LabelledPath.of(path, site=self.site, upload=self.upload) for path in paths]
        return table

    def publish(self) -> None:
        known = set(self.site.labelled_paths.values_list("fingerprint", flat=True))
        self.upload.repeated = sum(path.fixes for path in self.paths if path.fingerprint in known)
        self.upload.new = sum(path.fixes for path in self.paths) - self.upload.repeated
        self.upload.notes.append(f"Walks in this file: {len(self.paths):,}.")
        if self.upload.repeated:
            self.upload.notes.append("Walks that were known already now have this file's labels.")
        if unmeasured := [path.name for path in self.paths if path.length_m is None]:
            self.upload.notes.append(f"These have no known length, so they cannot calibrate: {some_of(unmeasured)}.")
        LabelledPath.objects.bulk_create(self.paths, batch_size=100)

    def undo(self) -> None:
        self.upload.labelled_paths.all().delete()
