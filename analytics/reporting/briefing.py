"""The figures of a briefing: a period's totals, the same beside the period before, and why walking changed."""

from functools import partial
from typing import cast

from django.db.models import Count, F, FloatField, Q
from django.db.models.functions import Cast, Coalesce, NullIf

from analytics.reporting.columns import SITE, Amount, Column
from analytics.reporting.figures import Figure, Formula, Row
from analytics.reporting.formulas import metres_per, per_hour, ratio
from analytics.reporting.states import ranked
from analytics.reporting.units import CHANGE, COUNT, DATE, FLAG, METRES, NUMBER, SECONDS, TEXT
from analytics.reporting.workload import ONE, GroupRow, measured
from warehouse.sites.models import Site


def with_jobs(site: Site) -> Q:
    """The shifts that job rates rest on. `jobs_known` is an alias, and false where the WMS exports may not reach."""
    return ranked(site) & Q(work__lines__gt=0, jobs_known=True)


JOB_COVERAGE = Coalesce(Cast("work__observed_ms", FloatField()) / NullIf("work__on_duty_ms", 0), 1.0)
LINES, JOBS = Amount("work__lines"), Amount("work__jobs")
RATED_SHIFTS, RATED_PEOPLE = Amount(ONE, with_jobs), Amount("worker", with_jobs, partial(Count, distinct=True))
RATED_MM, RATED_S = Amount("work__distance_mm", with_jobs), Amount("result__on_duty_s", with_jobs)
RATED_LINES, OBSERVED_LINES = Amount("work__lines", with_jobs), Amount(F("work__lines") * JOB_COVERAGE, with_jobs)
WALKING_S = Amount(F("result__long_range_s") + F("result__on_foot_s"))
OVERLOADED = Column()


def _cost(site: Site, seconds: float) -> float | None:
    return site.labour_cost_per_hour and seconds / 3600 * site.labour_cost_per_hour


class PeriodRow(Row):
    shifts = GroupRow.shifts
    distance_m = GroupRow.distance_m
    at_least = GroupRow.at_least
    mean_distance_m = GroupRow.mean_distance_m
    m_per_hour = GroupRow.m_per_hour
    lines = Figure(COUNT.or_null, Formula(lambda lines: lines or None, LINES), "Null where no job is known.")
    jobs = Figure(COUNT.or_null, Formula(lambda jobs: jobs or None, JOBS))
    lines_per_job = Figure(NUMBER.or_null, Formula(ratio, LINES, JOBS, digits=2))
    m_per_line = Figure(
        METRES.or_null,
        Formula(metres_per, RATED_MM, OBSERVED_LINES, digits=2),
        "Walked in jobs, over the lines of the time that was observed. Of complete shifts.",
    )
    lines_per_hour = Figure(
        NUMBER.or_null, Formula(per_hour, RATED_LINES, RATED_S, digits=2), "On duty, in complete shifts with jobs."
    )
    overloaded = Figure(COUNT.or_null, OVERLOADED, "Workers above a limit. Null where single people are not shown.")
    walking_s = Figure(SECONDS.or_null, measured(float, WALKING_S), "Spent going from place to place on foot.")
    cost = Figure(NUMBER.or_null, measured(_cost, SITE, WALKING_S, digits=2), "That time at the site's labour cost.")


COMPARED = [name for name in PeriodRow.declared if name != "at_least"]


def _beside_before() -> dict[str, Figure]:
    figures = {}
    for name, figure in PeriodRow.declared.items():
        figures[name] = Figure(figure.unit.or_null, None, figure.description)
        if name in COMPARED:
            figures[f"before_{name}"] = Figure(figure.unit.or_null, None, "On the days before that are compared.")
            figures[f"change_{name}"] = Figure(CHANGE.or_null, None, "Over the days compared; 0.1 is a tenth more.")
    return figures


class Group(Row):
    grouping = Figure(TEXT, None, "`total`, `shift` or `team`.")
    name = Figure(TEXT.or_null, None, "Of the shift or the team.")


class BriefingRow(Group, more=_beside_before()):
    """Each figure is that of all the chosen days, and its change that of the days that both periods have."""

    def update(self, **values: object) -> None:
        for name, value in values.items():
            setattr(self, name, value)

    def number(self, name: str) -> float | None:
        return cast("float | None", self[name])


class SplitRow(Row):
    """The parts that are not null add up to `change_m`."""

    before_m = Figure(METRES, None, "Walked on the days before that are compared.")
    now_m = Figure(METRES)
    change_m = Figure(METRES)
    volume_m = Figure(METRES, None, "From more or less work: lines, hours and who did them.", label="Volume")
    mix_m = Figure(METRES.or_null, None, "From the sizes and types of jobs, and where goods lay.", label="Order mix")
    efficiency_m = Figure(METRES.or_null, None, "From more or less walking for the same jobs.", label="Efficiency")
    efficiency_is_clear = Figure(FLAG, None, "Its 90 % interval leaves out zero.")
    per_hour_m = Figure(
        METRES.or_null, None, "In place of those two without jobs. `volume_m` is then hours.", label="Walking per hour"
    )
    gaps_m = Figure(METRES.or_null, None, "From more or less lost signal and unreliable data.", label="Gaps in data")


class ActionRow(Row):
    kind = Figure(TEXT, None, "`overload`, `saving` or `data`.")
    title = Figure(TEXT)
    detail = Figure(TEXT)
    address = Figure(TEXT, None, "Of a page that this login may open.")


class SummaryRow(Row):
    first_day = Figure(DATE.or_null, None, "Null while the site has no data.")
    last_day = Figure(DATE.or_null)
    before_first_day = Figure(DATE.or_null)
    before_last_day = Figure(DATE.or_null)
    is_partial = Figure(FLAG, None, "Some days are missing from one period, so they are compared in neither.")
    currency = Figure(TEXT)
    headline = Figure(TEXT)
    explanation = Figure(TEXT, None, "The split as a sentence.")
    caveats = Figure(TEXT, None, "What limits these figures, in words.")
