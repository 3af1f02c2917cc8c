"""The findings that name people, for erasure, retention and a worker's own data."""

from django.db.models import QuerySet

from analytics.alignment.models import PERSONAL, Finding
from warehouse.sites.models import Site
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import BY_WMS_USER, WorkerLookup


def personal_findings(site: Site) -> QuerySet[Finding]:
    return site.findings.filter(kind__in=PERSONAL)


def findings_about(worker: Worker) -> QuerySet[Finding]:
    """Those that gave them a tag, and those of a WMS user who was theirs at the time."""
    findings, names = personal_findings(worker.site), WorkerLookup(worker.site)
    ids = [
        pk
        for pk, user, start, holder in findings.values_list("pk", "subject", "start", "assignment__worker")
        if worker.pk in (holder, names.find(user, start, BY_WMS_USER))
    ]
    return findings.filter(pk__in=ids)
