"""What a site that hides names shows, on every route."""

import csv
import io
import re
from collections import defaultdict
from datetime import date

import pytest
from django.apps import apps
from django.core.cache import cache
from django.core.management.color import no_style
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from pypdf import PdfReader

from analytics.allocation.models import Plan
from analytics.staffing.planning import propose
from tests.depot import Depot
from tests.furnished import addresses, furnish
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.sites.access import Viewer
from warehouse.sites.public_ids import KINDS, decode, encode
from warehouse.workforce.changes import save_site
from warehouse.workforce.corrections import correct

API = "/api/v1/sites/north"
DAYS = "from=2026-03-02&to=2026-03-03"
QUERIES = (
    f"{DAYS}&day=2026-03-02&date=2026-03-03&view=paths",
    f"{DAYS}&format=csv&updated_since=2020-01-01T00:00Z",
    f"{DAYS}&group_by=worker&by=worker&sort=excess&q=J0-2",
    "start=2026-03-03T08:00&end=2026-03-03T08:01",
)


def logged_in(username):
    (client := Client()).force_login(User.objects.get(username=username))
    return client


def show(depot, shows):
    depot.site.shows = shows
    save_site(depot.site)


def work(depot, day, places):
    """Each person always does the same. Their place in the files gives their id, name and tag."""
    people, start = sorted(places, key=places.get), f"2026-03-0{day} 08:00"
    depot.roster(
        *(f"ID-{at},{start},2026-03-0{day} 08:01,TAG-{at},Name {at},Picking" for at in map(places.get, people))
    )
    # The first two go on into overtime.
    walks = (depot.walk(f"TAG-{places[each]}", start, 14 if each < 2 and day == 2 else 1, seed=each) for each in people)
    depot.traces(*walks)
    done = (f"J{each}-{day},ID-{places[each]},B1,{start}:30" for each in people)
    waiting = (f"Open{each}-{day},,B1," for each in people)
    depot.add("jobs", "\n".join(["job,worker,location,time", *done, *waiting]))


def furnished_in_order(places):
    """Four people work under names. After the switch, a later roster brings two more."""
    depot = Depot("north", "Europe/Berlin", max_shift_km=0.01)
    site = depot.site
    add_member(site, "mo", "manager")
    depot.add("aisles", "x1,y1,x2,y2\n0,1,70,1")
    depot.add("locations", "location,x,y\nB1,30,2")
    work(depot, 2, {each: places[each] for each in range(4)})
    depot.analyse()
    show(depot, "pseudonyms")
    work(depot, 3, places)
    for each, place in places.items():
        site.workers.filter(code=f"ID-{place}").update(pseudonym=f"P-{each}")
    for shift in site.shifts.filter(date="2026-03-03").order_by("worker__code"):
        correct(shift.worker, shift, shift.period, [])
    depot.analyse()
    plan = propose(Viewer(site), Plan(date=date(2026, 3, 3)), dict.fromkeys(site.workers.order_by("pseudonym"), 8))
    worker = site.workers.get(pseudonym="P-0")
    own = {"workers": worker, **{word: getattr(worker, word).first() for word in ("shifts", "corrections", "jobs")}}
    ids = {word: site.public_id(KINDS[word], record.pk) for word, record in own.items()}
    return defaultdict(lambda: 1, ids, plans=plan.pk, teams=worker.team_id, floors=site.floors.first().pk)


def without_chance(text):
    """Leaves out what is drawn at random, and the time of the test. A change time beside a worker is a whole hour."""
    text = re.sub(
        r'(csrfmiddlewaretoken|_shown|shown)" value="[^"]*', "", re.sub(r"\b\d{15}\b|(?<=[a-z_])\d{15}", "ID", text)
    )
    text = re.sub(r'(id="as-of"|from <time)>[\d:]+|"(clock|as_of)": ?"[^"]*', "", text)
    text = re.sub(rf"{timezone.now().year}-\d\d-\d\dT\d\d:00:00", "HOUR", text)
    return re.sub(r'made \d+ \w+, \d\d:\d\d|"created_at":"[^"]*","approved_at', "", text)


def text_of(body):
    if body.startswith(b"%PDF"):
        return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(body)).pages)
    return body.decode(errors="replace")


def seen_by_a_manager(places):
    # PostgreSQL's sequences outlast a rollback, so plans and floors would get other ids the second time.
    for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
        connection.cursor().execute(statement)
    with transaction.atomic():
        ids, client, seen = furnished_in_order(places), logged_in("mo"), {}
        for address in addresses(ids):
            if "/north/" in address and client.get(address).status_code != 403:
                for query in QUERIES:
                    body = text_of(client.get(f"{address}?{query}").getvalue())
                    seen[without_chance(f"{address}?{query}")] = without_chance(body)
        transaction.set_rollback(True)
    cache.clear()
    return seen


