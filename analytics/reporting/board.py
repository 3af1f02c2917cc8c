"""The figures of the board: one person who is on shift now, and all of them together."""

from django.db.models import TextChoices

from analytics.reporting.columns import Column
from analytics.reporting.figures import Figure, Formula, Output, Row
from analytics.reporting.formulas import local_time
from analytics.reporting.units import COUNT, FLAG, METRES, SECONDS, TEXT, TIME, one_of
from analytics.reporting.workload import ShiftRow

SHIFT_PK, BREAKS, WEEK = Column("id"), Column("breaks"), Column("week")


class Presence(TextChoices):
    LOCATED = "located", "On the plan"
    OFF_DUTY = "off_duty", "Off duty"  # on a break, or in a private zone
    SILENT = "silent", "Tag silent"
    AWAITED = "awaited", "Not heard yet"
    NO_TAG = "no_tag", "No tag"


class Limit(TextChoices):
    SHIFT = "shift"
    WEEK = "week"


class Feed(TextChoices):
    LIVE = "live"
    QUIET = "quiet"
    NONE = "none"  # no live fix has ever come


class PersonNow(Row):
    worker, worker_name, worker_id = ShiftRow.worker, ShiftRow.worker_name, ShiftRow.worker_id
    team, role = ShiftRow.team, ShiftRow.role
    id, shift, start, end, basis = ShiftRow.id, ShiftRow.shift, ShiftRow.start, ShiftRow.end, ShiftRow.basis
    distance_m, at_least, reliable = ShiftRow.distance_m, ShiftRow.at_least, ShiftRow.reliable
    coverage, on_duty_s = ShiftRow.coverage, ShiftRow.on_duty_s
    measured_until = Figure(TIME.or_null, local_time("result__measured_until"), "How far `distance_m` reaches.")
    lines = Figure(COUNT.or_null, "work__lines", "Job lines confirmed up to then.")
    expected_m = Figure(METRES.or_null, None, "By the end of the shift, at the rate so far.")
    week_m = Figure(METRES, None, "In the calendar week, with this shift so far.")
    limit = Figure(one_of(Limit).or_null, None, "The one that they are over, or will pass first at this rate.")
    limit_at = Figure(TIME.or_null, None, "About when they will pass it. Null if they have.")
    presence = Figure(one_of(Presence))
    tag = Figure(TEXT.or_null, None, "Null for whoever may not see who has which tag.")
    heard_at = Figure(TIME.or_null, None, "The time of their tag's last fix in this shift. Null while off duty.")
    age_s = Figure(SECONDS.or_null, None, "How long before `as_of` that was.")
    floor = Figure(TEXT.or_null)
    x_m = Figure(METRES.or_null, None, "Their place at `heard_at`, on the site's map.")
    y_m = Figure(METRES.or_null)
    # So that the report reads them.
    inputs = Figure(TEXT, Formula(lambda *values: "", SHIFT_PK, BREAKS, WEEK), listed_in=Output.NONE)

    @property
    def limit_order(self) -> float | None:
        """Those who are over a limit come first, and then the others as they will get there."""
        return (self.limit_at.timestamp() if self.limit_at else 0) if self.limit else None

    @property
    def presence_text(self) -> str:
        return Presence(self.presence).label


class BoardTotals(Row):
    as_of = Figure(TIME)
    feed = Figure(one_of(Feed))
    feed_heard_at = Figure(TIME.or_null, None, "When a live fix last came.")
    on_shift = Figure(COUNT)
    located = Figure(COUNT)
    off_duty = Figure(COUNT)
    silent = Figure(COUNT)
    over_limit = Figure(COUNT, None, "Those who are over a limit, or heading over one.")
    distance_m = Figure(METRES.or_null, None, "Walked so far in these shifts.")
    at_least = Figure(FLAG)
    measured_until = Figure(TIME.or_null, None, "The earliest of the people's.")
    lines = Figure(COUNT, None, "Confirmed so far in these shifts.")
    open_jobs = Figure(COUNT, None, "Whatever the filters.")
    open_lines = Figure(COUNT)
