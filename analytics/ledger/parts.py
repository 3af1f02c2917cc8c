"""The ledger's two tables, and how they are read from the database."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import F, QuerySet

from analytics.allocation.models import SUMS
from analytics.workload.models import MEASURED, TIMED
from analytics.workload.states import STALE, State, ranked, state_of
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

# One number for a shift in one state, so that a copy of another state is never taken for it.
EDITIONS = 1 << 24
STAMP = F("id") * EDITIONS + F("edition")

Columns = dict[str, tuple[Any, Any]]  # a lookup from Shift or an expression, and a type


@dataclass(frozen=True)
class Part:
    """Each shift has at least one row."""

    name: str
    columns: Callable[[Site], Columns]

    def schema(self, site: Site) -> dict[str, Any]:
        return {"stamp": pl.Int64} | {name: kind for name, (_, kind) in self.columns(site).items()}

    def basis(self, site: Site) -> str:
        """What a copy must have been made with: these columns, and this rule for which shifts are ranked."""
        return hashlib.sha256(f"{self.schema(site)} {ranked(site)}".encode()).hexdigest()

    def fetch(self, site: Site, shifts: QuerySet[Shift]) -> pl.DataFrame:
        rows = shifts.order_by().values_list(STAMP, *(source for source, _ in self.columns(site).values()))
        return pl.DataFrame(list(rows), self.schema(site), orient="row")


def _of_shift(site: Site) -> Columns:
    """What a shift lacks is null: its result before it is analysed, and `work_` where the site has no jobs."""
    errors = "shared_error_m", "independent_error_m", "unobserved_m"
    return {
        **{name: (name, pl.Int64) for name in ("worker_id", "team_id", "role_id")},
        "employer": ("employer", pl.String),
        **{name: (name, pl.Date) for name in ("date", "week")},
        "state": (state_of(site), pl.Enum(State.values)),
        "stale": (STALE, pl.Boolean),
        "ranked": (ranked(site), pl.Boolean),
        **{name: (f"result__{name}", pl.Boolean) for name in ("has_data", "reliable")},
        "fixes": ("result__fixes", pl.Int64),
        **{f"{key}_mm": (f"result__{key}_mm", pl.Int64) for key in ("distance", *MEASURED)},
        **{f"{key}_s": (f"result__{key}_s", pl.Float64) for key in ("on_duty", *TIMED)},
        **{name: (f"result__{name}", pl.Float64) for name in ("coverage", *errors)},
        **{f"work_{name}": (f"work__{name}", pl.Int64) for name in SUMS},
    }


def _of_tally(site: Site) -> Columns:
    """A row for each shift's jobs of one type in one zone, or one of nulls for a shift without jobs."""
    return {
        "worker_id": ("worker_id", pl.Int64),
        "state": (state_of(site), pl.Enum(State.values)),
        "ranked": (ranked(site), pl.Boolean),
        **{name: (f"tallies__{name}", pl.Categorical()) for name in ("type", "zone")},
        **{f"work_{name}": (f"tallies__{name}", pl.Int64) for name in SUMS},
    }


TOTALS, TALLIES = Part("totals", _of_shift), Part("tallies", _of_tally)
