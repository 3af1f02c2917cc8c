"""Every shift as one flat row that can be added up, for BI tools that keep a copy."""

from collections.abc import Iterator, Mapping
from datetime import date

from django.db.models import QuerySet

from analytics.reporting import workload
from analytics.reporting.columns import WORKER_PK, Amount, Column
from analytics.reporting.feed import Changed, Feed, Gone, Window
from analytics.reporting.figures import Figure, Formula, Row
from analytics.reporting.formulas import metres, public_id
from analytics.reporting.report import Report
from analytics.reporting.states import MEASURED, TIMED, MeasuredBy, State
from analytics.reporting.units import COUNT, ID, METRES, NUMBER, SECONDS, TEXT, one_of
from analytics.reporting.workload import measured
from warehouse.workforce.models import DeletedShift, Shift


def _finality(is_final: bool | None, revision: int, revision_read: int | None) -> str:
    return "final" if is_final and revision == revision_read else "provisional"


def _on_duty_times(factor: Column) -> Formula:
    return Formula(lambda seconds, times: (seconds or 0) * (times or 0), workload.ON_DUTY_S, factor, digits=1)


def _error(amount: Amount) -> Formula:
    return Formula(lambda has_data, error: error if has_data else 0, workload.WITH_DATA, amount, digits=3)


IS_RANKED = workload.IN_STATE[State.COMPLETE]
STATUS_METRES = {f"{key}_m": Figure(METRES, metres(Amount(f"result__{key}_mm"))) for key in MEASURED}


class FeedRow(workload.Sums, workload.ShiftKeys, Changed, more=STATUS_METRES):
    first_in_files = f"""id deleted updated_at state worker_id worker worker_name team role employer date start end
        shift basis data source model phone_model reliable shifts ranked_shifts distance_m ranked_distance_m on_duty_s
        ranked_on_duty_s observed_s {" ".join([*STATUS_METRES, *(f"{key}_s" for key in TIMED)])}
        shared_error_m variance_m2 unobserved_m unobserved_low_m"""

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
    unobserved_low_m = Figure(METRES, _error(workload.UNOBSERVED_LOW_M))


class ShiftFeed(Feed):
    row_class, title, state_when_gone = FeedRow, "Shifts", "final"

    def _stamped(self) -> list[QuerySet]:
        return [self.viewer.site.shifts.all(), DeletedShift.objects.filter(site=self.viewer.site)]

    def _changed(self, window: Window, dates: Mapping[str, date]) -> Iterator[Row]:
        site, lookups = self.viewer.site, {"from": "date__gte", "to": "date__lte"}
        shifts = window.of(self.viewer.sees(Shift)).filter(**{lookups[name]: day for name, day in dates.items()})
        return iter(Report(FeedRow, site, site.in_public_order(shifts.order_by("id"))))

    def _file_rows(self, rows: Iterator[Row]) -> Iterator[list[object]]:
        """The sums that the feed shares with reports are null there without data, and 0 here."""
        declared = FeedRow.declared
        shared = [at for at, name in enumerate(self.header) if declared[name] is workload.Sums.declared.get(name)]
        for cells in super()._file_rows(rows):
            for at in shared:
                cells[at] = cells[at] or 0
            yield cells

    def _gone(self, window: Window) -> Iterator[Gone]:
        site = self.viewer.site
        gone = [
            *map(Gone._make, window.of(DeletedShift.objects.filter(site=site)).values_list("public_id", "changed_at"))
        ]
        if not self.viewer.sees_everyone:
            hidden = window.of(site.shifts.exclude(Shift.of_teams(self.viewer.team_ids or ())))
            gone += [Gone(site.public_id("shift", pk), window.latest) for pk in hidden.values_list("pk", flat=True)]
        return iter(sorted(gone))
