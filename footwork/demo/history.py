"""What is filled in while the demo serves: the other weeks, and then what needs them."""

import polars as pl
from django.utils import timezone

from analytics.savings.renewing import request_study
from footwork.demo.crew import ORDERS_ON_A_CART
from footwork.demo.days import RADIO, import_days
from footwork.demo.importing import import_rows
from footwork.demo.phones import add_phone_workers
from footwork.demo.story import DAY, Story
from mlcore.savings.progress import unwatched
from mlcore.simulation.warehouse import simulate_shift
from warehouse.periods import to_ms
from warehouse.runs.execution import analyse_now

TEST_WALKS, TEST_WALK_S = 12, 400
REASON = "The demo's weeks were filled in"


def is_complete(story: Story) -> bool:
    return not story.missing_days(timezone.now()) and story.is_done("savings")


def fill_in(story: Story) -> None:
    """It goes on where it was stopped. The change comes late, since each day before it would have it counted anew."""
    now = timezone.now()
    import_days(story, story.missing_days(now), to_ms(now))
    steps = {"test-walks": _add_test_walks, "phones": _add_phones, "change": _record_change, "savings": _study_savings}
    for name, step in steps.items():
        if not story.is_done(name):
            step(story)
            story.note_done(name)


def _add_test_walks(story: Story) -> None:
    import_rows(story.site, "labelled-paths", pl.concat(map(_test_walk, range(TEST_WALKS))), "test-walks")


def _test_walk(number: int) -> pl.DataFrame:
    trace = simulate_shift(TEST_WALK_S, seed=10_000 + number, radio=RADIO)
    columns = {"time": trace.t_s, "x": trace.xy_m[:, 0], "y": trace.xy_m[:, 1], "length": trace.distance_m}
    return pl.DataFrame({"walk": f"Simulated order {number + 1}", **columns})


def _add_phones(story: Story) -> None:
    if story.first_day <= story.change_day:
        add_phone_workers(story.site, story.change_day + 4 * DAY)


def _record_change(story: Story) -> None:
    if story.first_day < story.change_day:
        notes = f"Pickers take {ORDERS_ON_A_CART} orders on each trip. Before, they took one."
        story.site.changes.get_or_create(name="Two orders on a cart", date=story.change_day, defaults={"notes": notes})


def _study_savings(story: Story) -> None:
    analyse_now(story.site, REASON, unwatched)
    request_study(story.site, REASON)
