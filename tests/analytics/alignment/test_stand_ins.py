"""Linking a pooled tag to one wearer keeps the shifts of its other wearers, who confirm nothing."""

from datetime import timedelta

import pytest

from analytics.alignment import decisions
from tests.aligning import PAGE, WORN, accept_all, add_jobs, add_traces, aligned
from tests.browsing import asked
from warehouse.workforce.changes import assign_tag

USERS, TAGS = (sorted(each) for each in zip(*WORN, strict=True))


def distances_m(depot):
    return sorted(row["distance_m"] for row in depot.report())


def workers(depot):
    return sorted(row["worker"] for row in depot.report())


def test_shifts_of_another_day_stay_as_tags_until_each_is_named(depot, admin):
    add_jobs(depot)
    for day in range(3):
        add_traces(depot, day=day)
    aligned(depot)
    before, before_m = depot.figures(), distances_m(depot)
    others = depot.site.shifts.filter(date__gt="2026-03-02").order_by("pk")
    kept = list(others.values("pk", "worker", "start", "end"))

    assert asked(admin.post(PAGE + "accept/", {"link_people": "on"})) == []
    assert list(others.values("pk", "worker", "start", "end")) == kept
    assert workers(depot) == sorted(USERS + 2 * TAGS)
    assert distances_m(depot) == pytest.approx(before_m, rel=0.01)
    decisions.undo_all(depot.site)
    assert depot.figures() == before

    accept_all(depot)
    roughly = others.filter(worker__code=TAGS[0]).earliest("start").period.padded(timedelta(hours=1))
    assign_tag(depot.site.workers.create(code="ZOE"), TAGS[0], roughly.start, roughly.end)
    assert workers(depot) == sorted([*USERS, "ZOE", *TAGS, *TAGS[1:]])


def test_rest_of_a_shift_stays_with_a_tag_that_was_handed_on(depot):
    add_jobs(depot)
    add_traces(depot)
    add_traces(depot, day=0.125)
    before, before_m = depot.figures(), distances_m(depot)
    assert len(before_m) == len(TAGS)

    accept_all(depot)
    assert workers(depot) == sorted(USERS + TAGS)
    assert sum(distances_m(depot)) == pytest.approx(sum(before_m), rel=0.01)
    decisions.undo_all(depot.site)
    assert depot.figures() == before


def test_site_that_counts_only_wearers_is_asked_first(depot, admin):
    depot.site.only_assigned_tags = True
    depot.site.save()
    add_jobs(depot)
    add_traces(depot)
    add_traces(depot, day=1)
    aligned(depot)
    depot.analyse()
    removal, reason = asked(admin.post(PAGE + "accept/", {"link_people": "on"}))
    assert "removes 3 measured shifts" in removal and "kept on Review" in reason
