"""Every job, and every line of one, as a flat row that can be added up, for BI tools that keep a copy."""

from collections.abc import Callable
from datetime import date, datetime
from operator import attrgetter

from analytics.reporting.columns import SITE, WORKER_PK, Column
from analytics.reporting.feed import Changed
from analytics.reporting.figures import Figure, Formula, Output
from analytics.reporting.formulas import metres, public_id
from analytics.reporting.units import COUNT, DATE, ID, KILOGRAMS, METRES, NUMBER, SECONDS, TEXT, TIME
from warehouse.jobs.models import Line
from warehouse.periods import from_ms
from warehouse.sites.models import Site

JOB_PK, END, STORED_LINES = Column("id"), Column("end"), Column("stored_lines")
DATE_ONLY = Column("date_only")
# These are given. The first are lookups of the job's share of the shift in which it ended, and the second are fields
# that add up over all its shares.
OF_SHARE = {
    lookup: Column()
    for lookup in (
        *("shift", "shift__date", "shift__name", "shift__worker__shown_code", "shift__worker__shown_name"),
        *("shift__team__name", "shift__role__name", "shift__employer", "zone", "batch"),
    )
}
OF_SHARES = {
    name: Column()
    for name in (
        *("distance_mm", "ridden_mm", "on_duty_ms", "observed_ms"),
        *("routed_jobs", "routed_mm", "given_mm", "best_mm"),
    )
}
IS_MEASURED, LINES, LINE, PLACE = Column(), Column(), Column(), Column()  # a line's place in its job counts from 0


def line_id(job_id: int, place: int) -> str:
    """Text, since a job's id may take all of a spreadsheet's digits. Without the letter, it could pass for a date."""
    return f"{job_id}-L{place + 1}"


def _local(site: Site, ms: int | None) -> datetime | None:
    return from_ms(ms).astimezone(site.zone) if ms else None


def _local_date(site: Site, instant: datetime | None) -> date | None:
    return instant and site.local_date(instant)


def _time_of_day(instant: Column) -> Formula:
    """Null for a job of which the WMS gave only the date."""

    def in_zone(site: Site, at: datetime | None, date_only: bool) -> datetime | None:
        return at.astimezone(site.zone) if at and not date_only else None

    return Formula(in_zone, SITE, instant, DATE_ONLY)


def _seconds(ms: Column) -> Formula:
    return Formula(lambda ms: ms / 1000, ms)


def _known_sum(value_of: Callable[[Line], float | None]) -> Formula:
    def total(lines: list[Line]) -> float | None:
        known = [value for value in map(value_of, lines) if value is not None]
        return sum(known) if known else None

    return Formula(total, LINES, digits=4)


def _common(value_of: Callable[[Line], str]) -> Formula:
    return Formula(lambda lines: values.pop() if len(values := {*map(value_of, lines)}) == 1 else "", LINES)


def _of_line(name: str) -> Formula:
    return Formula(attrgetter(name), LINE)


