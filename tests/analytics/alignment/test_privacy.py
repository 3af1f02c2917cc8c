"""Who sees findings, and how long they name anyone."""

import json
from zipfile import ZipFile

import pytest
from django.core.exceptions import ValidationError

from analytics.alignment import decisions
from analytics.alignment.models import SiteAlignment
from analytics.privacy.archive import archive_of
from analytics.privacy.one_worker import erase
from analytics.undoing.uploads import undo
from tests.aligning import (
    API,
    PAGE,
    WORN,
    accept_all,
    aligned,
    states,
)
from warehouse.jobs.locations import location_map
from warehouse.members.roles import add_member
from warehouse.workforce.naming import without_stand_ins


def test_erasure_and_retention_leave_no_name(depot, two_files):
    def stored():
        return json.dumps([*depot.site.findings.values(), *SiteAlignment.objects.values()], default=str)

    (user, _), (other, _), _ = sorted(WORN)
    accept_all(depot)
    assert b"wore tag" in ZipFile(archive_of(depot.site.workers.get(code=user))).read("findings.csv")
    erase(depot.site.workers.get(code=user))
    assert user not in stored()
    aligned(depot)
    assert user not in stored() and other in stored()

    depot.site.keep_fixes_days = 30
    depot.site.save()
    figures = depot.figures()
    assert other in stored()
    depot.site.keep_timelines_days = 30
    depot.site.save()
    assert depot.figures() == figures and other not in stored()
    aligned(depot)
    assert len(location_map(depot.site)) and without_stand_ins(depot.site.workers.all()).count() == 2


def test_link_stays_once_its_positions_have_expired(depot, two_files):
    link = accept_all(depot)["wearer"][0]
    depot.site.keep_fixes_days = 30
    depot.site.save()
    depot.analyse()
    with pytest.raises(ValidationError, match="expired"):
        decisions.decline(link)
    assert "wearer" not in {each.kind for each in decisions.undo_all(depot.site)}
    undo(depot.site.uploads.get(kind="jobs"))
    assert sorted(row["worker"] for row in depot.report()) == sorted(user for user, _ in WORN)


def test_only_admins_see_findings_and_no_count_stands_beside_a_name(depot, two_files, admin):
    wearer = admin.get(API + "?kind=wearer").json()["results"][0]
    assert all(0 <= value <= 1 for value in wearer["evidence"].values())
    assert admin.post(API + "accept-all/?dry_run=true", {"link_people": True}).json()["dry_run"]
    assert states(aligned(depot)["wearer"]) == {"open"}
    add_member(depot.site, "max", "manager")
    admin.force_login(depot.site.memberships.get(role="manager").user)
    assert admin.get(API).status_code == admin.get(PAGE).status_code == 403
