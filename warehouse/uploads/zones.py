"""Importing zones."""

import json
from typing import IO

from django.core.exceptions import ValidationError

from warehouse.floors.changes import layout_changed
from warehouse.floors.models import Floor, Zone, current_zones
from warehouse.floors.zones import checked_outline
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.readers.zones import read_zones
from warehouse.runs.lease import Lease
from warehouse.uploads.importers import Importer


class ZoneImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table | None:
        rows, table = read_zones(file, self.options)
        self.zones = []
        for row in rows:
            try:
                outline = json.loads(json.dumps(checked_outline(row.shape)))
            except ValidationError as error:
                raise BadFile(f"The zone “{row.name}”: {error.messages[0]}") from error
            self.zones.append((row.floor, row.name, row.kind, outline))
        return table

    def publish(self) -> None:
        known = list(current_zones(self.site.zones.all()).values_list("floor__code", "name", "kind", "outline"))
        self.upload.repeated = sum(zone in known for zone in self.zones)
        self.upload.new = len(self.zones) - self.upload.repeated
        floors = {
            code: Floor.objects.get_or_create(site=self.site, code=code)[0] for code in {zone[0] for zone in self.zones}
        }
        Zone.objects.bulk_create(
            Zone(site=self.site, upload=self.upload, floor=floors[floor], name=name, kind=kind, outline=outline)
            for floor, name, kind, outline in self.zones
        )
        for kind in (Zone.Kind.CHARGER, Zone.Kind.PRIVATE):
            if names := [name for _, name, own, _ in self.zones if own == kind]:
                self.upload.notes.append(f"{kind.label} zones: {some_of(names)}.")
        if any(kind == Zone.Kind.PRIVATE for _, _, kind, _ in self.zones):
            self.upload.notes.append(
                "Earlier positions in private zones are still stored. Delete them under Set-up, Privacy."
            )
        layout_changed(self.site)

    def undo(self) -> None:
        self.upload.zones.all().delete()
        layout_changed(self.site)
