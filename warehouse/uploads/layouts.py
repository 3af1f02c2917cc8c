"""What importing zones, aisles and locations has in common."""

from collections.abc import Iterable

from warehouse.floors.models import Floor, LayoutChange
from warehouse.layouts.dating import effect_in_words, record_change, shifts_during, shifts_resting_on
from warehouse.layouts.undoing import undo_change
from warehouse.periods import ALWAYS, Period
from warehouse.uploads.importers import Importer
from warehouse.validity import UNDATED, Validity
from warehouse.workforce.consequences import Consequences


class LayoutImporter(Importer):
    @property
    def validity(self) -> Validity:
        return Validity.given(self.site, self.upload.options)

    def record(self) -> LayoutChange:
        return record_change(self.site, self.upload.kind, self.upload.name, self.validity, self.upload)

    def floors(self, codes: Iterable[str]) -> dict[str, Floor]:
        return {code: Floor.objects.get_or_create(site=self.site, code=code)[0] for code in codes}

    def note_effect(self, change: LayoutChange, periods: list[Period], overruled: int) -> None:
        """`overruled` counts the file's rows that do not hold, since a later decision stands against them."""
        kind, notes = self.upload.kind, self.upload.notes
        is_measured = shifts_resting_on(self.site, kind).exists()
        if periods and (is_measured or change.since):
            if self.validity == UNDATED and periods[0].start == ALWAYS.start:
                notes.append("What was not known before explains the past too. Any other change holds from now.")
            else:
                notes.append(effect_in_words(self.site, periods))
            expired = shifts_during(self.site, kind, periods).filter(frozen=True).values_list("date", flat=True)
            notes += Consequences(frozen=list(expired)).limits()
            if self.validity == UNDATED and periods[0].start > ALWAYS.start:
                notes.append("If the earlier layout was a mistake, import this file again and correct the past.")
        if overruled:
            notes.append(
                f"Of its {kind}, {overruled:,} had been changed since an earlier file said the same. That stays."
            )

    def undo(self) -> None:
        for change in self.site.layout_changes.filter(upload=self.upload):
            undo_change(change)
