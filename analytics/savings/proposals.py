"""A site's study as one viewer may see it, priced by the assumptions and the labour cost of now."""

import io
from datetime import date
from functools import cached_property

import polars as pl
from django.utils import dateformat

from analytics.proof.forecasts import unordered
from analytics.reporting.savings import BatchingDayRow, Proposal, SwapRow
from analytics.savings.measured import Measured
from analytics.savings.models import (
    BATCHING,
    MIN_CART_LINES,
    OPTIONS,
    SEQUENCE,
    SLOTTING,
    Assumptions,
    Forecast,
    Scenario,
    Study,
)
from analytics.savings.practice import NewPractice, recorded_practices
from analytics.savings.renewing import DONE_SWAPS, PRACTICES, changed_since, done_swaps, latest_run, outdating
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer

BOUNDS = {"": "share", "_low": "low", "_high": "high"}


class Savings:
    """`study` is None before the first run. Its large fields are read only when they are used."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self.site, self.assumptions = viewer, viewer.site, Assumptions.of(viewer.site)
        self.study = viewer.sees(Study).defer(*Study.LARGE).first()

    @cached_property
    def run(self) -> Run | None:
        return latest_run(self.site, Run.Kind.SAVINGS)

    @cached_property
    def changed(self) -> list[str]:
        """Since the study."""
        return changed_since(self.site, self.study) if self.study else []

    @property
    def out_of_date(self) -> list[str]:
        return outdating(self.study, self.changed) if self.study else []

    @property
    def follows_analysis(self) -> bool:
        """Whether it is renewed after the next analysis, and so before the night."""
        return DONE_SWAPS in self.changed or PRACTICES in self.changed

    @cached_property
    def _practices(self) -> list[NewPractice]:
        return recorded_practices(self.site)

    @cached_property
    def unseen_practices(self) -> list[NewPractice]:
        """The recorded changes that are too new for the replayed trips to show."""
        tested_from = self.study and self.study.tested_from
        return [each for each in self._practices if tested_from and each.first_day >= tested_from]

    def _unless_done(self, forecast: Forecast) -> Forecast:
        """What has been carried out is not promised again. Trips can show what is left of it, but for a scenario."""
        for practice in reversed(self._practices):
            if not (done := set(practice.options).intersection(forecast.options)):
                continue
            if not done.issubset(OPTIONS):
                advice = "Bring the real layout into line, if it is not yet."
            elif practice in self.unseen_practices:
                advice = "What is left to save shows once there are enough trips after that day."
            else:
                continue
            names = self._name([key for key in forecast.options if key in done])
            problem = f"{names} was marked as done on {dateformat.format(practice.first_day, 'j M')}. {advice}"
            return Forecast(key=forecast.key, asked=forecast.asked, swaps=forecast.swaps, problem=problem)
        return forecast

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        return {each.key: each for each in self.viewer.sees(Scenario).select_related("floor")}

    @cached_property
    def measured(self) -> Measured | None:
        """The pace of a few people is theirs, so it is only for those who may see everyone's figures."""
        measured = Measured(**self.study.measured) if self.study and self.study.measured else None
        return measured if measured and (self.sees_all or measured.workers >= self.site.min_team_size) else None

    @property
    def sees_all(self) -> bool:
        return self.viewer.sees_everyone and not self.viewer.totals_only

    @property
    def speed_mps(self) -> float:
        return self.measured.speed_mps if self.measured else self.assumptions.walking_speed_mps

    def travel_m(self, route_m: float) -> float:
        return route_m * (self.measured.ratio if self.measured else 1)

    def hours(self, route_m: float) -> float:
        return self.travel_m(route_m) / self.speed_mps / 3600

    @property
    def yearly_m(self) -> float:
        """Of all travel in pick jobs."""
        return self.travel_m(self.study.yearly_m if self.study else 0)

    @property
    def yearly_hours(self) -> float:
        return self.yearly_m / self.speed_mps / 3600

    def _money(self, hours: float | None) -> float | None:
        rate = self.site.labour_cost_per_hour
        return round(hours * rate, 2) if rate and hours is not None else None

    @cached_property
    def ranked(self) -> list[Proposal]:
        """Single options and combinations, the largest saving first."""
        forecasts = self.viewer.sees(Forecast) if self.study and not self.study.problem else []
        proposals = (self._priced(self._unless_done(each)) for each in forecasts)
        return sorted(proposals, key=lambda each: (each.share is None, -(each.share or 0)))

    def find(self, key: str) -> Proposal | None:
        return next((each for each in self.ranked if each.key == key), None)

    def first_swaps(self, count: int) -> Proposal | None:
        """Slotting, with no more than that many swaps."""
        if not self.study or count < 1 or not (swaps := self.study.swaps[:count]):
            return None
        shares = {field: swaps[-1][f"share{bound}"] for bound, field in BOUNDS.items()}
        return self._priced(Forecast(key=SLOTTING, swaps=len(swaps), **shares))

    def _priced(self, forecast: Forecast) -> Proposal:
        figures: dict[str, float | None] = {}
        for bound, field in BOUNDS.items():
            share = getattr(forecast, field)
            figures[f"share{bound}"] = _scaled(share, 1, 5)
            figures[f"m_per_year{bound}"] = _scaled(share, self.yearly_m, 0)
            figures[f"hours_per_year{bound}"] = _scaled(share, self.yearly_hours, 1)
            figures[f"money_per_year{bound}"] = self._money(figures[f"hours_per_year{bound}"])
        hours, (effort_hours, other_cost) = figures["hours_per_year"], self._effort(forecast)
        return Proposal.given(
            self.site,
            key=forecast.key,
            name=self._name(forecast.options),
            fte=_scaled(hours, 1 / self.assumptions.hours_per_fte, 3),
            currency=self.site.currency,
            swap_count=forecast.swaps,
            effort_hours=effort_hours,
            other_cost=other_cost,
            payback_days=self._payback_days(hours, effort_hours, other_cost),
            modelled=self.measured is None,
            problem=forecast.problem,
            removable=forecast.asked,
            **figures,
        )

    def _name(self, options: list[str]) -> str:
        return " + ".join(OPTIONS.get(key) or str(self.scenarios.get(key, "")) for key in options)

    def _effort(self, forecast: Forecast) -> tuple[float | None, float]:
        """Hours of work, and other costs."""
        scenarios = [each for key, each in self.scenarios.items() if key in forecast.options]
        set_up = {BATCHING: self.assumptions.batching_hours, SEQUENCE: self.assumptions.sequence_hours}
        hours = forecast.swaps * self.assumptions.minutes_per_swap / 60
        hours += sum(set_up.get(key, 0) for key in forecast.options) + sum(each.effort_hours or 0 for each in scenarios)
        is_known = all(each.effort_hours is not None or each.cost is not None for each in scenarios)
        return round(hours, 2) if is_known else None, sum(each.cost or 0 for each in scenarios)

    def _payback_days(self, yearly_hours: float | None, effort_hours: float | None, other_cost: float) -> float | None:
        rate = self.site.labour_cost_per_hour
        if not yearly_hours or yearly_hours < 0 or effort_hours is None or (other_cost and not rate):
            return None
        return round(365 * (effort_hours + other_cost / (rate or 1)) / yearly_hours, 1)

    @property
    def cart_lines(self) -> int:
        return self.assumptions.cart_lines or (self.study and self.study.cart_lines) or MIN_CART_LINES

    def swaps(self) -> list[SwapRow]:
        rows = []
        lots = done_swaps(self.site) if DONE_SWAPS in self.out_of_date else []
        done = {unordered(pair) for _, pairs in lots for pair in pairs}
        for number, swap in enumerate(self.study.swaps if self.study else [], 1):
            hours = round(swap["share"] * self.yearly_hours, 1)
            stored = {name: value for name, value in swap.items() if name in SwapRow.declared}
            stored["done"] = unordered((swap["location"], swap["with_location"])) in done
            rows.append(
                SwapRow.given(
                    self.site, number=number, hours_per_year=hours, money_per_year=self._money(hours), **stored
                )
            )
        return rows

    def sort_numbers(self) -> pl.DataFrame:
        """Each `location` in order, with its `floor`, `sort_number`, `floor_id`, `x` and `y`."""
        return (
            pl.read_parquet(io.BytesIO(self.study.sequence)) if self.study and self.study.sequence else pl.DataFrame()
        )

    def batching_days(self) -> list[BatchingDayRow]:
        """A day of the whole site may be one person's or another team's, so not everyone gets these."""
        return [
            BatchingDayRow.given(
                self.site,
                date=date.fromisoformat(day["date"]),
                trips=day["trips"],
                distance_m=round(self.travel_m(day["before_m"])),
                batched_m=round(self.travel_m(day["after_m"])),
                share=round(1 - day["after_m"] / day["before_m"], 4) if day["before_m"] else 0,
                hours=round(self.hours(day["before_m"] - day["after_m"]), 2),
            )
            for day in (self.study.days if self.study and self.sees_all else [])
        ]


def _scaled(value: float | None, factor: float, digits: int) -> float | None:
    return None if value is None else round(value * factor, digits)
