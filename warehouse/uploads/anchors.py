"""Importing anchor layouts and their floor plans."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import astuple
from datetime import datetime
from typing import IO

from django.db.models import QuerySet

from warehouse.floors.models import Anchor, Floor, FloorPlan, in_current_layout, with_twin
from warehouse.layouts.anchors import warnings_about
from warehouse.layouts.following import Followers, anchors_follow, correction_of
from warehouse.periods import ALWAYS, to_ms
from warehouse.readers.anchors import AnchorRow, read_anchors
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.traces.frames import Similarity
from warehouse.uploads.importers import Importer
from warehouse.uploads.models import Upload
from warehouse.uploads.plans import Placement, placed_plan
from warehouse.validity import Validity

EDITED = "Edited on the plan"  # the name of an upload that the page for anchors made
PLACE = ("code", "x_m", "y_m", "z_m")


class AnchorImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        self.rows, table = read_anchors(file, self.options)
        self.floor_codes = {row.floor for row in self.rows}
        self.upload.notes += warnings_about(self.site, self.rows)
        self.plan = plan_with(self.upload) if self.upload.plan else None
        return table

    def publish(self) -> None:
        floors = {code: Floor.objects.get_or_create(site=self.site, code=code)[0] for code in self.floor_codes}
        before = in_current_layout(Anchor.objects.filter(floor__in=floors.values()))
        latest = dict(before.values_list("floor__code", "since"))
        given = Validity.given(self.site, self.upload.options).since
        layouts: dict[tuple[str, datetime], dict[str, AnchorRow]] = defaultdict(dict)
        for row in self.rows:
            layouts[row.floor, row.since or given or latest.get(row.floor, ALWAYS.start)][row.code] = row
        rows, dropped = dict[tuple[str, str, datetime], AnchorRow](), set[str]()
        for (floor, since), own in layouts.items():
            listed, stored = {astuple(row)[1:5] for row in own.values()}, floors[floor].anchors.all()
            known = set(in_current_layout(stored, since).values_list(*PLACE))
            if self.upload.name != EDITED and listed != known and listed == _last_file(stored, since):
                self.upload.notes.append("It says what the last file did, so the later edits on the plan stay.")
                continue
            self.upload.new += len(listed - known)
            dropped |= {code for code, *_ in known} - own.keys()
            rows |= {(floor, code, since): row for code, row in own.items()}
        self.upload.repeated = len(self.rows) - self.upload.new
        if dropped:
            self.upload.notes.append(f"This layout replaces the earlier one, which also had {some_of(dropped)}.")
        solved = self.site.uploads.in_force().filter(
            mapping__has_key="anchor", blocks__last_ms__gte=to_ms(min(since for _, since in layouts))
        )
        if self.upload.new and (names := set(solved.values_list("name", flat=True).distinct())):
            self.upload.notes.append(
                f"These were solved with another layout. Undo them and send them again: {some_of(names)}."
            )
        edited = {code: self._edit_follows(floor) for code, floor in floors.items() if self.upload.name == EDITED}
        Anchor.objects.bulk_create(
            Anchor(
                site=self.site,
                upload=self.upload,
                floor=floors[floor],
                code=code,
                since=since,
                x_m=row.x_m,
                y_m=row.y_m,
                z_m=row.z_m,
                follows_traces=edited.get(floor),
            )
            for (floor, code, since), row in rows.items()
        )
        if self.plan:
            self.plan.floor = floors[floor_of_plan(self.floor_codes, self.options.floor)]
            self.plan.save()
        for each in floors.values():
            if (move := correction_of(with_twin(each))) != Similarity():
                Followers(each, move).save()

    @staticmethod
    def _edit_follows(floor: Floor) -> bool | None:
        """An edit is in the coordinates of the layout before it. A first one is in those that the page showed."""
        ids = with_twin(floor)
        follows = anchors_follow(Anchor.objects.filter(floor__in=ids))
        return follows if correction_of(ids) == Similarity() else bool(follows)

    def undo(self) -> None:
        self.upload.anchors.all().delete()
        FloorPlan.objects.filter(upload=self.upload).delete()
        self.upload.plan.delete()


def _last_file(anchors: QuerySet[Anchor], at: datetime) -> set[tuple]:
    """The layout of one floor at a time, as it would be without the edits on the plan."""
    filed = anchors.filter(since__lte=at).exclude(upload__name=EDITED)
    latest = filed.order_by("-since", "-upload_id").values("since", "upload").first()
    return set(filed.filter(**latest).values_list(*PLACE)) if latest else set()


def floor_of_plan(codes: Collection[str], chosen: str) -> str:
    """Which of a layout's floors its plan shows."""
    if len(codes) == 1:
        return next(iter(codes))
    if chosen not in codes:
        raise BadFile(f"The layout has several floors ({some_of(codes)}). Say which the plan shows.", option="floor")
    return chosen


def plan_with(layout: Upload) -> FloorPlan:
    return placed_plan(layout, layout.plan, Placement.given(layout.options))
