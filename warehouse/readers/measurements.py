"""Ranges and arrival times, one anchor a row, as fixes."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from warehouse.periods import ALWAYS, to_ms
from warehouse.readers.anchors import AnchorRow
from warehouse.readers.columns import Dialect
from warehouse.readers.fixes import FixParser
from warehouse.readers.options import METRES_PER_UNIT
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table, tidy_names

if TYPE_CHECKING:
    from mlcore.traces.locating import AnchorMeasurements

Layouts = Callable[[], Sequence[AnchorRow]]

ANCHOR = "anchor anchor_id anchor_name receiver"
RANGE = "range distance dist"
ARRIVAL = "arrival arrival_time toa time_of_arrival rx_time rx_timestamp tdoa time_difference"
RAW = tuple(
    Dialect(
        name,
        [f"{anchor} {word}" for anchor in ANCHOR.split() for word in words.split()],
        keys,
        instead_of=("x", "y", "z"),
    )
    for name, words, keys in (
        ("Ranges", RANGE, {"anchor": ANCHOR, "value": RANGE}),
        (
            "Arrival times",
            ARRIVAL,
            {
                "anchor": ANCHOR,
                "value": ARRIVAL,
                "time": f"time timestamp {ARRIVAL}",
                "reference": "reference reference_anchor ref",
            },
        ),
    )
)
ARRIVALS = RAW[1]
LIGHT_MPS = 299_702_547  # in air
METRES_PER_TICK = {
    "ns": LIGHT_MPS * 1e-9,
    "s": LIGHT_MPS,
    "ms": LIGHT_MPS * 1e-3,
    "us": LIGHT_MPS * 1e-6,
    "ps": LIGHT_MPS * 1e-12,
}
USUAL_TAG_HEIGHT_M = 1.2
MAX_ANCHORS, SAMPLE_EPOCHS, BATCH_EPOCHS = 10, 300, 20_000
MAX_USUAL_MISFIT_M = 1.0


class MeasurementSolver:
    def __init__(self, table: Table, parser: FixParser, layouts: Layouts) -> None:
        self._table, self._parser, self._numbers = table, parser, table.numbers()
        self._by_arrival_time = table.dialect == ARRIVALS
        self.distrusted, self.epochs, self._height_m = Counter[str](), 0, 0.0
        self._scales = METRES_PER_TICK | METRES_PER_UNIT if self._by_arrival_time else METRES_PER_UNIT
        stated = table.columns["value"].unit if table.columns["value"].unit in self._scales else table.options.unit
        self.unit, height_m = stated, table.options.tag_height_m
        anchors = [
            (
                each.floor,
                to_ms(each.since or ALWAYS.start),
                each.code.upper(),
                each.code,
                each.x_m,
                each.y_m,
                np.nan if each.z_m is None else each.z_m - (USUAL_TAG_HEIGHT_M if height_m is None else height_m),
            )
            for each in layouts()
        ]
        if not anchors:
            raise BadFile(
                f"{table.dialect and table.dialect.name} need the anchors' positions. Give an anchor layout first."
            )
        names = ["anchor_floor", "since_ms", "anchor", "code", "anchor_x", "anchor_y", "above"]
        # Each version of a floor's layout holds until the next.
        rows = pl.DataFrame(anchors, names, orient="row", infer_schema_length=None)
        versions = rows.select("anchor_floor", "since_ms").unique().sort("since_ms")
        versions = versions.with_columns(until_ms=pl.col("since_ms").shift(-1, fill_value=2**62).over("anchor_floor"))
        self._anchors = rows.join(versions, ["anchor_floor", "since_ms"])

    def parse(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Parses rows. `value` is kept apart from its `whole` part, since an epoch time in ps overflows a float."""
        rows = self._parser.with_tags_and_times(rows).with_columns(tidy_names("anchor"))
        long = pl.col("value").str.extract_groups(r"^(\d{7,30})(?:[.,](\d+))?$")
        rows = rows.with_columns(
            whole=long.struct[0].cast(pl.Int128).fill_null(0),
            value=pl.coalesce(
                pl.format("0.{}", long.struct[1]), pl.when(long.struct[0].is_not_null()).then(pl.lit("0")), "value"
            ),
        )
        rows = self._table.rejections.remove(
            self._numbers.read(rows, "value"),
            (pl.col("anchor").is_null() | pl.col("value").is_null(), "the anchor or its measurement is missing"),
            (
                ((pl.col("value") <= 0) | (pl.col("whole") > 0)) & (not self._by_arrival_time),
                "the range is not a possible one",
            ),
        )
        if "reference" in self._table.columns:  # a difference from another anchor's arrival, which is then 0
            rows = pl.concat([rows, rows.drop_nulls("reference").with_columns(anchor="reference", value=0.0)])
        return rows.select(
            "row", "tag", "floor", "t_ms", "again_ms", "whole", "value", pl.col("anchor").str.to_uppercase()
        )

    def fixes(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Solves one tag's measurements for its fixes."""
        rows = self._by_epoch(self._with_anchors(rows))
        min_anchors = 4 if self._by_arrival_time else 3
        few = pl.len().over("epoch") < min_anchors
        rows = self._table.rejections.remove(
            rows, (few, f"fewer than {min_anchors} anchors heard the tag at that time")
        )
        rows = rows.with_columns(
            pl.col("value") + (pl.col("whole") - pl.col("whole").min().over("epoch")).cast(pl.Float64)
        ).sort("epoch", "value")
        rows = rows.with_columns(pl.col("epoch").rle_id(), slot=pl.int_range(pl.len()).over("epoch")).filter(
            pl.col("slot") < MAX_ANCHORS
        )
        found = [self._solved(part) for _, part in rows.group_by(pl.col("epoch") // BATCH_EPOCHS, maintain_order=True)]
        return pl.concat(found) if found else pl.DataFrame()

    def _with_anchors(self, rows: pl.DataFrame) -> pl.DataFrame:
        t_ms = pl.col("t_ms").clip(to_ms(ALWAYS.start))
        valid = t_ms.is_between("since_ms", "until_ms", "left") & (
            (pl.col("floor") == "") | (pl.col("floor") == pl.col("anchor_floor")) | (pl.col("anchor_floor") == "")
        )
        placed = rows.join(self._anchors, "anchor").filter(valid)
        unknown = ~pl.struct("row", "anchor").is_in(placed.select(pl.struct("row", "anchor")).to_series().implode())
        self._table.rejections.remove(rows, (unknown, "the anchor is not in the layout that held at that time"))
        if placed.select(pl.struct("row", "anchor").is_duplicated().any()).item():
            raise BadFile(
                "Several floors have anchors of the same name. Give the file a floor column, or say its floor."
            )
        return placed

    def _by_epoch(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Numbers the epochs. One is a round of the anchors, on the floor that most of them are on."""
        rows, t_ms = rows.sort("t_ms", "anchor", "value"), pl.col("t_ms")
        intervals = rows.select(t_ms.diff().over("anchor")).to_series()
        round_ms = float(intervals.filter(intervals > 0).median() or 1000)  # type: ignore[arg-type]
        rows = rows.with_columns(
            epoch=(t_ms.diff().fill_null(0) > (2 if self._by_arrival_time else min(round_ms / 3, 250)))
            .cum_sum()
            .cast(pl.Int64)
        )
        if (
            len(rows) > 1.5 * rows.unique(["epoch", "anchor", "t_ms"]).select("epoch", "anchor").n_unique()
            and not self._by_arrival_time
        ):
            rows = rows.with_columns(epoch=((t_ms - t_ms.min()) / round_ms + 0.01).floor().cast(pl.Int64))
        rows = rows.unique(["epoch", "anchor"], keep="first", maintain_order=True)
        return rows.filter(pl.col("anchor_floor") == pl.col("anchor_floor").mode().min().over("epoch"))

    def _solved(self, rows: pl.DataFrame) -> pl.DataFrame:
        from mlcore.traces.locating import AnchorMeasurements, locate

        epoch, slot = (rows["epoch"] - rows["epoch"][0]).to_numpy(), rows["slot"].to_numpy()
        codes, ids = np.unique(rows["code"].to_numpy(), return_inverse=True)

        def by_epoch_and_slot(values: np.ndarray | pl.Series, blank: complex) -> np.ndarray:
            table = np.full((epoch[-1] + 1, slot.max() + 1), blank)
            table[epoch, slot] = values
            return table

        places = by_epoch_and_slot(rows["anchor_x"].to_numpy() + 1j * rows["anchor_y"].to_numpy(), 0j)
        values, above_m, anchors = (
            by_epoch_and_slot(rows["value"], np.nan),
            by_epoch_and_slot(rows["above"], 0.0),
            by_epoch_and_slot(ids, -1),
        )
        if self._by_arrival_time:
            values -= values[:, :1]

        def measurements(unit: str, epochs: slice) -> AnchorMeasurements:
            return AnchorMeasurements(
                anchors[epochs],
                places[epochs],
                above_m[epochs],
                values[epochs] * self._scales[unit],
                self._by_arrival_time,
            )

        if not self.epochs:
            sample = slice(None, None, len(values) // SAMPLE_EPOCHS + 1)
            units = (
                [self.unit] if self.unit else [*METRES_PER_TICK] if self._by_arrival_time else ["m", "cm", "mm", "ft"]
            )
            self.unit, self._height_m = self._best_unit_and_height({unit: measurements(unit, sample) for unit in units})
        above_m[np.isnan(above_m)] = self._height_m
        found = locate(measurements(self.unit, slice(None)))
        self.epochs += len(values)
        self.distrusted.update(codes[found.left_out[found.left_out >= 0]].tolist())
        lost = pl.lit(np.isnan(found.at_m)[epoch])
        rows = self._table.rejections.remove(
            rows.with_columns(at=epoch), (lost, "the anchors' measurements at that time agree on no place")
        )
        rounds = rows.group_by("at", maintain_order=True).agg(
            floor=pl.col("anchor_floor").first(), t_ms=pl.col("t_ms").mean().round().cast(pl.Int64)
        )
        at_mm = (found.at_m[rounds["at"].to_numpy()] * 1000).round()
        return rounds.drop("at").with_columns(
            x_mm=at_mm.real.astype(np.int64), y_mm=at_mm.imag.astype(np.int64), z_mm=pl.lit(None, pl.Int64)
        )

    def _best_unit_and_height(self, samples: "dict[str, AnchorMeasurements]") -> tuple[str, float]:
        """The unit that fits best, and the anchors' height above the tag where the layout gives none."""
        from mlcore.traces.locating import best_height

        (misfit_m, height_m), unit = min((best_height(sample), unit) for unit, sample in samples.items())
        if misfit_m > MAX_USUAL_MISFIT_M:
            raise BadFile(
                f"“{self._table.columns['value'].header}” does not fit the anchor layout. Check the anchors' positions "
                "and heights, the layout's date, and the unit in the header."
            )
        return unit, height_m
