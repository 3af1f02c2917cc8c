"""A whole briefing, which the overview, the email and the API each show in their own way."""

from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Self, cast

from analytics.briefing import wording
from analytics.briefing.actions import most_worth_doing
from analytics.briefing.happenings import Happenings
from analytics.reporting.briefing import ActionRow, BriefingRow, SummaryRow
from analytics.workload.selection import DATES
from warehouse.sites.access import Viewer


class Briefing(Happenings):
    @classmethod
    def of(cls, viewer: Viewer, chosen: Mapping[str, str | date]) -> Self:
        """From a selection's filters, with both dates or neither."""
        dates = cast("tuple[date, date]", (chosen["from"], chosen["to"])) if "to" in chosen else None
        return cls(viewer, dates, {name: str(value) for name, value in chosen.items() if name not in DATES})

    @cached_property
    def summary(self) -> SummaryRow:
        dates = (*self.periods.now, *self.periods.before) if self.periods else (None,) * 4
        return SummaryRow.given(
            self.site,
            **dict(zip(("first_day", "last_day", "before_first_day", "before_last_day"), dates, strict=True)),
            is_partial=self.is_partial,
            currency=self.site.currency,
            headline=wording.headline(self),
            explanation=wording.explanation(self),
            caveats=" ".join(wording.caveats(self)),
        )

    @cached_property
    def tiles(self) -> list[wording.Tile]:
        return wording.tiles(self) if self.has_figures else []

    @cached_property
    def parts(self) -> list[wording.SplitPart]:
        """Empty if there is no change to draw."""
        parts = wording.parts(self.split, self.site.units) if self.split else []
        return parts if any(part.amount for part in parts) else []

    @cached_property
    def actions(self) -> list[ActionRow]:
        return most_worth_doing(self)

    @property
    def groups(self) -> list[tuple[str, list[BriefingRow]]]:
        """Shifts, and then teams. A site without teams has no table of them."""
        found = ("shift", self.by_shift), ("team", self.by_team)
        return [(grouping, rows) for grouping, rows in found if any(row.name for row in rows)]

    @property
    def scope(self) -> str:
        """Whose figures these are, unless they are everyone's."""
        if self.viewer.worker_id:
            return "Your own shifts"
        return "Your teams" if self.viewer.team_ids is not None else "Team totals" if self.viewer.totals_only else ""

    @property
    def dates(self) -> dict[str, date]:
        return dict(zip(DATES, self.periods.now, strict=True)) if self.periods else {}

    @property
    def before_dates(self) -> dict[str, date]:
        return dict(zip(DATES, self.periods.before, strict=True)) if self.periods else {}