def test_nothing_that_a_manager_sees_depends_on_the_order_of_the_staff_list(db):
    """Any primary key, real id, tag, tie-break or change time would differ between the two."""
    one = seen_by_a_manager(dict(enumerate([0, 1, 2, 3, 4, 5])))
    other = seen_by_a_manager(dict(enumerate([3, 2, 1, 0, 5, 4])))
    for address, body in one.items():
        assert body.splitlines() == other[address].splitlines(), address
    with_people = {address.partition("?")[0] for address, body in one.items() if "P-0" in body}
    assert with_people >= {
        *(f"{API}/{name}/" for name in ("shift-feed", "replay", "job-shares", "jobs/ID", "corrections", "shifts/ID")),
        *(f"/sites/north/{name}/" for name in ("review", "plans", "workers/ID", "shifts/ID/correct", "floor/replay")),
    }


def test_primary_keys_lead_a_manager_nowhere_and_public_ids_do(depot):
    ids = furnish(depot)
    show(depot, "pseudonyms")
    client = logged_in("north-manager")
    public = ids | {word: depot.site.public_id(kind, ids[word]) for word, kind in KINDS.items()}
    for old, new in zip(addresses(ids), addresses(public), strict=True):
        if old != new and (status := client.get(new).status_code) not in (403, 405):
            assert (client.get(old).status_code, status) == (404, 200), old
    for shift, status in (ids["shifts"], 400), (public["shifts"], 201):
        body = {"shift": shift, "employer": "Agency"}
        assert client.post(f"{API}/corrections/", body, "application/json").status_code == status


def test_each_kind_and_key_has_its_own_ids_and_they_decode():
    pks = [1, 2, 10**14]  # workers once got random keys of this size
    ids = {(key, kind, pk): encode(key, kind, pk) for key in "ab" for kind in KINDS.values() for pk in pks}
    assert len(set(ids.values())) == len(ids) and {len(str(each)) for each in ids.values()} == {15}
    assert all(decode(key, kind, public_id) == pk for (key, kind, pk), public_id in ids.items())


def test_copy_of_the_feed_follows_each_switch_and_names_bring_the_old_ids_back(depot, admin):
    def fetched(since=""):
        return list(
            csv.DictReader(
                io.StringIO(admin.get(f"{API}/shift-feed/?updated_since={since}").getvalue().decode("utf-8-sig"))
            )
        )

    work(depot, 3, {0: 0, 1: 1})
    copy = {row["id"]: row for row in fetched()}
    editions = [set(copy)]
    for shows in "pseudonyms", "names", "pseudonyms":
        show(depot, shows)
        copy |= {row["id"]: row for row in fetched(max(row["updated_at"] for row in copy.values()))}
        copy = {key: row for key, row in copy.items() if row["deleted"] == "0"}
        assert set(copy) == {row["id"] for row in fetched()}
        editions.append(set(copy))
    assert editions[0] == editions[2] and len(set.union(*editions)) == 6


@pytest.mark.parametrize("shows", ["pseudonyms", "teams"])
def test_no_route_shows_an_admin_a_name_beside_figures(depot, shows):
    ids = furnish(depot)
    depot.traces(depot.walk("T1", "2026-03-02 08:01", minutes=14))
    depot.analyse()
    show(depot, shows)
    worker, client, named = depot.site.workers.get(pk=ids["workers"]), logged_in("north-admin"), set()
    public = ids | {word: depot.site.public_id(kind, ids[word]) for word, kind in KINDS.items()}
    figures = r'on foot|Teaches \d|Overtime|Walked|"(distance_m|walking_s|by_tag_s|moving_s)":\d'
    workers_page = r'href="[^"]*/workers/\d+/[?"]'
    links = "|".join([figures, workers_page, *([worker.pseudonym, str(public["workers"])] if worker.pseudonym else [])])
    for address in sorted({*addresses(ids), *addresses(public)}):
        # The download of a worker's own data is theirs, and is logged.
        if not re.search(r"/(export|worker-data|schema|docs)/", address):
            body = client.get(address).getvalue().decode(errors="replace")
            if re.search("Ann of|ID-A", body):
                named.add(address)
                assert not re.search(links, body), address
    assert f"/sites/north/workers/{worker.pk}/phone/" in named
    assert "on foot" in logged_in("north-worker").get(f"/sites/north/workers/{worker.pk}/phone/").text
