"""The run that brings all of a site's conclusions up to date."""

from analytics.alignment.upkeep import keep_findings_in_step
from analytics.allocation.attribution import attribute_jobs
from analytics.allocation.bins import add_up_bins
from analytics.allocation.breakdown import break_down_shifts
from analytics.floor.summarising import summarise_floor
from analytics.privacy.purging import purge_private_zones
from analytics.privacy.retention import apply_retention
from analytics.proof.estimating import estimate_effects
from analytics.reporting.states import stale
from analytics.savings.renewing import renew_after_changes, renew_at_night
from analytics.workload.analysis import analyse_shifts, prepare_shifts
from analytics.workload.usual_paces import update_usual_paces
from warehouse.feeds.live import merge_live
from warehouse.pushes.merging import merge_pushes
from warehouse.runs.execution import Outcome
from warehouse.runs.helping import with_helper
from warehouse.runs.lease import Lease

MAX_ERRORS_LISTED = 20


def run_analysis(lease: Lease) -> Outcome:
    merge_live(lease)
    merge_pushes(lease)
    keep_findings_in_step(lease)
    purge_private_zones(lease)
    prepare_shifts(lease)
    waiting = stale(lease.run.site.shifts.all()).count()
    with with_helper(lease, waiting):
        errors = analyse_shifts(lease, lambda share: lease.report(0.75 * share))
        if update_usual_paces(lease):
            errors = analyse_shifts(lease, lambda _: lease.report(0.75))
        # The helper cannot share the floor, so it goes on with the jobs meanwhile.
        days = summarise_floor(lease, lambda share: lease.report(0.75 + 0.1 * share))
        attributed = attribute_jobs(lease, lambda share: lease.report(0.85 + 0.13 * share))
    break_down_shifts(lease, lambda share: lease.report(0.98 + 0.02 * share))
    add_up_bins(lease)
    unproved = estimate_effects(lease)
    done = max(0, waiting - len(errors))
    deleted = apply_retention(lease)
    renew_after_changes(lease.run.site)
    if lease.run.night:
        renew_at_night(lease.run.site)
    summary = "Jobs and the floor were brought up to date" if attributed or days else "Everything was up to date"
    if done or errors:
        summary = f"{done:,} shift{'' if done == 1 else 's'} analysed" + (f", {len(errors):,} failed" if errors else "")
    if deleted:
        summary += f". Retention deleted {deleted}"
    return Outcome(summary, (errors + unproved)[:MAX_ERRORS_LISTED])


def run_helping(lease: Lease) -> Outcome:
    """A shift that fails here is left to the analysis, which reports it."""
    analyse_shifts(lease, lease.report)
    attribute_jobs(lease, lease.report)
    return Outcome("Helped")
