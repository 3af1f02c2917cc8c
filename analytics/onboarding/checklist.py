"""The pieces of a site's set-up, each with its state and its next step."""

from dataclasses import dataclass
from datetime import date, datetime, time
from enum import StrEnum
from functools import cached_property

from django.db.models import Exists, OuterRef, Sum
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.formats import date_format

from analytics.alignment.models import Finding, SiteAlignment
from analytics.alignment.upkeep import is_aligning
from analytics.allocation.models import ShiftWork
from analytics.trained.models import Choice
from warehouse.floors.models import Anchor, FloorPlan, in_current_layout
from warehouse.jobs.locations import location_map
from warehouse.periods import HOUR_MS, from_ms, to_ms
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import figures_are_coming
from warehouse.sites.models import Site
from warehouse.sites.retention import first_kept
from warehouse.traces.models import ScaleCorrection, TagHour
from warehouse.uploads.models import Upload
from warehouse.workforce.models import IN_FORCE, Assignment, Worker
from warehouse.workforce.stand_ins import STANDING_IN, has_roster, with_fixes

Kind = Upload.Kind
MAP_FINDINGS = {
    Finding.Kind.FRAME: "how the traces lie on your map",
    Finding.Kind.LOCATIONS: "the bins",
    Finding.Kind.DROP_OFFS: "the drop-offs",
    Finding.Kind.AISLES: "the aisles",
}


class State(StrEnum):
    DONE = "done"
    COMING = "coming"  # background work will bring it
    FOUND = "found"  # it waits for an admin's word
    MISSING = "missing"


@dataclass(frozen=True)
class Link:
    label: str
    address: str


@dataclass(frozen=True)
class Step:
    """`text` says what the site has, or else what the piece would unlock. The first link is the next step."""

    title: str
    state: State
    text: str
    links: tuple[Link, ...] = ()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


