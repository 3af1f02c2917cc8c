"""The run that brings all of a site's conclusions up to date."""

from analytics.allocation.attribution import attribute_jobs
from analytics.floor.summarising import summarise_floor
from analytics.privacy.purging import purge_private_zones
from analytics.privacy.retention import apply_retention
from analytics.workload.analysis import analyse_shifts
from warehouse.feeds.live import merge_live
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease

MAX_ERRORS_LISTED = 20


def run_analysis(lease: Lease) -> Outcome:
    merge_live(lease)
    purge_private_zones(lease)
    done, errors = analyse_shifts(lease, lambda share: lease.report(0.8 * share))
    attributed = attribute_jobs(lease, lambda share: lease.report(0.8 + 0.1 * share))
    days = summarise_floor(lease, lambda share: lease.report(0.9 + 0.1 * share))
    apply_retention(lease)
    summary = "Jobs and the floor were brought up to date" if attributed or days else "Everything was up to date"
    if done or errors:
        summary = f"{done:,} shift{'' if done == 1 else 's'} analysed" + (f", {len(errors):,} failed" if errors else "")
    return Outcome(summary, errors[:MAX_ERRORS_LISTED])
