"""A site's tabs. A viewer gets those whose routes they may open."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from django.http import QueryDict
from django.urls import NoReverseMatch, resolve, reverse

from warehouse.sites.access import Viewer


@dataclass(frozen=True)
class Page:
    """A tab that leads to a route. It is also the current one on the routes in `details`."""

    label: str
    route: str
    details: tuple[str, ...] = ()
    keeps_filters: bool = False


@dataclass(frozen=True)
class Section:
    """A tab with tabs under it. It leads to the first that the viewer may open."""

    label: str
    tabs: Sequence["Page | Section"]


TABS: Sequence[Page | Section] = (
    Page("Overview", "overview", ("email_reports",), keeps_filters=True),
    Page("Now", "board"),
    Section(
        "People",
        [
            Page("Workers", "workers", ("worker", "add_shift", "correct_shift"), keeps_filters=True),
            Page("Load", "load", keeps_filters=True),
            Page("Overload", "overload", keeps_filters=True),
            Page("Timelines", "timelines", keeps_filters=True),
            Page("Review", "review"),
        ],
    ),
    Section(
        "Work",
        [
            Section(
                "Jobs",
                [
                    Page("Workload", "allocation", keeps_filters=True),
                    Page("All jobs", "job_list", ("job",), keeps_filters=True),
                ],
            ),
            Page("Routes", "routes", keeps_filters=True),
            Section(
                "Floor",
                [
                    Page("Heatmaps", "heatmap", keeps_filters=True),
                    Page("Zones", "zone_times", keeps_filters=True),
                    Page("Replay", "replay", keeps_filters=True),
                ],
            ),
            Page("Plans", "plans", ("plan",)),
        ],
    ),
    Section(
        "Improve",
        [
            Section(
                "Savings",
                [
                    Page("Ranking", "savings"),
                    Page("Slotting", "slotting"),
                    Page("Batching", "batching"),
                    Page("Trips", "trips"),
                    Page("Pick sequence", "pick_sequence"),
                    Page("Layout", "layout_scenarios", ("scenario",)),
                    Page("Bins", "bin_rules"),
                    Page("Assumptions", "savings_assumptions"),
                ],
            ),
            Page("Changes", "changes", ("change", "new_change", "record_change", "edit_change")),
        ],
    ),
    Section(
        "Admin",
        [
            Section(
                "Data",
                [
                    Page("Uploads", "uploads", ("upload", "drop_files", "answer_upload")),
                    Page("Checklist", "checklist"),
                    Page("Sources", "sources"),
                    Page("Unmatched jobs", "mend_jobs"),
                    Page("Tag health", "health"),
                    Page("Coverage", "coverage"),
                    Page("Runs", "runs"),
                ],
            ),
            Section(
                "Staff",
                [
                    Page("Workers", "people", ("person", "erase_worker")),
                    Page("Teams and roles", "roles", ("team", "role")),
                    Page("Tags", "tags", ("assignment",)),
                    Page("Shift pattern", "patterns"),
                ],
            ),
            Section(
                "Layout",
                [
                    Page("Floor plan", "scale_plan"),
                    Page("Zones", "floors"),
                    Page("Anchors", "edit_anchors"),
                    Page("Aisles", "draw_aisles"),
                    Page("Findings", "findings", ("accept_findings",)),
                    Page("History", "layout_changes"),
                ],
            ),
            Section(
                "Accuracy",
                [
                    Page("Models", "models", ("model",)),
                    Page("Labelled paths", "labelled_paths", ("labelled_path", "new_labelled_path")),
                    Page("Phones", "phones", ("phone",)),
                ],
            ),
            Section(
                "Site",
                [
                    Page("Settings", "site_settings"),
                    Page("Members", "members", ("member",)),
                    Page("Privacy", "privacy"),
                    Page("Log", "access_log"),
                ],
            ),
        ],
    ),
)


@dataclass(frozen=True)
class Link:
    label: str
    address: str
    is_current: bool


def rows_of_tabs(viewer: Viewer, route: str, filters: QueryDict | None) -> list[list[Link]]:
    """The top row, and one more for each section that the route lies in. A row with no choice is empty."""
    if viewer.worker_id:
        return [_workers_tabs(viewer, route)]
    rows, tabs = [], TABS
    while tabs:
        links, below = [], list[Page | Section]()
        for tab in tabs:
            if first := next((page for page in pages_in(tab) if viewer.may(_roles(page.route))), None):
                is_current = any(route in (page.route, *page.details) for page in pages_in(tab))
                query = filters if first.keeps_filters else None
                links.append(Link(tab.label, reverse(first.route, args=[viewer.site.code], query=query), is_current))
                if is_current and isinstance(tab, Section):
                    below += tab.tabs
        rows.append(links if len(links) > 1 else [])
        tabs = below
    return rows


def pages_in(tab: Page | Section) -> Iterator[Page]:
    if isinstance(tab, Page):
        yield tab
    else:
        for each in tab.tabs:
            yield from pages_in(each)


def _workers_tabs(viewer: Viewer, route: str) -> list[Link]:
    own = ("My shifts", "worker", viewer.public_worker_id), ("My phone", "phone", viewer.worker_id)
    return [Link(label, reverse(name, args=[viewer.site.code, pk]), name == route) for label, name, pk in own]


@cache
def _roles(route: str) -> Collection[str]:
    try:
        return vars(resolve(reverse(route, args=["site"])).func)["roles"]
    except NoReverseMatch:
        return ()
