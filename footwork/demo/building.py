"""What the demo has when it first opens: the site, the last whole week, and the shift that runs now."""

import polars as pl
from django.utils import timezone

from footwork.commands.terminal import progress_bar
from footwork.demo import crew
from footwork.demo.days import import_days
from footwork.demo.goods import with_goods
from footwork.demo.importing import check, import_rows
from footwork.demo.layout import add_layout
from footwork.demo.savings import add_savings
from footwork.demo.story import CODE, WEEK, Story
from footwork.worker import helping_with
from mlcore.simulation.crew import open_lines
from warehouse.periods import to_ms
from warehouse.runs.execution import analyse_now
from warehouse.sites.models import Site
from warehouse.workforce.changes import set_tag_kind

OPEN_JOBS = 130
SETTINGS = {"max_shift_km": 13, "max_week_km": 65, "retention_chosen": True, "labour_cost_per_hour": 28}


def build_demo(days: int | None) -> Story:
    site = Site.objects.create(code=CODE, name="Demo warehouse", timezone="Europe/Berlin", simulated=True, **SETTINGS)
    story, now = Story.begin(site, days), timezone.now()
    last_week = [day for day in story.missing_days(now) if story.change_day <= day < story.change_day + WEEK]
    with progress_bar("Simulating and importing", keep=True) as watch:
        for pattern in crew.patterns_of(site):
            pattern.save()
        for tag, kind in crew.TRUCKS.items():
            set_tag_kind(site, tag, kind)
        add_layout(site)
        import_rows(site, "workers", pl.DataFrame(each.row for each in crew.MEMBERS.values()))
        import_days(story, [*sorted(last_week), *story.current_days(now)], to_ms(now), watch)
        import_rows(site, "jobs", with_goods(pl.DataFrame(open_lines(OPEN_JOBS))), "open-jobs")
    with helping_with(site.shifts.count()), progress_bar("Analysing", keep=True) as watch:
        check(analyse_now(site, "The demo was made", watch))
    add_savings(site)
    return story
