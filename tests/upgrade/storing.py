"""Makes released.tar.xz: what a released Footwork stores of three small simulated sites, and what its API answers.

It runs on that release's code, and needs an empty PostgreSQL database and `pg_dump`:

    git worktree add /tmp/released 294714e
    PYTHONPATH=/tmp/released python tests/upgrade/storing.py postgres://postgres@127.0.0.1/empty
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

import psycopg
from asking import answers
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client
from warehouse.config.startup import prepare_database, start_django

FOLDER = tempfile.TemporaryDirectory()
HOME = Path(FOLDER.name)
os.environ |= {"FOOTWORK_HOME": str(HOME), "DATABASE_URL": "", "SECRET_KEY": "for this test alone " * 2}
start_django()
prepare_database()

from warehouse.sites.members import add_installation_admin, add_member  # noqa: E402

from tests.depot import Depot, as_csv, measured_walks, plan  # noqa: E402
from tests.phones import SMALL, steady  # noqa: E402
from tests.walks import along  # noqa: E402
from warehouse.accounts.models import Token, User  # noqa: E402
from warehouse.periods import Period  # noqa: E402
from warehouse.runs.execution import see_through  # noqa: E402
from warehouse.runs.models import Run  # noqa: E402
from warehouse.uploads.remembering import remember  # noqa: E402
from warehouse.workforce.uncounted import dismiss  # noqa: E402

EXPIRED, DAYS = "2026-02-02", ("2026-03-02", "2026-03-03")
DATES = "from=2026-02-01&to=2026-03-03"
STAFF = """worker,name,team,role,employer,badge
A,Ann Ash,Picking,Picker,Own,1001
B,Bob Beech,Picking,Picker,Agency,1002
C,Cy Cedar,Picking,Picker,Own,1003
D,Di Dogwood,Loading,Loader,Own,1004
"""
ZONES = """zone,x1,y1,x2,y2,kind
Dock,0,0,12,30,area
Racks,12,0,40,30,area
Washroom,8,18,12,22,private
Chargers,45,0,50,5,charger
"""
AISLES = "x1,y1,x2,y2\n5,5,35,5\n5,20,35,20\n5,5,5,20\n20,5,20,20\n35,5,35,20"
LOCATIONS = "location,x,y\nL1,20,5\nL2,35,12\nL3,20,20\nL4,5,12"
ROUND = [(5, 5), (35, 5), (35, 20), (5, 20), (5, 5)]  # 90 m, in 75 s
PASSED_AT = {"L1": "00:13", "L2": "00:31", "L3": "00:50", "L4": "01:09"}
LISTS = """workload shifts timelines overload shift-feed workers teams roles aliases assignments shift-patterns
corrections uncounted tags traces floors anchors zones aisles locations unmatched jobs job-shares allocation costly-bins
plans zone-times flows heatmap spaghetti uploads sources runs labelled-paths models recordings personal-models log"""
DETAILS = {
    "shifts": ["shifts/{}/", "shifts/{}/timeline/"],
    "workers": ["workers/{}/history/", "worker-data/{}/"],
    "jobs": ["jobs/{}/", "jobs/{}/routes/"],
    "plans": ["plans/{}/", "plans/{}/jobs/"],
    "tags": ["tags/{}/fixes/?start=2026-03-02T08:00:00&end=2026-03-02T08:00:10"],
    "floors": ["floors/{}/plan/"],
    "labelled-paths": ["labelled-paths/{}/"],
    "recordings": ["recordings/{}/"],
    "models": ["models/{}/", "models/{}/file/"],
    "personal-models": ["personal-models/{}/", "personal-models/{}/file/"],
}


class Site(Depot):
    """A site that is fed through its API."""

    def __init__(self, token, code, timezone, **settings):
        super().__init__(code, timezone, **settings)
        self.client = Client(SERVER_NAME="127.0.0.1", headers={"Authorization": f"Bearer {token}"})
        self.files = {}

    def call(self, method, address, body=None):
        address = f"/api/v1/sites/{self.site.code}/{address}"
        response = self.client.generic(method, address, json.dumps(body or {}), "application/json")
        assert response.status_code < 300, (address, response.content)
        self.site.refresh_from_db()
        return response.content and response.json()

    def send(self, kind, data, **options):
        self.files[kind] = data
        file = ContentFile(data if isinstance(data, bytes) else data.encode(), f"{kind}.csv")
        response = self.client.post(f"/api/v1/sites/{self.site.code}/uploads/", {"kind": kind, "file": file} | options)
        assert response.status_code == 202, response.content
        upload = self.site.uploads.get(pk=response.json()["id"])
        see_through(upload.run, lambda share: None)
        assert self.site.uploads.get(pk=upload.pk).state == "imported", Run.objects.get(pk=upload.run_id).errors
        return upload.pk

    def train(self, models, **body):
        run = Run.objects.get(pk=self.call("POST", f"{models}/train/", body)["id"])
        assert see_through(run, lambda share: None).errors == []

    def id_of(self, worker, day=None):
        if day:
            return self.site.shifts.get(worker__code=worker, date=day).pk
        return self.site.workers.get(code=worker).pk

    def rounds(self, day, workers, hour="08"):
        walks = {
            who: along(ROUND * (2 + number % 2), seed=number + int(day[-2:])) for number, who in enumerate(workers)
        }
        return as_csv(*(self.fixes(f"T{who}", f"{day} {hour}:00", walk) for who, walk in walks.items()))

    def work(self, days):
        self.send("anchors", "anchor,x,y\nA1,0,0\nA2,50,0\nA3,50,30\nA4,0,30", plan=plan(), plan_width_m=60)
        for kind, text in ("workers", STAFF), ("zones", ZONES), ("aisles", AISLES), ("locations", LOCATIONS):
            self.send(kind, text)
        rows = [f"{who},{day} 08:00,{day} 08:0{3 + (who == 'B')},T{who}" for day in days for who in "CAB"]
        self.send("roster", "\n".join(["worker,start,end,tag", *rows]))
        for day in days:
            self.send("traces", self.rounds(day, "ABC"))
        lines = [
            f"{who}-{day},Pick,{who},{location},{day} 08:{at}"
            for day in days
            for who in "AB"
            for location, at in PASSED_AT.items()
        ]
        waiting = [f"Open-{job},Pick,,L{job + step}," for job in (1, 2, 3) for step in (0, 1)]
        self.send("jobs", "\n".join(["job,type,worker,location,time", *lines, *waiting]))
        assert self.analyse().errors == []


def north(token):
    """Shows names, and has a record of every kind."""
    site = Site(token, "north", "Europe/Berlin", max_shift_km=0.2)
    site.work([EXPIRED, *DAYS])
    site.call("PATCH", "", {"keep_fixes_days": (datetime.now(UTC).date() - date(2026, 2, 15)).days})
    site.analyse()
    site.call("PATCH", "", {"keep_fixes_days": None})  # so that no more expires, however late the test runs
    assert site.site.shifts.filter(frozen=True).count() == 3

    pattern = {"name": "Late", "starts_at": "14:00", "ends_at": "14:04", "weekdays": "12345", "breaks": "14:01-14:02"}
    site.call("POST", "shift-patterns/", pattern)
    site.call("POST", "assignments/", {"worker": "D", "tag": "TD", "start": f"{DAYS[0]}T00:00", "own": True})
    for day in DAYS:
        site.send("traces", site.rounds(day, "D", "14"))
    site.send("traces", site.rounds(DAYS[1], "X", "11") + "TX,never,1,1\n")
    site.call("POST", f"uploads/{site.send('traces', site.rounds(DAYS[0], 'Y', '11'))}/undo/")
    site.call("POST", "workers/", {"code": "E", "name": "Eve Elm"})
    for walk in (steady(walker=SMALL, seed=seed) for seed in (0, 1)):
        site.send("recordings", walk.plain(), worker="E", length_m=walk.length_m)
    site.train("personal-models", worker="E")
    site.send(
        "recordings", steady(60, walker=SMALL, seed=2).plain(), worker="E", purpose="shift", start=f"{DAYS[0]}T09:00"
    )
    site.send("recordings", steady(15).with_speeds(), worker="A")
    site.send("labelled-paths", measured_walks(3, scale=1.1))
    site.train("models")
    site.call("PUT", "models/active/", {"model": site.site.artifacts.get(worker=None).version})
    site.call("POST", "models/reanalyse/", {"from": DAYS[1]})
    odd = site.send("traces", f"tag_id,time,x,y\nTW,{DAYS[0]} 13:00:00,1250,400", unit="cm")
    remember(site.site.uploads.get(pk=odd), ["tag_id", "time", "x", "y"])
    site.send("anchors", "anchor,x,y,since\nA1,1,0,2026-03-03\nA2,50,0,2026-03-03\nA3,50,30,2026-03-03")
    site.analyse()

    site.call("POST", "corrections/", {"shift": site.id_of("A", DAYS[0]), "end": f"{DAYS[0]}T08:02"})
    site.call("POST", "corrections/", {"shift": site.id_of("C", DAYS[1]), "cancelled": True})
    site.call("PATCH", f"workers/{site.id_of('B')}/", {"team": "Loading", "since": DAYS[1]})
    site.call("POST", f"workers/{site.id_of('C')}/archive/", {"last_day": DAYS[1]})
    site.call("POST", "aliases/", {"worker": "A", "kind": "badge", "value": "1003", "since": "2026-03-05T00:00"})
    noon = datetime.fromisoformat(f"{DAYS[1]}T12:00+01:00")
    dismiss(site.site.tags.get(code="TX"), None, Period(noon.replace(hour=11), noon))
    site.call("POST", "sources/", {"name": "hall"})
    live = [{"tag": "TZ", "time": f"{DAYS[1]}T12:00:0{second}Z", "x": second, "y": 4} for second in range(10)]
    site.call("POST", "fixes/?source=hall", live)
    site.analyse()
    approved = site.call("POST", "plans/", {"date": "2026-03-04", "hours": {"A": 8, "B": 4}})
    site.call("POST", f"plans/{approved['id']}/approve/")
    return site


def south(token):
    site = Site(token, "south", "America/Chicago", units="miles")
    site.work(DAYS)
    site.call("POST", "corrections/", {"shift": site.id_of("B", DAYS[0]), "end": f"{DAYS[0]}T08:02"})
    site.call("PATCH", "", {"shows": "pseudonyms"})
    return site


def east(token):
    """Has only traces, so its tags stand in for workers."""
    site = Site(token, "east", "Asia/Kolkata")
    site.send("traces", site.rounds(DAYS[0], "PQ"))
    return site


def members(north, south):
    """Returns their tokens and their passwords."""
    passwords = {
        "Maria": add_member(north, "Maria", "admin"),
        "maria": add_member(north, "maria", "manager"),
        "leader": add_member(north, "leader", "manager", teams=north.teams.filter(name="Loading")),
        "observer": add_member(north, "observer", "observer"),
        "ann": add_member(north, "ann", "worker", north.workers.get(code="A")),
        "kiosk": add_member(north, "kiosk", "kiosk"),
        "removed": add_member(north, "removed", "admin"),
        "sam": add_member(south, "sam", "manager"),
    }
    add_member(south, "maria", "manager")
    north.memberships.filter(user__username="removed").delete()
    users = {user.username: user for user in User.objects.filter(username__in=passwords)}
    tokens = {name: Token.issue(user, "BI") for name, user in users.items()}
    tokens["maria-north"] = Token.issue(users["maria"], "Read only", "read", north)
    for name in "leader", "ann":
        User.objects.filter(username=name).update(email=f"{name}@example.com")
    for name, address in ("Maria", "board@example.org"), ("leader", "earlier@example.com"):
        north.subscriptions.create(user=users[name], address=address, every="week")
    return tokens, passwords


def questions(tokens):
    asked = [f"{who} {address}" for who in tokens for address in ("", f"north/workload/?{DATES}&group_by=team")]
    asked += [f"{who} north/shifts/" for who in tokens]
    asked += [f"{who} south/{name}/?{DATES}" for who in ("sam", "maria-north") for name in ("workload", "shift-feed")]
    asked += [f"admin north/workload/?group_by={by}" for by in ("worker", "role", "employer", "day", "week")]
    asked += ["admin north/workload/?format=csv", "admin north/models/active/"]
    asked += ["admin north/personal-models/active/?worker=E"]
    asked += [f"admin north/anchors/?at={day}T12:00:00" for day in DAYS]
    asked += ["admin north/replay/?start=2026-03-02T08:00:00&end=2026-03-02T08:00:20"]
    asked += [f"admin {code}/{name}/?{DATES}" for code in ("north", "south", "east") for name in LISTS.split()]
    for name, addresses in DETAILS.items():
        (listed,) = answers(tokens, [f"admin north/{name}/"]).values()
        asked += [f"admin north/{each.format(row['id'])}" for row in listed["content"]["results"] for each in addresses]
    return sorted(asked, key=lambda question: "/log/" not in question)  # before the others add to it


def footwork(*arguments, **env):
    code = "from warehouse.config.commands import main; main()"
    subprocess.run([sys.executable, "-P", "-c", code, *arguments], env=os.environ | env, check=True)


def dump_postgres(url):
    """The files' table is binary, so that the archive's compression finds its other copies of the models."""
    footwork("restore", HOME / "backup.sqlite3", DATABASE_URL=url)
    options = ["--no-owner", "--no-privileges", "--exclude-table-data=files_chunk"]
    subprocess.run(["pg_dump", *options, "--file", HOME / "postgres.sql", url], check=True)
    with psycopg.connect(url) as database, database.cursor().copy("COPY files_chunk TO STDOUT BINARY") as copy:
        (HOME / "files_chunk.bin").write_bytes(b"".join(copy))


def main(postgres_url):
    passwords = {"admin": add_installation_admin("admin")}
    token = Token.issue(User.objects.get(), "All")
    sites = [make(token) for make in (north, south, east)]
    for site in sites:
        assert site.analyse().errors == []
    tokens, more = members(sites[0].site, sites[1].site)
    tokens["admin"] = token
    asked = questions(tokens)
    footwork("backup", HOME / "backup.sqlite3")
    dump_postgres(postgres_url)
    connection.close()  # which empties the write-ahead log into the file
    (HOME / "stored.sqlite3").write_bytes((HOME / "footwork.sqlite3").read_bytes())
    files = {kind: sites[0].files[kind] for kind in ("workers", "roster", "zones", "aisles", "locations", "jobs")}
    about = {"tokens": tokens, "passwords": passwords | more, "files": files, "answers": answers(tokens, asked)}
    (HOME / "about.json").write_text(json.dumps(about | {"secret_key": os.environ["SECRET_KEY"]}, indent=1))
    with tarfile.open(Path(__file__).with_name("released.tar.xz"), "w:xz", preset=9) as archive:
        for name in "about.json", "stored.sqlite3", "backup.sqlite3", "postgres.sql", "files_chunk.bin":
            archive.add(HOME / name, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
