"""Replacing findings by newer ones."""

from collections.abc import Iterable

from django.db.models import QuerySet

from analytics.alignment.models import Finding

CONTENT = ["state", "sure", "summary", "grounds", "conflict", "evidence", "change", "sources", "start", "end"]


def replace_findings(earlier: QuerySet[Finding], proposals: Iterable[Finding]) -> None:
    """One about the same thing keeps its id, and stays declined if it was. Applied ones are left alone."""
    known = {_identity(each): each for each in earlier.exclude(state=Finding.State.APPLIED)}
    for finding in proposals:
        if before := known.pop(_identity(finding), None):
            finding.pk = before.pk
            if before.state == Finding.State.DECLINED and finding.state != Finding.State.NOTED:
                finding.state = before.state
            finding.save(update_fields=CONTENT)
        else:
            finding.save()
    Finding.objects.filter(pk__in=[each.pk for each in known.values()]).exclude(state=Finding.State.DECLINED).delete()


def _identity(finding: Finding) -> tuple[str, int | None, str]:
    return finding.kind, finding.floor_id, finding.subject