def _lines_part(thousandths: Column) -> Formula:
    """A job's lines share it equally, and add up to it exactly."""

    def part(whole: int, lines: list[Line], place: int) -> float:
        return (whole * (place + 1) // len(lines) - whole * place // len(lines)) / 1000

    return Formula(part, thousandths, LINES, PLACE)


class OfJob(Changed):
    """What a job's row and those of its lines have alike. A job outside every shift has none of a shift's figures."""

    state = Figure(TEXT, Formula(lambda end: "done" if end else "open", END))
    stored_lines = Figure(TEXT, STORED_LINES, listed_in=Output.NONE)
    job = Figure(TEXT, "code")
    type = Figure(TEXT, "type")
    user = Figure(TEXT, Formula(lambda site, user: "" if site.has_pseudonyms else user, SITE, Column("user")))
    worker_id = Figure(ID.or_null, public_id("worker", WORKER_PK))
    worker = Figure(TEXT.or_null, OF_SHARE["shift__worker__shown_code"])
    worker_name = Figure(TEXT.or_null, OF_SHARE["shift__worker__shown_name"])
    team = Figure(TEXT.or_null, OF_SHARE["shift__team__name"])
    role = Figure(TEXT.or_null, OF_SHARE["shift__role__name"])
    employer = Figure(TEXT.or_null, OF_SHARE["shift__employer"])
    shift_id = Figure(ID.or_null, public_id("shift", OF_SHARE["shift"]))
    shift = Figure(TEXT.or_null, OF_SHARE["shift__name"])
    shift_date = Figure(DATE.or_null, OF_SHARE["shift__date"])
    date = Figure(DATE.or_null, Formula(_local_date, SITE, END))


class JobFeedRow(OfJob):
    first_in_files = "id"

    id = Figure(ID, public_id("job", JOB_PK))
    start = Figure(TIME.or_null, _time_of_day(Column("start")))
    end = Figure(TIME.or_null, _time_of_day(END))
    client = Figure(TEXT, _common(attrgetter("client")))
    zone = Figure(TEXT.or_null, OF_SHARE["zone"])
    batch = Figure(COUNT.or_null, OF_SHARE["batch"])
    jobs = Figure(COUNT, Formula(lambda _: 1, LINES))
    lines = Figure(COUNT, Formula(len, LINES))
    quantity = Figure(NUMBER.or_null, _known_sum(attrgetter("quantity")))
    weight_kg = Figure(KILOGRAMS.or_null, _known_sum(attrgetter("weight_kg")))
    weighed_lines = Figure(COUNT, Formula(lambda lines: sum(line.weight_kg is not None for line in lines), LINES))
    measured_jobs = Figure(COUNT, Formula(int, IS_MEASURED))
    distance_m = Figure(METRES, metres(OF_SHARES["distance_mm"]))
    ridden_m = Figure(METRES, metres(OF_SHARES["ridden_mm"]))
    on_duty_s = Figure(SECONDS, _seconds(OF_SHARES["on_duty_ms"]))
    observed_s = Figure(SECONDS, _seconds(OF_SHARES["observed_ms"]))
    routed_jobs = Figure(COUNT, Formula(lambda shares: min(shares, 1), OF_SHARES["routed_jobs"]))
    routed_m = Figure(METRES, metres(OF_SHARES["routed_mm"]))
    given_m = Figure(METRES, metres(OF_SHARES["given_mm"]))
    best_m = Figure(METRES, metres(OF_SHARES["best_mm"]))


class LineFeedRow(OfJob):
    first_in_files = "id deleted updated_at state job_id"

    id = Figure(TEXT, Formula(lambda site, pk, place: line_id(site.public_id("job", pk), place), SITE, JOB_PK, PLACE))
    job_id = Figure(ID, public_id("job", JOB_PK))
    time = Figure(
        TIME.or_null,
        Formula(lambda site, line, date_only: None if date_only else _local(site, line.ms), SITE, LINE, DATE_ONLY),
    )
    due = Figure(TIME.or_null, Formula(lambda site, line: _local(site, line.due_ms), SITE, LINE))
    location = Figure(TEXT, _of_line("location"))
    destination = Figure(TEXT, _of_line("destination"))
    sku = Figure(TEXT, _of_line("sku"))
    order = Figure(TEXT, _of_line("order"))
    client = Figure(TEXT, _of_line("client"))
    lines = Figure(COUNT, Formula(lambda _: 1, LINE))
    quantity = Figure(NUMBER.or_null, _of_line("quantity"))
    weight_kg = Figure(KILOGRAMS.or_null, _of_line("weight_kg"))
    weighed_lines = Figure(COUNT, Formula(lambda line: int(line.weight_kg is not None), LINE))
    measured_lines = Figure(COUNT, Formula(int, IS_MEASURED))
    distance_m = Figure(METRES, _lines_part(OF_SHARES["distance_mm"]))
    on_duty_s = Figure(SECONDS, _lines_part(OF_SHARES["on_duty_ms"]))
