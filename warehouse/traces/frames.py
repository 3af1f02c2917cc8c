"""From the coordinates that fixes were recorded in to the site's map. Blocks stay as recorded, so it can be undone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from django.db.models import Q

from warehouse.periods import to_ms
from warehouse.traces.models import FrameCorrection, ScaleCorrection


@dataclass(frozen=True)
class Similarity:
    """Negates y if `flipped`, multiplies by `factor`, turns anticlockwise, and then moves."""

    flipped: bool = False
    factor: float = 1.0
    rotation_deg: float = 0.0
    offset_x_m: float = 0.0
    offset_y_m: float = 0.0

    @classmethod
    def of(cls, row: FrameCorrection | None) -> "Similarity":
        return cls(row.flipped, row.factor, row.rotation_deg, row.offset_x_m, row.offset_y_m) if row else cls()

    def __call__(self, at_m: np.ndarray) -> np.ndarray:
        """Places are complex numbers."""
        turned_m = (at_m.conj() if self.flipped else at_m) * self.factor * np.exp(1j * np.radians(self.rotation_deg))
        return turned_m + complex(self.offset_x_m, self.offset_y_m)

    def point(self, x_m: float, y_m: float) -> tuple[float, float]:
        """To the millimetre."""
        at_m = complex(self(np.array(complex(x_m, y_m))))
        return round(at_m.real, 3), round(at_m.imag, 3)

    @property
    def inverse(self) -> "Similarity":
        back = Similarity(self.flipped, 1 / self.factor, self.rotation_deg if self.flipped else -self.rotation_deg)
        offset_m = complex(back(np.array(-complex(self.offset_x_m, self.offset_y_m))))
        return replace(back, offset_x_m=offset_m.real, offset_y_m=offset_m.imag)


class Frames:
    """A site's corrections. Those of a drift bring a period back to the floor's usual frame, and so come first."""

    def __init__(self, corrections: Iterable[FrameCorrection]) -> None:
        rows = list(corrections)
        self._drifts = [row for row in rows if row.is_drift]
        self._onto_map = {row.floor_id: row for row in rows if not row.is_drift}

    @classmethod
    def of(cls, site_id: int) -> "Frames":
        return cls._read(Q(site=site_id))

    @classmethod
    def of_tag(cls, tag_id: int) -> "Frames":
        return cls._read(Q(site__tags=tag_id))

    @classmethod
    def _read(cls, which: Q) -> "Frames":
        return cls(FrameCorrection.objects.filter(which).select_related("floor").order_by("id"))

    def onto_map(self, floor_id: int) -> Similarity:
        return Similarity.of(self._onto_map.get(floor_id))

    def places_on_map(self, floor_ids: np.ndarray, at_m: np.ndarray, t_ms: np.ndarray) -> np.ndarray:
        for row in (*self._drifts, *self._onto_map.values()):
            at_m = np.where((floor_ids == row.floor_id) & _within(row, t_ms), Similarity.of(row)(at_m), at_m)
        return at_m

    def on_map(self, fixes: pl.DataFrame) -> pl.DataFrame:
        fixes = self.without_drift(fixes)
        for row in self._onto_map.values():
            fixes = _moved(fixes, row.floor.code, Similarity.of(row))
        return fixes

    def without_drift(self, fixes: pl.DataFrame) -> pl.DataFrame:
        for row in self._drifts:
            fixes = _moved(fixes, row.floor.code, Similarity.of(row), _within(row, fixes["t_ms"].to_numpy()))
        return fixes

    def in_metres(self, fixes: pl.DataFrame, scales: Iterable[ScaleCorrection] = ()) -> pl.DataFrame:
        """For measuring: in the traces' own metres, or in the map's on the floors that have one of these scales."""
        factors = {row.floor.code: row.metres_per_unit for row in self._onto_map.values()}
        factors |= {row.floor.code: row.factor for row in scales}
        fixes = self.without_drift(fixes)
        for floor, factor in factors.items():
            fixes = _moved(fixes, floor, Similarity(factor=factor))
        return fixes


def _within(row: FrameCorrection, t_ms: np.ndarray) -> np.ndarray:
    return (t_ms >= to_ms(row.start)) & (t_ms < to_ms(row.end))


def _moved(fixes: pl.DataFrame, floor: str, move: Similarity, chosen: np.ndarray | bool = True) -> pl.DataFrame:
    at_mm = fixes["x_mm"].to_numpy() + 1j * fixes["y_mm"].to_numpy()
    at_mm = np.where((fixes["floor"] == floor).to_numpy() & chosen, move(at_mm / 1000) * 1000, at_mm).round()
    return fixes.with_columns(
        pl.Series(name, values, nan_to_null=True).cast(pl.Int64)
        for name, values in (("x_mm", at_mm.real.copy()), ("y_mm", at_mm.imag.copy()))
    )
