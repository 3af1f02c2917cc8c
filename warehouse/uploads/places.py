"""Importing aisles and the location map."""

from typing import IO

import polars as pl

from warehouse.floors.aisles import ENDS, current_aisles
from warehouse.floors.changes import layout_changed
from warehouse.floors.models import Aisle, Floor
from warehouse.jobs.locations import SCHEMA, location_map, sheet_of
from warehouse.readers import places
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.uploads.importers import Importer


class PlaceImporter(Importer):
    rows: pl.DataFrame

    def floors(self) -> dict[str, Floor]:
        return {code: Floor.objects.get_or_create(site=self.site, code=code)[0] for code in self.rows["floor"].unique()}


class AisleImporter(PlaceImporter):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        from mlcore.routing.aisles import Aisles

        self.rows, table = places.read_aisles(file, self.options)
        for (floor,), own in self.rows.group_by("floor"):
            try:
                network = Aisles(own.select(places.LINE).to_numpy())
            except ValueError as error:
                raise BadFile(str(error)) from None
            which, notes = f"The aisles of floor {floor}" if floor else "The aisles", self.upload.notes
            if network.parts > 1:
                notes.append(f"{which} form {network.parts} parts that do not touch, and no route joins them.")
            if network.has_traps:
                notes.append(f"{which} have one-way parts with no way in or no way out. Check their directions.")
        return table

    def publish(self) -> None:
        floors, lines = self.floors(), set(self.rows.select("floor", *places.LINE).iter_rows())
        names = (*ENDS, "one_way")
        before = current_aisles(self.site.aisles.filter(floor__in=floors.values())).exclude(upload=None)
        known = set(before.values_list("floor__code", *names))
        self.upload.new = len(lines - known)
        self.upload.repeated = len(self.rows) - self.upload.new
        Aisle.objects.bulk_create(
            Aisle(site=self.site, upload=self.upload, floor=floors[floor], **dict(zip(names, line, strict=True)))
            for floor, *line in sorted(lines)
        )
        if known - lines:
            self.upload.notes.append(
                f"These replace the earlier file's aisles, of which {len(known - lines):,} are now gone."
            )
        if lines != known:
            layout_changed(self.site)

    def undo(self) -> None:
        self.upload.aisles.all().delete()
        layout_changed(self.site)


class LocationImporter(PlaceImporter):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.rows, table = places.read_locations(file, self.options)
        self.sheet = sheet_of(self.site, self.rows)
        return table

    def publish(self) -> None:
        self.upload.new = len(self.rows.unique("location").join(location_map(self.site), list(SCHEMA), "anti"))
        self.upload.repeated = len(self.rows) - self.upload.new
        self.floors()
        self.sheet.upload = self.upload
        self.sheet.save()
        if self.upload.new:
            layout_changed(self.site)

    def undo(self) -> None:
        self.site.location_sheets.filter(upload=self.upload).delete()
        layout_changed(self.site)
