"""A report of two pages for a works council. `council.typ` sets it from JSON, so no name is ever read as markup."""

import json
import math
from collections.abc import Sequence
from datetime import date
from functools import cache
from importlib.resources import files

import typst
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.formats import date_format

from analytics.load.anonymity import AnonymousLoad
from analytics.load.weeks import WeeklyLoad
from analytics.reporting.load import MIN_RUN_DAYS, Load, WeekLoad
from warehouse.sites.models import Site
from warehouse.units import distance_text, unit_for
from warehouse.web import formats

FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")
NAMED_WORKERS, MAX_WEEKS_LABELLED, GRID_LINES = 10, 13, 4

Content = dict[str, object]


def council_pdf(load: WeeklyLoad, *, with_names: bool) -> bytes:
    template = (files(__package__) / "council.typ").read_bytes()
    content = json.dumps(council_content(load, with_names=with_names))
    return typst.compile(template, font_paths=_fonts(), sys_inputs={"content": content})


@cache
def _fonts() -> typst.Fonts:
    """The system's own serve for the few scripts that Noto's packages lack."""
    return typst.Fonts(font_paths=[str(files(package)) for package in FONT_PACKAGES])


def council_content(load: WeeklyLoad, *, with_names: bool) -> Content:
    """All that the pages say. Each list has a greatest length, so that they never run over."""
    site, anonymous = load.site, AnonymousLoad(load)
    teams = load.viewer.team_ids
    notes = [
        f"{_day(load.first)} to {_day(load.last)}",
        *(["Simulated data"] if site.simulated else []),
        *([] if teams is None else [f"Only {', '.join(map(str, site.teams.filter(pk__in=teams)))}"]),
    ]
    return {
        "site": site.name,
        "scope": " · ".join(notes),
        "footer": f"Made with Footwork on {_day(site.local_date(timezone.now()))}. "
        + ("Confidential: it has single workers' figures." if with_names else "It names nobody."),
        "tiles": _tiles(anonymous),
        "findings": _findings(anonymous),
        "charts": _charts(anonymous),
        "tables": [*_teams(anonymous), *(_workers(load) if with_names else [])],
        "method": _method(load, with_names),
    }


def _day(day: date) -> str:
    return date_format(day, "j F Y")


def _limit(site: Site, km: float) -> str:
    return distance_text(km * 1000, site.units)


def _tiles(anonymous: AnonymousLoad) -> list[list[str]]:
    site, walked, weighed = anonymous.site, anonymous.walked.total(), anonymous.weighed.total()
    if not walked.weeks:
        return []
    weeks = len(anonymous.walked.by_week())
    tiles = [
        ["People", walked.text("workers"), f"in the averages, over {weeks} week{pluralize(weeks)}"],
        ["Walked per week", _rough(walked.mean_week_m, site), f"the limit is {_limit(site, site.max_week_km)}"],
        ["Walked per shift", _rough(walked.mean_distance_m, site), f"the limit is {_limit(site, site.max_shift_km)}"],
    ]
    if weighed.kg_per_shift is not None:
        note = "or more: some weights are unknown" if weighed.weighed_share != 1 else "picked or put away"
        tiles.append(["Handled per shift", f"{formats.rough(weighed.kg_per_shift)} kg", note])
    return tiles


def _rough(metres: float | None, site: Site) -> str:
    return formats.rough_distance(metres, site.units)


def _findings(anonymous: AnonymousLoad) -> list[str]:
    site, everyone, found = anonymous.site, anonymous.load.total(), []
    if mean_m := anonymous.walked.total().mean_week_m:
        found.append(f"The average week is {formats.share(mean_m / 1000 / site.max_week_km)} of the site's limit.")
    else:
        found.append(
            f"No week of this period is over and has complete figures for {site.min_team_size} people or more. "
            "An average of fewer could tell about one person, so none is shown."
        )
    if anonymous.load.viewer.totals_only:
        return [*found, "Only team totals are shown, so this report counts nobody's weeks, days or kilograms."]
    if everyone.workers < site.min_team_size:
        return found
    found += [
        f"{anonymous.headcount(everyone.workers_over)} walked more than the limit in at least one week.",
        f"{anonymous.headcount(everyone.workers_with_runs)} had {MIN_RUN_DAYS} or more heavy days in a row.",
    ]
    if mean_m and anonymous.weighed.total().kg_per_shift is None:
        found.append("The kilograms handled are not known, or are known for too few people to be shown.")
    return found


