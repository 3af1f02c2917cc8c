"""Every shift as one flat row that can be added up, for BI tools that keep a copy."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from django.db.models import Max, QuerySet, Value

from analytics.reporting import workload
from analytics.reporting.columns import SITE, WORKER_PK, Amount, Column
from analytics.reporting.figures import Figure, Formula
from analytics.reporting.formulas import metres, public_id
from analytics.reporting.report import Report
from analytics.reporting.states import MEASURED, TIMED, MeasuredBy, State
from analytics.reporting.units import COUNT, ID, METRES, NUMBER, SECONDS, TEXT, one_of
from analytics.reporting.workload import measured
from warehouse.sites.models import Site
from warehouse.workforce.models import DeletedShift, Shift

TICK = timedelta(microseconds=1)  # SQLite compares times as text, in which 0.5 is less than 0.500


def _stamp(site: Site, changed_at: datetime) -> str:
    """Formats a time with a Z, which needs no escaping in an address."""
    return f"{site.public_time(changed_at).astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def _finality(is_final: bool | None, revision: int, revision_read: int | None) -> str:
    return "final" if is_final and revision == revision_read else "provisional"


def _on_duty_times(factor: Column) -> Formula:
    return Formula(lambda seconds, times: (seconds or 0) * (times or 0), workload.ON_DUTY_S, factor, digits=1)


def _error(amount: Amount) -> Formula:
    return Formula(lambda has_data, error: error if has_data else 0, workload.WITH_DATA, amount, digits=3)


IS_RANKED = workload.IN_STATE[State.COMPLETE]
STATUS_METRES = {f"{key}_m": Figure(METRES, metres(Amount(f"result__{key}_mm"))) for key in MEASURED}


class FeedRow(workload.Sums, workload.ShiftKeys, more=STATUS_METRES):
    first_in_files = f"""id deleted updated_at state worker_id worker worker_name team role employer date start end
        shift basis data source model phone_model reliable shifts ranked_shifts distance_m ranked_distance_m on_duty_s
        ranked_on_duty_s observed_s {" ".join([*STATUS_METRES, *(f"{key}_s" for key in TIMED)])}
        shared_error_m variance_m2 unobserved_m"""

    deleted = Figure(COUNT, Column(Value(0)))
    updated_at = Figure(TEXT, Formula(_stamp, SITE, Column("changed_at")))
    state = Figure(TEXT, Formula(_finality, Column("result__final"), *workload.REVISIONS))
    worker_id = Figure(ID, public_id("worker", WORKER_PK))
    data = Figure(one_of(State), workload.STATE)
    source = Figure(one_of(MeasuredBy).or_null, measured(str, workload.SOURCE))
    model = Figure(TEXT.or_null, measured(str, workload.MODEL))
    reliable = Figure(COUNT.or_null, measured(int, workload.IS_RELIABLE))
    shifts = Figure(COUNT, workload.SHIFTS)
    ranked_shifts = Figure(COUNT, Formula(lambda count: count or 0, IS_RANKED))
    distance_m = Figure(METRES.or_null, metres(workload.DISTANCE_MM))
    ranked_distance_m = Figure(METRES, metres(workload.COMPLETE_MM))
    ranked_on_duty_s = Figure(SECONDS, _on_duty_times(IS_RANKED))
    observed_s = Figure(SECONDS, _on_duty_times(workload.SHIFT_COVERAGE))
    shared_error_m = Figure(METRES, _error(workload.SHARED_ERROR_M))
    variance_m2 = Figure(NUMBER, _error(workload.VARIANCE_M2))
    unobserved_m = Figure(METRES, _error(workload.UNOBSERVED_M))


def feed_header(site: Site) -> list[str]:
    return Report(FeedRow, site, Shift.objects.none()).header


def feed_rows(site: Site, shifts: QuerySet[Shift], since: datetime | None) -> Iterator[list[object]]:
    """With `since`, only what changed then or later, deletions included.

    Nothing that changes while this is read is in it, so the latest `updated_at` is safe to ask from next time.
    """
    deleted, header = DeletedShift.objects.filter(site=site).order_by("public_id"), feed_header(site)
    stamps = [rows.aggregate(last=Max("changed_at"))["last"] for rows in (site.shifts.all(), deleted)]
    if not any(stamps):
        return
    within = {"changed_at__lt": max(filter(None, stamps)) + TICK}
    if since:
        within["changed_at__gt"] = site.public_time(since) - TICK
    # The sums that the feed shares with reports are null there without data, and 0 here.
    shared = [at for at, name in enumerate(header) if FeedRow.declared[name] is workload.Sums.declared.get(name)]
    for cells in Report(FeedRow, site, site.in_public_order(shifts.filter(**within).order_by("id"))).file_rows():
        for at in shared:
            cells[at] = cells[at] or 0
        yield cells
    if since:
        for shift_id, changed_at in deleted.filter(**within).values_list("public_id", "changed_at").iterator():
            yield [shift_id, 1, _stamp(site, changed_at), "final", *[None] * (len(header) - 4)]
