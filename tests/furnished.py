"""A site with one record of each kind, and every address that leads to them."""

import re
from dataclasses import replace

from django.contrib.admindocs.views import simplify_regex
from django.core.files.base import ContentFile
from django.urls import URLResolver, get_resolver

from analytics.allocation.models import Plan
from analytics.staffing.planning import propose
from analytics.trained.models import Artifact
from mlcore.model_file import read_model, shipped_model
from tests.depot import Depot, ignore, plan
from tests.phones import steady
from warehouse.accounts.models import Token, User
from warehouse.layouts.locations import place_location
from warehouse.members.roles import add_member
from warehouse.sites.access import Viewer
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving import import_to_completion
from warehouse.uploads.receiving_recordings import receive_recording
from warehouse.workforce.corrections import correct
from warehouse.workforce.models import Assignment, Worker

WALK = steady(15).with_speeds()
ANN = re.compile(b"Ann of|walk.csv|ID-A|Badge-A")  # what would tell who the furnished worker is


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + simplify_regex(str(each.pattern))[1:]
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def furnish(depot):
    """One record of each kind, by the word that precedes its id in an address."""
    site = depot.site
    add_member(site, f"{site.code}-admin", "admin")
    add_member(site, f"{site.code}-manager", "manager")
    depot.add("anchors", "anchor,x,y\nA1,0,0", plan=plan(), plan_width_m=50)
    depot.roster(f"ID-A,2026-03-02 08:00,2026-03-02 08:01,T1,Ann of {site.code},Team of {site.code}")
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=1))
    pattern = site.patterns.create(name="Early", starts_at="06:00", ends_at="14:00")
    depot.analyse()
    records = {name: getattr(site, name).get() for name in ("workers", "teams", "tags", "floors", "shifts")}
    records["people"] = records["worker-data"] = records["workers"]
    records |= {"patterns": pattern, "shift-patterns": pattern, "assignments": Assignment.objects.get(site=site)}
    depot.add("labelled-paths", "time,x,y,length\n0,1,1,2\n1,2,1,\n2,3,1,")
    records["labelled-paths"] = site.labelled_paths.get()
    records["models"] = Artifact.keep(site, shipped_model().read_bytes(), "uploaded")
    worker = records["workers"]
    add_member(site, f"{site.code}-worker", "worker", worker)
    add_member(site, f"{site.code}-colleague", "worker", site.workers.create(code="C"))
    own = import_to_completion(receive_recording(worker, ContentFile(WALK, "walk.csv"), {}), ignore)
    records |= {"recordings": own.recording, "uploads": own, "runs": own.run}
    about = {"base": "", "minutes": 2, "held_out_error": 0.02, "base_error": 0.1}
    personal = replace(read_model(shipped_model("pdr-gait").read_bytes()), provenance=about)
    records["personal-models"] = Artifact.keep(site, personal.to_bytes(), "trained", worker)
    depot.add("workers", f"worker,role,badge\nID-A,Role of {site.code},Badge-A")
    depot.add("zones", "zone,x1,y1,x2,y2\nDock,0,0,1,1")
    records |= {name: getattr(site, name).get() for name in ("roles", "aliases", "zones")}
    depot.add("aisles", "x1,y1,x2,y2\n0,1,70,1")
    depot.add("locations", f"location,x,y\nBin of {site.code},30,2")
    depot.add(
        "jobs", f"job,worker,location,time\nJob of {site.code},ID-A,Bin of {site.code},2026-03-02 08:00:30\nOpen,,,"
    )
    place_location(site, "Typed", "", 31, 2)
    records["layout-changes"] = site.layout_changes.get(upload=None)
    records |= {"aisles": site.aisles.get(), "jobs": site.jobs.exclude(end=None).get()}
    records["plans"] = propose(Viewer(site), Plan(date=records["shifts"].date), {worker: 8})
    records["changes"] = site.changes.create(name=f"Change of {site.code}", date="2026-03-02", team=records["teams"])
    drawn = {"floor": records["floors"], "name": f"Scenario of {site.code}", "corners": [[5, 1], [5, 9]]}
    records["scenarios"] = site.scenarios.create(**drawn)
    records["drop-offs"] = site.drop_offs.create(floor=records["floors"], x_m=0, y_m=1)
    rejecting = depot.add("traces", "tag,time,x,y\nT1,2026-03-02 08:00,1,1\nT1,never,1,1", unit="m", remember=True)
    Upload.objects.filter(pk=own.pk).update(rejects=rejecting.rejects.name)
    records |= {"sources": site.sources.create(name="hall"), "readings": site.saved_mappings.get()}
    records["expected"] = site.expected.create(kind="traces")
    unlinked = {"kind": "unlinked", "state": "noted", "sure": False, "subject": "ID-A"}
    records["findings"] = site.findings.create(summary=f"No tag is named for ID-A of {site.code}.", **unlinked)
    records["postings"] = worker.postings.last()
    records["corrections"] = correct(worker, records["shifts"], records["shifts"].period, [])
    add_member(site, f"{site.code}-kiosk", "kiosk")
    depot.analyse()
    records["members"] = site.memberships.get(role="manager")
    records["log"] = site.log.create(who=f"Someone of {site.code}", act="viewed", what="overview")
    add_member(site, f"{site.code}-observer", "observer")
    add_member(site, f"{site.code}-neighbour", "manager", teams=[site.teams.create(name="Other")])
    add_member(site, f"{site.code}-leader", "manager", teams=[records["teams"]])
    user = User.objects.get(username=f"{site.code}-admin")
    Token.issue(user, "Test")
    return {word: record.pk for word, record in (records | {"tokens": user.tokens.get()}).items()}


def furnish_two(north):
    """The ids of this site's records, and of those of a second site."""
    ids = furnish(north), furnish(Depot("south", "UTC"))
    Worker.objects.filter(pk=ids[1]["workers"]).update(code="ID-S")
    return ids


def address_of(route, ids):
    address = re.sub(r"<(slug:)?code>", "north", "/" + route).replace("<var>", "nothing/")
    address = address.replace("<slug:secret>", "unknown")
    return re.sub(r"([\w-]+)/<(int:)?pk>", lambda match: f"{match[1]}/{ids[match[1]]}", address)


def addresses(ids):
    return [address_of(route, ids) for route in routes()]
