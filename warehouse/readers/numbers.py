"""Numbers as spreadsheets in any country write them."""

import polars as pl

from warehouse.readers.problems import OpenChoice

GROUPED_BY_COMMAS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
GROUPED_BY_POINTS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$"
MINUS_AFTER_OR_BRACKETS = r"^(?:([\d.,]+)-|\(([\d.,]+)\))$"
COMMA_DECIMAL = r"^[-+]?[\d.]*,\d+([eE][-+]?\d+)?$"


class NumberParser:
    """Parses numbers, and decides once per file whether a comma marks decimals or thousands."""

    def __init__(self, separator: str, decimal: str = "") -> None:
        self._separator = separator
        self._decimal_comma: bool | None = decimal == "comma" if decimal else None

    def read(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Turns the columns into finite floats, or null."""
        cells = pl.col(columns)
        parsed = rows.select(cells.cast(pl.Float64, strict=False))
        if self._decimal_comma or not parsed.null_count().equals(rows.select(cells).null_count()):
            text = rows.select(cells.str.normalize("NFKC").str.replace_many(["\N{MINUS SIGN}", " "], ["-", ""]))
            text = text.select(cells.str.replace(MINUS_AFTER_OR_BRACKETS, "-${1}${2}"))
            if self._decimal_comma is None:
                self._decimal_comma = self._infer_decimal_comma(pl.concat(text.get_columns()))
            parsed = text.select(self._plain(name).cast(pl.Float64, strict=False) for name in columns)
        return rows.with_columns(parsed.select(pl.when(pl.col(name).is_finite()).then(name) for name in columns))

    def _plain(self, name: str) -> pl.Expr:
        cell = pl.col(name)
        grouped, mark = (GROUPED_BY_POINTS, ".") if self._decimal_comma else (GROUPED_BY_COMMAS, ",")
        cell = pl.when(cell.str.contains(grouped)).then(cell.str.replace_all(mark, "", literal=True)).otherwise(cell)
        return cell.str.replace(",", ".", literal=True) if self._decimal_comma else cell

    def _infer_decimal_comma(self, cells: pl.Series) -> bool | None:
        grouped, decimal = cells.str.contains(GROUPED_BY_COMMAS), cells.str.contains(COMMA_DECIMAL)
        if not (grouped | decimal).any():
            return None
        # By majority, so that one mistyped cell cannot change how all the others are read.
        points = cells.str.contains(r"\.\d+$").sum()
        if points > decimal.sum():
            return False
        if (decimal & ~grouped).any() or (self._separator == ";" and decimal.any()):
            return True
        if not decimal.any():
            return False
        raise OpenChoice(
            f"In “{cells.filter(decimal)[0]}” the comma could mark decimals or thousands. "
            "Choose the decimal mark (point or comma).",
            option="decimal",
        )
