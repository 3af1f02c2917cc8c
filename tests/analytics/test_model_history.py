"""Past shifts keep the model that measured them, and a button on an old page overrides no newer choice."""

from importlib import import_module

import pytest
from django.apps import apps

from analytics.trained import choosing
from analytics.trained.models import Choice
from analytics.undoing.uploads import undo
from analytics.workload.reanalysis import reanalyse
from tests.browsing import asked, fields_of
from warehouse.traces.models import TagHour

MODELS = "/sites/north/models/"


def methods(depot):
    return [row["model"].partition("-")[0] for row in depot.report() if row["distance_m"]]


@pytest.fixture
def traces(depot):
    upload = depot.traces(depot.walk("t1", "2026-03-02 08:00"))
    depot.analyse()
    choosing.activate(depot.site, "fixed")
    return upload


def test_shift_that_is_derived_again_keeps_its_model(depot, traces):
    before = depot.figures()
    workers = depot.add("workers", "worker,tag\nann,t1")
    assert methods(depot) == ["adaptive"]
    undo(workers)
    assert depot.figures() == before


def test_shift_that_was_analysed_again_keeps_the_later_model(depot, traces):
    workers = depot.add("workers", "worker,tag\nann,t1")
    depot.analyse()
    reanalyse(depot.site, depot.site.shifts.all())
    depot.analyse()
    undo(workers)
    assert methods(depot) == ["fixed"]


def test_positions_that_come_later_get_the_present_model(depot, traces):
    undo(traces)
    depot.traces(depot.walk("t1", "2026-03-02 08:00"))
    assert methods(depot) == ["fixed"]


def test_shift_that_loses_its_tag_and_gets_it_back_keeps_its_model(depot, traces):
    depot.roster("ann,2026-03-02 08:00,2026-03-02 08:10,t1,,")
    before = depot.figures()
    taken = depot.roster("ann,2026-03-02 08:00,2026-03-02 08:10,t2,,")
    assert methods(depot) == []
    undo(taken)
    assert depot.figures() == before


def test_upgrade_notes_the_models_of_stored_shifts(depot, traces):
    TagHour.objects.update(model_version="")
    import_module("analytics.workload.migrations.0008_models_of_measured_data").note_tag_models(apps, None)
    depot.add("workers", "worker,tag\nann,t1")
    assert methods(depot) == ["adaptive"]


def test_roll_back_from_two_pages_happens_once(depot, admin, traces):
    choosing.activate(depot.site, "adaptive")
    for form in [fields_of(admin.get(MODELS), "in_use") for _ in range(2)]:
        page = admin.post(f"{MODELS}activate/", form | {"roll_back": ""}, follow=True)
    assert Choice.current(depot.site).name == "fixed" and "has changed since you opened" in page.text


def test_analysing_again_says_how_many_and_keeps_refused_dates(depot, admin, traces):
    assert asked(admin.post(f"{MODELS}reanalyse/")) == ["This changes 1 measured shift (2 Mar 2026)."]
    assert 'value="2026-04-01"' in admin.post(f"{MODELS}reanalyse/", {"from": "2026-04-01"}, follow=True).text
