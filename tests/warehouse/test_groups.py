from tests.browsing import agreeing, fields_of
from warehouse.members.roles import add_member

API = "/api/v1/sites/north"
ROSTER = "worker,start,end,team,role\nA,{0} 08:00,{0} 09:00,Red,Picker\nB,{0} 08:00,{0} 09:00,Rot,Packer"


def places(depot):
    return set(depot.site.shifts.values_list("team__name", "role__name"))


def test_renamed_and_merged_names_still_count_in_files(depot, admin):
    depot.add("roster", ROSTER.format("2026-03-02"))
    red, rot = depot.site.teams.all()
    page = f"/sites/north/teams/{red.pk}/"
    agreeing(admin, page, fields_of(admin.get(page), "name") | {"name": "Inbound"})
    agreeing(admin, page, {"merge": "", "duplicate": rot.pk})
    admin.post(f"{API}/roles/{depot.site.roles.get(name='Picker').pk}/merge/", {"duplicate": "packer"})
    depot.add("roster", ROSTER.format("2026-03-03"))
    assert places(depot) == {("Inbound", "Picker")} and depot.site.teams.count() == depot.site.roles.count() == 1


def test_same_roster_does_not_bring_back_a_removed_team_or_role(depot, admin):
    depot.add("roster", ROSTER.format("2026-03-02"))
    agreeing(admin, f"/sites/north/teams/{depot.site.teams.get(name='Rot').pk}/delete/")
    agreeing(admin, f"/sites/north/roles/{depot.site.roles.get(name='Picker').pk}/delete/")
    depot.add("roster", ROSTER.format("2026-03-02"))
    assert places(depot) == {("Red", None), (None, "Packer")} and depot.site.teams.count() == 1


def test_merging_teams_widens_nobodys_access_unasked(depot, admin):
    depot.add("roster", ROSTER.format("2026-03-02"))
    red, rot = depot.site.teams.all()
    add_member(depot.site, "lea", "manager", teams=[rot])
    address = f"{API}/teams/{red.pk}/merge/"
    refused = admin.post(address, {"duplicate": "Rot"})
    assert refused.status_code == 400 and "lea" in refused.text
    assert admin.post(address, {"duplicate": "Rot", "access": "withdraw"}).status_code == 200
    member = depot.site.memberships.get(user__username="lea")
    assert not member.all_teams and not member.teams.exists()
