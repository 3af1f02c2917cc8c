"""Importing aisles and the location map."""

from datetime import datetime
from typing import IO

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from warehouse.floors.models import LINE, Aisle
from warehouse.jobs.bin_rules import UNRULED, rule_sheet
from warehouse.jobs.locations import PLACE, location_history, location_map, sheet_of
from warehouse.layouts.aisles import changing_aisles
from warehouse.layouts.dating import shifts_resting_on
from warehouse.layouts.locations import changing_locations
from warehouse.readers import places
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.uploads.layouts import LayoutImporter
from warehouse.workforce.models import Shift


class AisleImporter(LayoutImporter):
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
        floors, lines = (
            self.floors(self.rows["floor"].unique()),
            set(self.rows.select("floor", *places.LINE).iter_rows()),
        )
        with changing_aisles(self.site) as periods:
            change = self.record()
            before = self._holding(change.since)
            Aisle.objects.bulk_create(
                Aisle(site=self.site, change=change, floor=floors[floor], **dict(zip(LINE, line, strict=True)))
                for floor, *line in sorted(lines)
            )
        self.upload.new = change.aisles.ever().count()
        self.upload.repeated = len(self.rows) - self.upload.new
        after = self._holding(change.since)
        if gone := len(before - after):
            self.upload.notes.append(f"These replace the earlier file's aisles, of which {gone:,} are now gone.")
        self.note_effect(change, periods, len(lines - after))

    def _holding(self, at: datetime | None) -> set[tuple]:
        return set(self.site.aisles.at(at).values_list("floor__code", *LINE))


class LocationImporter(LayoutImporter):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.rows, table = places.read_locations(file, self.options)
        self.sheet = sheet_of(self.site, self.rows)
        unstated = (pl.lit(None).alias(name) for name in UNRULED if name not in self.rows)
        has_rules = any(name in self.rows for name in UNRULED)
        self.rules = rule_sheet(self.site, self.rows.with_columns(unstated)) if has_rules else None
        location_history(self.site)  # fills its cache before the database is held
        return table

    def publish(self) -> None:
        self.floors(self.rows["floor"].unique())
        with changing_locations(self.site) as periods:
            self.sheet.change = self.record()
            self.sheet.save()
        self.upload.new = len(location_history(self.site).filter(sheet=self.sheet.pk))
        self.upload.repeated = len(self.rows) - self.upload.new
        listed = self.rows.with_columns(key=pl.col("location").str.to_uppercase()).unique("key")
        overruled = listed.join(location_map(self.site, self.sheet.change.since), PLACE, "anti")
        self.note_effect(self.sheet.change, periods, len(overruled))
        if self.rules:
            self.rules.upload = self.upload
            self.rules.save()
            self._note_rules()

    def shifts_in_reach(self) -> QuerySet[Shift]:
        since = self.validity.start(timezone.now(), used=True)
        return shifts_resting_on(self.site, self.upload.kind).filter(start__gte=since)

    def _note_rules(self) -> None:
        if "class" in self.rows and (classes := self.rows["class"].replace("", None).drop_nulls().unique()).len():
            self.upload.notes.append(f"Proposed swaps keep to these classes: {some_of(classes.sort().to_list())}.")
        if "locked" in self.rows:
            self.upload.notes.append(f"Locked bins, which no swap touches: {self.rows['locked'].sum():,}.")

    def undo(self) -> None:
        super().undo()
        self.site.bin_rule_sheets.filter(upload=self.upload).delete()
