"""Lines' SKUs, orders, clients and weights, and bins' classes and locks, as they are stored."""

from analytics.undoing.uploads import undo
from warehouse.jobs.bin_rules import bins_with_rules, matching, set_rules
from warehouse.jobs.models import JobPart
from warehouse.members.roles import add_member

PLAIN = "job,location,time\nJ1,B1,2026-03-02 08:01:00"
DETAILED = "job,location,time,sku,order,client,weight\nJ1,B1,2026-03-02 08:01:00,S1,O1,Acme,2.5"


def details(depot):
    return [line.details[:4] for job in depot.site.jobs.all() for line in job.lines]


def test_sending_a_file_again_adds_details_to_the_same_job_and_undo_takes_them_back(depot, admin):
    depot.add("jobs", PLAIN)
    job = depot.site.jobs.get()
    assert (len(job.stored_lines[0]), len(JobPart.objects.get().lines[0])) == (5, 11)
    again = depot.add("jobs", DETAILED)
    assert again.new == 0 and "Known lines with a new SKU" in again.notes[0]
    [line] = admin.get(f"/api/v1/sites/north/jobs/{job.pk}/").json()["lines"]
    assert [line[name] for name in ("sku", "order", "client", "weight_kg", "due")] == ["S1", "O1", "Acme", 2.5, None]
    undo(again)
    assert details(depot) == [()] and depot.site.jobs.get().pk == job.pk


def test_a_report_that_says_less_keeps_the_details_but_a_number_used_again_does_not(depot):
    depot.add("jobs", DETAILED.replace("2026-03-02 08:01:00", ""))
    depot.add("jobs", PLAIN)
    depot.add("jobs", PLAIN)
    depot.add("jobs", PLAIN.replace("-02 ", "-05 "))
    assert details(depot) == [("S1", "O1", "Acme", 2.5), ()]


def test_a_file_that_says_nothing_new_of_a_bin_undoes_no_edit(depot):
    def rules():
        return bins_with_rules(depot.site).select("class", "locked").rows()

    text = "location,x,y,Bin Type,locked\nA,1,1,cold,\nB,20,1,,X"
    depot.add("locations", text)
    assert rules() == [("cold", False), ("", True)]
    assert set_rules(depot.site, matching(bins_with_rules(depot.site), ["a"]), "dry", True) == 1
    depot.add("locations", text)
    depot.add("locations", "location,x,y\nA,1,1\nB,20,1")
    assert rules() == [("dry", True), ("", True)]
    later = depot.add("locations", text.replace("cold", "frozen").replace("X", "no"))
    assert rules() == [("frozen", True), ("", False)]
    undo(later)
    assert rules() == [("dry", True), ("", True)]


def test_a_worker_does_not_see_the_labour_cost(depot, admin, client):
    site = "/api/v1/sites/north/"
    assert admin.patch(site, {"currency": "euro"}, "application/json").status_code == 400
    assert admin.patch(site, {"labour_cost_per_hour": 28}, "application/json").json()["labour_cost_per_hour"] == 28
    add_member(depot.site, "wim", "worker", depot.site.workers.create(code="W1"))
    client.force_login(depot.site.memberships.get(user__username="wim").user)
    assert client.get(site).json()["labour_cost_per_hour"] is None