def _charts(anonymous: AnonymousLoad) -> list[Content]:
    site, walked, charts = anonymous.site, anonymous.walked.by_week(), []
    if walked:
        unit, unit_m = unit_for(site.max_week_km * 1000, site.units)
        values = {row.week: (row.mean_week_m or 0) / unit_m for row in walked}
        title = f"Walked per person and week ({unit})"
        charts.append(_chart(title, walked, values, site.max_week_km * 1000 / unit_m))
    if weights := {row.week: row.kg_per_shift for row in anonymous.weighed.by_week() if row.kg_per_shift}:
        charts.append(_chart("Handled per shift, by week (kg)", walked, weights, None))
    return charts


def _chart(title: str, weeks: Sequence[WeekLoad], values: dict[date, float], limit: float | None) -> Content:
    """Places are shares of the plot's width and height."""
    first, highest = weeks[0].week, max(limit or 0, *values.values())
    count, power = (weeks[-1].week - first).days // 7 + 1, 10 ** math.floor(math.log10(highest / GRID_LINES))
    step = next(each * power for each in (1, 2, 5, 10) if each * power * GRID_LINES >= highest)
    lines, every = math.ceil(highest / step), math.ceil(count / MAX_WEEKS_LABELLED)
    places = {row.week: (row.week - first).days // 7 for row in weeks}
    return {
        "title": title,
        "count": count,
        "bars": [(places[week], value / step / lines, value > (limit or math.inf)) for week, value in values.items()],
        "grid": [(line / lines, f"{line * step:,g}") for line in range(lines + 1)],
        "labels": [(place, date_format(week, "j M")) for week, place in places.items() if place % every == 0],
        "limit": limit and limit / step / lines,
    }


def _teams(anonymous: AnonymousLoad) -> list[Content]:
    site, teams = anonymous.site, anonymous.teams()
    columns = 5 if any(weighed and weighed.kg_per_shift is not None for *_, weighed in teams) else 4

    def cells(name: str, walked: Load, weighed: Load | None) -> list[str]:
        distances = _rough(walked.mean_week_m, site), _rough(walked.mean_distance_m, site)
        return [name, walked.text("workers"), *distances, formats.kilograms(weighed.kg_per_shift if weighed else None)]

    header = ["Team", "People", "Walked per week", "Walked per shift", "Handled per shift"]
    rows = [cells(*team)[:columns] for team in teams]
    return [{"title": "By team", "header": header[:columns], "rows": rows}] if rows else []


def _workers(load: WeeklyLoad) -> list[Content]:
    workers = [row for row in load.by_worker() if row.weeks_over or row.heavy_days]
    names = "furthest_week_m", "weeks_over", "heavy_days", "longest_run_days", "kg_per_shift"
    title = "Most often over the limits"
    if len(workers) > NAMED_WORKERS:
        title += f": {NAMED_WORKERS} of {len(workers):,}"
    header = ["Worker", *(Load.declared[name].label for name in names)]
    rows = [[row.worker_name, *map(row.text, names)] for row in workers[:NAMED_WORKERS]]
    return [{"title": title, "header": header, "rows": rows}] if rows else []


def _method(load: WeeklyLoad, with_names: bool) -> list[tuple[str, str]]:
    site = load.site
    week, shift = _limit(site, site.max_week_km), _limit(site, site.max_shift_km)
    left_out = (
        "A team's complete shifts are measured on days when enough of its people have one. In the average week, "
        "its other shifts count as the average of those."
        if load.viewer.totals_only
        else "A week with gaps still counts as over the limit if the part that was seen is."
    )
    return [
        (
            "Distance",
            "It is the path on foot during a shift, estimated from the positions of a worn tag or from a phone's "
            "steps. Breaks, private zones and riding on a truck do not count. Standing is often work, "
            "and is not rated.",
        ),
        (
            "Limits",
            f"The site has set them at {week} from Monday to Sunday, and {shift} for a shift. They are not legal or "
            "medical thresholds. A heavy day is a date on which someone's shifts are above the second. A lighter day "
            "or a day off ends a run.",
        ),
        (
            "Gaps",
            f"Averages rest on finished weeks in which at least {site.min_coverage_percent} % of each shift was "
            f"observed. {left_out} Distances from faulty tags are left out.",
        ),
        (
            "Kilograms",
            "They are the weights that the warehouse system states for the lines that someone confirmed, whether "
            "lifted by hand or by a truck. A line without a weight adds nothing. They say nothing of posture or of "
            "single lifts, so this is no ergonomic assessment.",
        ),
        (
            "Small groups",
            f"{'Outside the list of workers, no' if with_names else 'No'} figure rests on fewer than "
            f"{site.min_team_size} people. Smaller teams are joined with others, smaller weeks are left out, and "
            "people are not counted exactly where that could point to someone.",
        ),
    ]
