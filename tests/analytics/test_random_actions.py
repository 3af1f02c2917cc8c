"""Random sequences of all that can be done to a site. Whatever happens to a measured shift must have been said."""

import re
from datetime import timedelta

import polars as pl
import pytest
from django.db import transaction
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from analytics.workload.models import ShiftResult
from tests.depot import Depot, as_csv
from warehouse.members.roles import add_member
from warehouse.workforce.models import Correction, Shift

API = "/api/v1/sites/north/"
DAYS_AGO, HOURS = (20, 10, 3), (8, 15)
WALK_M = 120
days, hours = st.sampled_from(DAYS_AGO), st.sampled_from(HOURS)
tags, people, teams = st.sampled_from(["t1", "t2"]), st.sampled_from(["ann", "bob", "cy"]), st.sampled_from("AB")
picks = st.integers(0, 11)  # of whatever records there are by then
walks = st.lists(st.tuples(tags, days, hours), min_size=1, max_size=4, unique=True)
roster_rows = st.lists(
    st.tuples(people, days, hours, tags | st.just(""), teams | st.just("")),
    min_size=1,
    max_size=3,
    unique_by=(lambda row: row[:3], lambda row: row[1:4]),
)
worker_rows = st.lists(st.tuples(people, tags | st.just(""), teams), min_size=1, max_size=2, unique_by=lambda r: r[0])
files = st.one_of(
    st.tuples(st.just("traces"), walks),
    st.tuples(st.just("roster"), roster_rows),
    st.tuples(st.just("workers"), worker_rows),
    st.tuples(st.just("assignments"), st.lists(st.tuples(people, tags, days), min_size=1, max_size=1)),
)
NOTHING_SAID = {"removed": 0, "changed": 0, "warnings": []}
SAID_OF_A_SHIFT = ("shift__start", "shift__end", "shift__worker", "distance_mm", "on_duty_s", "model")


def chosen(rows, pick):
    rows = list(rows)
    return rows[pick % len(rows)] if rows else None


