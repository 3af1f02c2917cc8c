from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

MAX_COLUMNS = 5000
BATCH_ROWS = 200_000


@dataclass(frozen=True)
class HeaderCandidate:
    """A row that may be the header. Rows count as a spreadsheet shows them."""

    row: int
    cells: list[str]
    separator: str = ","

    @property
    def filled_cells(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class Sheet(ABC):
    has_fixed_header = True
    expansion = 1.0  # about how many times larger than its file it would be as text

    @abstractmethod
    def heads(self) -> list[HeaderCandidate]: ...

    @abstractmethod
    def batches(self, head: HeaderCandidate, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Every row below the header: the wanted cells by their index, and `flaw` for what makes a row unreadable."""
