"""Findings about who wore which tag."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from django.db.models import Q

from analytics.alignment.effects.wearers import Records
from analytics.alignment.inputs import Window
from analytics.alignment.models import PERSONAL, UNDECIDED, Finding
from mlcore.alignment import Alignment, Unlinked, Wearing
from warehouse.periods import Period, from_ms
from warehouse.sites.models import Site
from warehouse.uploads.models import Upload
from warehouse.web.formats import share
from warehouse.workforce.models import overlapping

Kind, State = Finding.Kind, Finding.State
MIN_EXTENSION = timedelta(minutes=10)
WHY_UNLINKED = {
    "shared login": "Several people seem to share this login.",
    "too few lines": "There are too few lines to tell.",
    "no tag fits": "No tag was at these bins at these times.",
}


def wearer_findings(
    window: Window, found: Alignment, sources: dict[str, list[int]], job_uploads: dict[Wearing, list[int]]
) -> list[Finding]:
    """Unsaved, and only for the time that no accepted or declined finding has."""
    site, decided = window.site, defaultdict(list)
    whole = overlapping(Period(window.start, window.end))
    for each in site.findings.filter(whole, kind=Kind.WEARER).exclude(state__in=UNDECIDED).defer("sources"):
        decided[each.subject.casefold(), each.tag_id].append(each)
    tags, uploads = dict(site.tags.values_list("pk", "code")), window.trace_uploads()
    findings = []
    for wearing in (each for each in found.wearings if int(each.tag) in tags):
        tag_id = int(wearing.tag)
        for period in _undecided(_period(wearing), decided[wearing.user.casefold(), tag_id]):
            finding = _wearer(site, wearing, tags[tag_id], period)
            traces = sorted({upload for upload, span in uploads[tag_id] if span & period})
            finding.sources = {
                Upload.Kind.TRACES: traces,
                Upload.Kind.JOBS: job_uploads.get(wearing) or sources[Upload.Kind.JOBS],
            }
            findings.append(finding)
    for unlinked in found.unlinked:
        if window.contains(np.array([unlinked.start_s, unlinked.end_s])).all():
            findings.append(_unlinked(site, unlinked, sources))
    return findings


def store_wearers(window: Window, findings: list[Finding]) -> None:
    """In place of the undecided ones of those days. One that is found again keeps its id."""
    within = Q(*map(overlapping, window.periods), _connector=Q.OR)
    earlier = window.site.findings.filter(within, kind__in=PERSONAL, state__in=UNDECIDED)
    ids = {tuple(key): pk for pk, *key in earlier.values_list("pk", "subject", "tag", "start")}
    earlier.delete()
    for finding in findings:
        finding.pk = ids.pop((finding.subject, finding.tag_id, finding.start), None)
    Finding.objects.bulk_create(findings, batch_size=200)


def judged_again(site: Site) -> Iterator[Finding]:
    """The undecided wearers whose state is no longer what the site's records make it."""
    waiting = site.findings.filter(kind=Kind.WEARER, state__in=UNDECIDED).defer("evidence", "sources")
    if findings := list(waiting):
        records = Records(site, findings)
        for finding in findings:
            before = finding.state, finding.conflict
            records.judge(finding)
            if (finding.state, finding.conflict) != before:
                yield finding


def _period(found: Wearing | Unlinked) -> Period:
    return Period(from_ms(round(1000 * found.start_s)), from_ms(round(1000 * found.end_s)))


def _undecided(period: Period, decided: list[Finding]) -> list[Period]:
    earlier = [each for each in decided if each.period & period]
    if not earlier:
        return [period] if period else []
    if any(each.state == State.DECLINED for each in earlier):
        return []
    return [part for part in period.without(each.period for each in earlier) if part.length >= MIN_EXTENSION]


def _wearer(site: Site, wearing: Wearing, tag: str, period: Period) -> Finding:
    """Its evidence is in shares. A count of lines would be a figure beside a name, which pseudonyms forbid."""
    shares = {
        "explained_share": wearing.explained / wearing.lines,
        "runner_up_share": wearing.runner_up / wearing.lines,
    }
    return Finding(
        site=site,
        kind=Kind.WEARER,
        sure=wearing.sure,
        summary=f"{wearing.user} wore tag {tag} on {_when(site, period)}.",
        grounds="It stood at the bin for {} of their lines, and the next best tag for {}.".format(
            *map(share, shares.values())
        ),
        evidence={name: round(value, 2) for name, value in shares.items()},
        subject=wearing.user,
        tag_id=int(wearing.tag),
        start=period.start,
        end=period.end,
    )


def _unlinked(site: Site, unlinked: Unlinked, sources: dict[str, list[int]]) -> Finding:
    period = _period(unlinked)
    return Finding(
        site=site,
        kind=Kind.UNLINKED,
        state=State.NOTED,
        sure=False,
        summary=f"No tag is named for {unlinked.user} on {_when(site, period)}.",
        grounds=WHY_UNLINKED[unlinked.reason],
        evidence={"reason": unlinked.reason},
        sources=sources,
        subject=unlinked.user,
        start=period.start,
        end=period.end,
    )


def _when(site: Site, period: Period) -> str:
    start, end = (each.astimezone(site.zone) for each in (period.start, period.end))
    return f"{start.day} {start:%b %Y, %H:%M} to {end:%H:%M}"
