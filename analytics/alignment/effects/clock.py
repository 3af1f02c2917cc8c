"""The correction of the WMS's clock."""

from collections.abc import Sequence

from analytics.alignment.models import Finding
from warehouse.jobs.clock import WmsClock
from warehouse.jobs.retiming import set_clock
from warehouse.sites.models import Site


def apply_clock(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        set_clock(site, WmsClock(finding.change["periods"]))
        finding.state = Finding.State.APPLIED


def withdraw_clock(site: Site, findings: Sequence[Finding]) -> None:
    set_clock(site, WmsClock([]))
