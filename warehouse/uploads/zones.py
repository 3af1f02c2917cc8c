"""Importing zones."""

from typing import IO, Any

from django.core.exceptions import ValidationError

from warehouse.floors.models import Zone
from warehouse.floors.zones import checked_outline
from warehouse.layouts.zones import Drawn, add_versions, changing_zones, kinds_held
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.readers.zones import ZoneRow, read_zones
from warehouse.runs.lease import Lease
from warehouse.uploads.layouts import LayoutImporter


class ZoneImporter(LayoutImporter):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table | None:
        rows, table = read_zones(file, self.options)
        self.zones = []
        for row in rows:
            try:
                outline = checked_outline(row.shape)
            except ValidationError as error:
                raise BadFile(f"The zone “{row.name}”: {error.messages[0]}") from error
            self.zones.append((row.floor, row.name, row, outline))
        return table

    def publish(self) -> None:
        with changing_zones(self.site) as periods:
            drawn = self._drawn()
            add_versions(change := self.record(), drawn)
        new = list(change.zone_versions.ever())
        self.upload.new = len(new)
        self.upload.repeated = len(drawn) - len(new)
        holding = {each.zone_id: (each.kind, each.outline) for each in self.site.zone_versions.at(change.since)}
        self.note_effect(change, periods, sum(holding.get(zone.pk) != (kind, outline) for zone, kind, outline in drawn))
        for kind in (Zone.Kind.CHARGER, Zone.Kind.PRIVATE):
            if names := [each.zone.name for each in drawn if each.kind == kind]:
                self.upload.notes.append(f"{kind.label} zones: {some_of(names)}.")
        if any(each.kind == Zone.Kind.PRIVATE for each in new):
            self.upload.notes.append(
                "Earlier positions in private zones are still stored. Delete them under Site, Privacy."
            )

    def _drawn(self) -> list[Drawn]:
        """A file may go on calling a renamed zone by its former name, unless it also has the new one."""
        floors, listed = self.floors({zone[0] for zone in self.zones}), {zone[:2] for zone in self.zones}
        known, renamed = {}, {}
        for zone in self.site.zones.select_related("floor"):
            known[zone.floor.code, zone.name] = zone
            used = [name for name in (zone.name, *reversed(zone.former_names)) if (zone.floor.code, name) in listed]
            if used and used[0] != zone.name:
                renamed[zone.floor.code, used[0]] = zone
        known = renamed | known
        new = Zone.objects.bulk_create(
            Zone(site=self.site, floor=floors[floor], name=name)
            for floor, name, *_ in self.zones
            if (floor, name) not in known
        )
        known |= {(zone.floor.code, zone.name): zone for zone in new}
        return self._with_kinds([(known[floor, name], row, outline) for floor, name, row, outline in self.zones])

    def _with_kinds(self, listed: list[tuple[Zone, ZoneRow, dict[str, Any]]]) -> list[Drawn]:
        """A row without a kind keeps the zone's. One that repeats the last file's outline repeats its kind too."""
        held, drawn = kinds_held(self.site, self.validity.since), []
        filed = self.site.zone_versions.filter(change__upload__isnull=False).order_by("change_id")
        last_filed = {version.zone_id: version for version in filed}
        for zone, row, outline in listed:
            last = last_filed.get(zone.pk)
            kept = last.kind if last and last.outline == outline else held.get(zone.pk, row.kind)
            drawn.append(Drawn(zone, row.kind if row.given_kind else kept, outline))
        return drawn