class Checklist:
    def __init__(self, site: Site) -> None:
        self.site = site
        # Read before the steps, so that work which ends meanwhile is followed by one more look.
        self.runs = list(site.runs.filter(state__in=ACTIVE).exclude(kind=Run.Kind.HELPING).order_by("id"))
        self.is_aligning, self.figures_are_coming = is_aligning(site), figures_are_coming(site)
        self._importing = set(site.uploads.filter(run__state__in=ACTIVE).values_list("kind", flat=True))

    @cached_property
    def to_routes(self) -> list[Step]:
        """The way from two files to routes, in order."""
        traces, jobs = self._traces(), self._jobs()
        has_both = State.MISSING not in (traces.state, jobs.state)
        return [traces, jobs, self._wearers(has_both), self._map(has_both), self._routes()]

    @property
    def extras(self) -> list[Step]:
        return [
            self._plan(),
            self._names(),
            self._hours(),
            self._zones(),
            self._anchors(),
            self._scale(),
            self._members(),
        ]

    @property
    def next_step(self) -> Step:
        """The first that is not done, or else the last."""
        return next((step for step in self.to_routes if step.state != State.DONE), self.to_routes[-1])

    @property
    def done_count(self) -> int:
        return sum(step.state == State.DONE for step in self.to_routes)

    @cached_property
    def nothing_found(self) -> str:
        """Why the traces and the jobs gave no findings, if they have been compared."""
        alignment = SiteAlignment.of(self.site)
        return alignment.reason if alignment.digest and not self.is_aligning else ""

    @property
    def has_only_expired_traces(self) -> bool:
        """Whether it was given traces, and its retention period has left none to work anything out from."""
        first_day = first_kept(self.site).fixes
        if first_day == date.min or Kind.TRACES in self._importing:
            return False
        kept_from_ms = to_ms(datetime.combine(first_day, time.min, self.site.zone))
        kept = TagHour.objects.filter(site=self.site, hour__gte=kept_from_ms // HOUR_MS)
        return self.site.uploads.in_force().filter(kind=Kind.TRACES, live=False).exists() and not kept.exists()

    def _link(self, label: str, route: str, **query: str) -> Link:
        return Link(label, reverse(route, args=[self.site.code], query=query))

    def _from_file(self, title: str, kind: str, has: str, unlocks: str, *links: Link) -> Step:
        """A piece that a file brings. The first link leads to what the site has of it."""
        if kind in self._importing:
            return Step(title, State.COMING, "It is being imported.")
        if has:
            return Step(title, State.DONE, has, links[:1])
        return Step(title, State.MISSING, unlocks, (*links[1:], self._link("Template", "template", kind=kind)))

    def _traces(self) -> Step:
        has, hours = "", TagHour.objects.filter(site=self.site).order_by("hour")
        if first := hours.values_list("first_ms", flat=True).first():
            ends = first, hours.values_list("last_ms", flat=True).last() or first
            days = dict.fromkeys(date_format(self.site.local_date(from_ms(ms)), "j M Y") for ms in ends)
            has = f"{_counted(with_fixes(self.site.tags.all()).count(), 'tag')}, {' to '.join(days)}."
        unlocks = "How far each tag walked, timelines and a heat map. Export them from your positioning system."
        links = self._link("See the distances", "overview"), Link("Add a file", "#drop")
        return self._from_file(
            "Tag positions", Kind.TRACES, has, unlocks, *links, self._link("Connect a feed", "sources")
        )

    def _jobs(self) -> Step:
        count = self.site.jobs.exclude(end=None).count()
        clock = self.site.findings.filter(kind=Finding.Kind.CLOCK, state=Finding.State.APPLIED).last()
        has = f"{_counted(count, 'confirmed job')}. {clock or ''}".strip() if count else ""
        unlocks = (
            "Walking per job and per line. With picks of the same days, Footwork works out the next two steps itself."
        )
        links = self._link("See the jobs", "allocation"), Link("Add a file", "#drop")
        return self._from_file("Jobs from your WMS", Kind.JOBS, has, unlocks, *links)

    def _learnt(self, title: str, found: str, has: str, unlocks: str, has_both: bool, *links: Link) -> Step:
        """A piece that findings can bring. The first link leads to what the site has of it."""
        if found and not self.is_aligning:
            return Step(title, State.FOUND, f"Found: {found}.", (self._link("Check and accept", "findings"),))
        if has:
            return Step(title, State.DONE, has, links[:1])
        if has_both and self.is_aligning:
            return Step(title, State.COMING, "It is being worked out from the traces and the jobs.")
        return Step(title, State.MISSING, unlocks, links[1:])

    def _wearers(self, has_both: bool) -> Step:
        worn = Assignment.objects.filter(IN_FORCE, site=self.site).exclude(STANDING_IN)
        wearers = self.site.workers.filter(Exists(worn.filter(worker=OuterRef("pk")))).count()
        sure = self.site.findings.filter(kind=Finding.Kind.WEARER, state=Finding.State.OPEN, sure=True)
        found = sure.order_by().values("subject").distinct().count()
        return self._learnt(
            "Who wore which tag",
            f"the tags of {_counted(found, 'WMS user')}" if found else "",
            f"{_counted(wearers, 'worker')} with a tag." if wearers else "",
            "Figures by person in place of by tag. It follows from the two files above, or from a roster with tags.",
            has_both,
            self._link("See the pickers", "overview"),
            self._link("Assign tags by hand", "tags"),
        )

    def _map(self, has_both: bool) -> Step:
        bins, has_aisles = len(location_map(self.site)), self.site.aisles.at().exists()
        sure = self.site.findings.filter(state=Finding.State.OPEN, sure=True)
        kinds = sure.filter(kind__in=MAP_FINDINGS).order_by().values_list("kind", flat=True).distinct()
        unlocks = "The shortest route of each job. It follows from the two files above, or from a file of each."
        if bins or has_aisles:
            unlocks = f"Routes also need the {'aisles' if bins else 'locations'}. Add a file of them, or draw them."
        return self._learnt(
            "A map of bins and aisles",
            ", ".join(words for kind, words in MAP_FINDINGS.items() if kind in kinds),
            f"{_counted(bins, 'location')}, and the aisles between them." if bins and has_aisles else "",
            unlocks,
            has_both,
            self._link("See the map", "draw_aisles"),
            self._link("Draw it by hand", "draw_aisles"),
        )

    def _routes(self) -> Step:
        title, link = "Routes", self._link("See the routes", "routes", by="worker")
        routed = ShiftWork.objects.filter(site=self.site).aggregate(jobs=Sum("routed_jobs"))["jobs"]
        if routed and not self.figures_are_coming:
            return Step(title, State.DONE, f"{_counted(routed, 'job')} set beside the best route.", (link,))
        has_inputs = self.site.aisles.at().exists() and self.site.jobs.exclude(end=None).exists()
        if has_inputs and self.figures_are_coming:
            return Step(title, State.COMING, "Each job's walk is being set beside its best route.")
        if has_inputs:
            return Step(title, State.MISSING, "No job has a route yet.", (self._link("See why", "mend_jobs"),))
        return Step(
            title, State.MISSING, "How much walking a better pick sequence would save. It takes the steps above."
        )

    def _plan(self) -> Step:
        title, floors = "Floor plan", FloorPlan.objects.filter(site=self.site).values("floor").distinct().count()
        if Kind.PLAN in self._importing:
            return Step(title, State.COMING, "It is being saved.")
        if floors:
            text = f"It lies under the maps of {_counted(floors, 'floor')}."
            return Step(title, State.DONE, text, (self._link("Adjust it", "scale_plan"),))
        text = "Your drawing under every map. Any image will do: you scale it by clicking two points."
        return Step(title, State.MISSING, text, (self._link("Add a plan", "scale_plan"),))

    def _names(self) -> Step:
        named = self.site.workers.exclude(name="").exclude(origin=Worker.Origin.STAND_IN).count()
        has, unlocks = (
            f"{_counted(named, 'worker')} with a name." if named else "",
            "Names in place of ids, and reports by team.",
        )
        links = self._link("See them", "people"), self._link("Enter them", "people")
        return self._from_file("Names and teams", Kind.WORKERS, has, unlocks, *links)

    def _hours(self) -> Step:
        has = "A roster." if has_roster(self.site) else "A shift pattern." if self.site.patterns.exists() else ""
        unlocks = "True starts, ends and breaks. Until then, shifts follow from when tags move."
        links = self._link("See them", "timelines"), self._link("Set a pattern", "patterns")
        return self._from_file("Shift times", Kind.ROSTER, has, unlocks, *links)

    def _zones(self) -> Step:
        count = self.site.zone_versions.at().count()
        unlocks = "Time by area, tags left on the charger, and private areas in which no position is stored."
        links = self._link("See them", "floors"), self._link("Draw them", "floors")
        return self._from_file("Zones", Kind.ZONES, f"{_counted(count, 'zone')}." if count else "", unlocks, *links)

    def _anchors(self) -> Step:
        count = in_current_layout(Anchor.objects.filter(site=self.site)).count()
        unlocks = "Anchors on the maps of reception, and positions from raw ranges."
        links = self._link("See them", "edit_anchors"), self._link("Place them", "edit_anchors")
        return self._from_file(
            "Anchors", Kind.ANCHORS, f"{_counted(count, 'anchor')}." if count else "", unlocks, *links
        )

    def _scale(self) -> Step:
        title = "A checked scale"
        if ScaleCorrection.objects.filter(site=self.site).exists():
            return Step(title, State.DONE, "It is fitted to your map.", (self._link("See it", "findings"),))
        if Choice.current(self.site).artifact:
            return Step(title, State.DONE, "The site has its own model.", (self._link("See it", "models"),))
        if self.site.findings.filter(kind=Finding.Kind.SCALE, state=Finding.State.OPEN).exists():
            return Step(title, State.FOUND, "Found: the scale.", (self._link("Check and accept", "findings"),))
        text = "Narrower ranges for distances. It takes your bins' true coordinates as a file, or a few test walks."
        links = self._link("Add test walks", "labelled_paths"), self._link("Template", "template", kind=Kind.LOCATIONS)
        return Step(title, State.MISSING, text, links)

    def _members(self) -> Step:
        if count := self.site.memberships.count():
            return Step("Colleagues", State.DONE, f"{_counted(count, 'member')}.", (self._link("See them", "members"),))
        text = "Logins for managers, and for workers to see their own figures."
        return Step("Colleagues", State.MISSING, text, (self._link("Invite them", "members"),))
