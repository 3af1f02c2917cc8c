from datetime import date

from analytics.undoing.uploads import undo
from tests.browsing import agreeing, asked
from warehouse.workforce import people
from warehouse.workforce.models import IN_FORCE, Assignment
from warehouse.workforce.naming import holder_of

API = "/api/v1/sites/north"


def row(code, day, tag="T1"):
    return f"{code},2026-03-{day:02} 08:00,2026-03-{day:02} 09:00,{tag},,"


def leavers(admin):
    listed = [each["code"] for each in admin.get(f"{API}/workers/?archived=true").json()["results"]]
    assert [each.code for each in admin.get("/sites/north/people/?archived").context["page"]] == listed
    return listed


def test_rehire_merged_into_the_archived_record_has_all_shifts_and_the_new_badge(depot):
    depot.add("workers", "worker,team,badge\nA,Red,B1\nN,Blue,B2")
    old = [row("A", day) for day in (2, 3, 4)]
    depot.roster(*old)
    depot.roster(row("N", 10), row("N", 11))
    ann, rehired = depot.site.workers.all()
    people.archive(ann, date(2026, 3, 3))
    people.merge(ann, rehired)
    depot.roster(*old)
    shifts = depot.site.shifts.order_by("start")
    assert [(each.date.day, each.team.name) for each in shifts] == [(2, "Red"), (3, "Red"), (10, "Blue"), (11, "Blue")]
    assert not ann.has_left and holder_of(depot.site, "B2", shifts.last().start) == ann


def test_archiving_says_which_measured_shifts_go_and_frees_the_tag_of_later_rows(depot, admin):
    depot.roster(row("A", 2), row("A", 3))
    depot.traces(depot.walk("T1", "2026-03-03 08:00", minutes=1))
    depot.analyse()
    worker = depot.site.workers.get()
    page, form = f"/sites/north/people/{worker.pk}/", {"archive": "", "last_day": "2026-03-02"}
    assert asked(admin.post(page, form)) == ["This removes 1 measured shift (3 Mar 2026)."]
    agreeing(admin, page, form)
    assert Assignment.objects.filter(IN_FORCE).count() == depot.site.shifts.count() == 1
    people.archive(worker, None)
    assert Assignment.objects.filter(IN_FORCE).count() == depot.site.shifts.count() == 2


def test_someone_is_a_leaver_once_the_last_day_is_over_whoever_gave_it(depot, admin):
    listed = depot.add("workers", "worker,end\nA,2026-03-02\nB,2099-01-01\nC,")
    people.archive(depot.site.workers.get(code="C"), date(2099, 1, 1))
    assert leavers(admin) == ["A"]
    back = depot.add("workers", "worker,end\nA,")
    assert leavers(admin) == []
    undo(back)
    assert leavers(admin) == ["A"]
    people.archive(depot.site.workers.get(code="A"), None)
    depot.add("workers", "worker,end\nA,2026-03-02\nB,2099-01-01\nC,")
    undo(listed)
    assert leavers(admin) == []


def test_file_takes_no_measured_shift_away_by_a_last_day(depot):
    depot.roster(row("A", 3))
    depot.traces(depot.walk("T1", "2026-03-03 08:00", minutes=1))
    depot.analyse()
    assert "not archived: A" in depot.add("workers", "worker,end\nA,2026-03-02").notes[-1]
    assert depot.site.shifts.count() == 1


def test_own_tag_stays_for_a_last_night_shift_that_is_rostered_later(depot):
    depot.add("workers", "worker,tag\nA,T1")
    people.archive(depot.site.workers.get(), date(2026, 3, 2))
    depot.roster("A,2026-03-02 22:00,2026-03-03 06:00,,,")
    assert Assignment.objects.get().end == depot.site.shifts.get().end