class Actions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.depot, self.admin = Depot("north", "Europe/Berlin"), Client()
        self.site = self.depot.site
        add_member(self.site, "ada", "admin")
        self.admin.force_login(self.site.memberships.get().user)
        self.latest = {}  # the text of the latest file of each kind, while nothing has taken it back
        self.walked = set()

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    def day(self, ago):
        return self.site.local_date(timezone.now()) - timedelta(days=ago)

    def text_of(self, kind, rows):
        if kind == "traces":
            self.walked |= set(rows)
            # Each tag has its own lane.
            return as_csv(
                *(
                    self.depot.walk(tag, f"{self.day(ago)} {hour:02}:01").with_columns(pl.col("y") + 5 * int(tag[1]))
                    for tag, ago, hour in rows
                )
            )
        if kind == "roster":
            header = "worker,start,end,tag,team"
            rows = [
                (who, f"{self.day(ago)} {hour:02}:00", f"{self.day(ago)} {hour:02}:10", tag, team)
                for who, ago, hour, tag, team in rows
            ]
        elif kind == "assignments":
            header, rows = "worker,tag,start", [(who, tag, f"{self.day(ago)} 00:00") for who, tag, ago in rows]
        else:
            header = "worker,tag,team"
        return "\n".join([header, *map(",".join, rows)])

    def measured(self):
        """By shift id, after an analysis."""
        self.site.refresh_from_db()
        assert self.depot.analyse().errors == []
        results = ShiftResult.objects.filter(has_data=True)
        return {
            row["pk"]: row for row in results.values("pk", *SAID_OF_A_SHIFT, "shift__team", "shift__worker__origin")
        }

    def report(self):
        self.site.refresh_from_db()
        # A stand-in that is made again draws a new pseudonym.
        hidden = {"worker", "worker_name"} if self.site.has_pseudonyms else set()
        rows = [{key: row[key] for key in row.keys() - hidden} for row in self.depot.figures()]
        return sorted(rows, key=lambda row: str(sorted(row.items())))

    def check(self, said):
        """Compares the measured shifts with those after the step before."""
        before, self.before = self.before, self.measured()
        after, unsaid = self.before, []
        taken_over = [row for pk, row in after.items() if pk not in before or row != before[pk]]
        for pk, row in before.items():
            if pk in after:
                same = all(row[name] == after[pk][name] for name in SAID_OF_A_SHIFT)
                if not same or row["shift__team"] not in (None, after[pk]["shift__team"]):
                    unsaid.append(row)
            elif row["shift__worker__origin"] != "stand_in" or not any(
                each["shift__start"] < row["shift__end"] and row["shift__start"] < each["shift__end"]
                for each in taken_over
            ):
                unsaid.append(row)
        expiring = re.findall(r"deletes for good (\d+) measured shift", " ".join(said["warnings"]))
        assert len(unsaid) <= said["removed"] + said["changed"] + sum(map(int, expiring)), (unsaid, said)
        assert sum(row["distance_mm"] for row in after.values()) <= 1050 * WALK_M * len(self.walked)

    def send(self, method, address, **data):
        """First as a dry run, which must change nothing and say the same."""
        act, stored = getattr(self.admin, method), list(Shift.objects.values())
        tried = act(f"{API}{address}?dry_run=true", data, "application/json")
        assert list(Shift.objects.values()) == stored
        answer = act(f"{API}{address}", data, "application/json")
        assert tried.status_code < 500 and (answer.status_code < 400) == (tried.status_code < 400)
        if answer.status_code >= 400:
            self.check(NOTHING_SAID)
            return None
        said = tried.json()
        assert [answer[f"Measured-Shifts-{name}"] for name in ("Removed", "Changed")] == [
            str(said["removed"]),
            str(said["changed"]),
        ]
        self.check(said)
        return answer

    def worker(self, pick):
        return chosen(self.site.workers.exclude(origin="stand_in").order_by("code"), pick)

    def put(self, kind, text):
        upload = self.depot.upload(kind, text)
        assert not any("Unexpected" in error for error in upload.run.errors)
        self.check(upload.consequences or NOTHING_SAID)
        return upload if upload.state == "imported" else None

    @initialize(walks=walks, file=files)
    def begin(self, walks, file):
        self.before = {}
        self.upload(("traces", walks))
        self.upload(file)

    @rule(file=files)
    def upload(self, file):
        kind, text = file[0], self.text_of(*file)
        if self.put(kind, text):
            # Rosters, assignments and lists of workers overrule each other, so only the latest of them is a repeat.
            self.latest[kind == "traces"] = kind, text

    @precondition(lambda self: self.latest)
    @rule(pick=picks)
    def repeat(self, pick):
        before = self.report()
        upload = self.put(*chosen(self.latest.values(), pick))
        assert self.report() == before
        assert not upload or upload.consequences["removed"] == upload.consequences["changed"] == 0

    @rule(file=files)
    def upload_and_undo(self, file):
        before = self.report()
        if upload := self.put(file[0], self.text_of(*file)):
            assert self.send("post", f"uploads/{upload.pk}/undo/")
            upload.refresh_from_db()
            assert upload.undo_notes or upload.consequences["frozen"] or self.report() == before

    @rule(pick=picks)
    def undo(self, pick):
        if upload := chosen(self.site.uploads.in_force(), pick):
            assert self.send("post", f"uploads/{upload.pk}/undo/")
            self.latest.clear()

    @rule(pick=picks, team=teams, ago=days | st.none())
    def move(self, pick, team, ago):
        self.site.teams.get_or_create(name=team)
        if worker := self.worker(pick):
            self.send("patch", f"workers/{worker.pk}/", team=team, **({"since": self.day(ago)} if ago else {}))

    @rule(pick=picks)
    def merge(self, pick):
        if worker := self.worker(pick):
            self.send("post", f"workers/{worker.pk}/merge/", duplicate=self.worker(pick + 1).code)

    @rule(pick=picks, ago=days | st.none())
    def archive(self, pick, ago):
        if worker := self.worker(pick):
            self.send("post", f"workers/{worker.pk}/archive/", last_day=ago and self.day(ago))

    @rule(pick=picks, cancelled=st.booleans(), withdrawn=st.booleans())
    def correct(self, pick, cancelled, withdrawn):
        if shift := chosen(self.site.shifts.all(), pick):
            before, earlier = self.report(), Correction.objects.exists()
            change = {"cancelled": True} if cancelled else {"end": shift.start + timedelta(minutes=2)}
            made = self.send("post", "corrections/", shift=self.site.public_id("shift", shift.pk), **change)
            if made and withdrawn and self.send("delete", f"corrections/{made.json()['id']}/"):
                assert earlier or self.report() == before

    @rule(pick=picks)
    def withdraw(self, pick):
        if correction := chosen(Correction.objects.order_by("pk"), pick):
            self.send("delete", f"corrections/{self.site.public_id('correction', correction.pk)}/")

    @rule(name=st.sampled_from(["fixes", "fixes", "timelines", "totals"]), period=st.sampled_from([7, 14, None]))
    def keep(self, name, period):
        self.send("patch", "", **{f"keep_{name}_days": period})
        if name == "totals":
            self.latest.clear()  # once the totals have gone, nothing tells that a file was there before

    @rule(pick=picks)
    def erase(self, pick):
        if worker := self.worker(pick):
            others = {pk: row for pk, row in self.before.items() if row["shift__worker"] != worker.pk}
            assert self.send("delete", f"worker-data/{self.site.public_id('worker', worker.pk)}/")
            assert {pk: self.before.get(pk) for pk in others} == others
            self.latest.clear()  # a file brings them back

    @rule(pauses=st.sampled_from(["", "08:02-08:04"]), past=st.booleans())
    def change_pattern(self, pauses, past):
        hours = {"name": "Early", "starts_at": "08:00", "ends_at": "08:10", "breaks": pauses, "correct_past": past}
        if pattern := self.admin.get(f"{API}shift-patterns/").json()["results"]:
            self.send("patch", f"shift-patterns/{pattern[0]['id']}/", **hours)
        else:
            self.send("post", "shift-patterns/", **hours)

    @rule(width_m=st.sampled_from([40, 80]))
    def redraw_zone(self, width_m):
        was_drawn, before = self.site.zones.exists(), self.admin.get(f"{API}zone-times/").json()
        self.put("zones", f"zone,x1,y1,x2,y2\nDock,-5,-5,{width_m},30")
        if was_drawn and self.before and any(row["zone"] == "Dock" for row in before["results"]):
            assert self.admin.get(f"{API}zone-times/").json() == before

    @rule(shows=st.sampled_from(["names", "pseudonyms"]))
    def show(self, shows):
        assert self.send("patch", "", shows=shows)

    @rule(model=st.sampled_from(["fixed", "adaptive"]))
    def activate(self, model):
        assert self.send("put", "models/active/", model=model)


def run(first_seed, sequences, steps):
    chosen_settings = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(first_seed)(Actions), settings=chosen_settings)


def test_every_action_does_what_it_says(db):
    run(0, sequences=6, steps=12)


@pytest.mark.slow
def test_every_action_does_what_it_says_in_long_sequences(db):
    run(1, sequences=25, steps=30)
