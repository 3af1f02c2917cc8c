"""The figures of load over months. They rest on each worker's calendar weeks."""

from analytics.reporting.figures import Figure, Row
from analytics.reporting.units import COUNT, DATE, FLAG, ID, KILOGRAMS, METRES, SHARE, TEXT

MIN_RUN_DAYS = 3


class Load(Row):
    workers = Figure(COUNT, label="People", in_team_totals=True)
    shifts = Figure(COUNT, None, "With data or with jobs.", in_team_totals=True)
    weeks = Figure(COUNT, None, "Each worker's counts as one.", in_team_totals=True)
    distance_m = Figure(METRES.or_null, None, "Without unreliable shifts.", label="Walked", in_team_totals=True)
    at_least = Figure(FLAG, None, "A shift is not complete, so more may have been walked.", in_team_totals=True)
    mean_week_m = Figure(
        METRES.or_null,
        None,
        "Per worker and week, over the weeks that have all their days and only complete shifts. "
        "In team totals, the shifts that are withheld count as the team's average one.",
        label="Per week",
        in_team_totals=True,
    )
    mean_distance_m = Figure(METRES.or_null, None, "Per complete shift.", label="Per shift", in_team_totals=True)
    furthest_week_m = Figure(METRES.or_null, None, "Of any one worker.", label="Furthest week")
    weeks_over = Figure(COUNT, None, "Workers' weeks above the site's limit for a week.", label="Weeks over")
    workers_over = Figure(COUNT, None, "Those who have such a week.", label="People over")
    heavy_days = Figure(COUNT, None, "Workers' dates above the site's limit for a shift.", label="Heavy days")
    heavy_days_in_runs = Figure(COUNT, None, f"Those that are among {MIN_RUN_DAYS} or more in a row.")
    workers_with_runs = Figure(COUNT, None, "Those who have such a day.")
    longest_run_days = Figure(COUNT, None, "The most heavy days in a row.", label="Most in a row")
    longest_run_from = Figure(DATE.or_null, None, "The first of those days. Of equal runs, the latest.")
    lines = Figure(COUNT)
    weight_kg = Figure(KILOGRAMS.or_null, None, "Of the lines that state a weight. Null if none does.", label="Handled")
    weighed_share = Figure(SHARE.or_null, None, "Of the lines, those whose weight is known.")
    shifts_not_weighed = Figure(
        COUNT, None, "Those whose jobs expired before Footwork added up weights, or that wait for an analysis."
    )
    kg_per_shift = Figure(KILOGRAMS.or_null, None, "Over the shifts that have a weight.", label="Handled per shift")

    @classmethod
    def schema_options(cls, figure: Figure) -> dict[str, bool]:
        return super().schema_options(figure) | {"allow_null": figure.unit.nullable or not figure.in_team_totals}


class WeekKey(Row):
    week = Figure(DATE, None, "Its Monday.", in_team_totals=True)


class TeamKey(Row):
    team = Figure(TEXT.or_null, in_team_totals=True)


class WorkerKeys(Row):
    worker = Figure(TEXT)
    worker_name = Figure(TEXT)
    worker_id = Figure(ID)


class WeekLoad(Load, WeekKey):
    pass


class TeamLoad(Load, TeamKey):
    pass


class WorkerLoad(Load, WorkerKeys):
    pass
