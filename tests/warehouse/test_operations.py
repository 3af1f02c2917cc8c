import json
import logging
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from footwork.operations import verifying
from footwork.operations.checks import check_settings
from tests.furnished import furnish
from warehouse.files.models import Chunk
from warehouse.logs import JsonLines
from warehouse.runs.queue import enqueue_nightly


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDIS_URL", "localhost:6379"),
        ("FOOTWORK_URL", "footwork.example.com"),
        ("FOOTWORK_URL", "https://example.com/footwork"),
        ("SECRET_KEY", "secret"),
        ("OIDC_ISSUER", "https://example.com"),
        ("EMAIL_URL", "mail.example.com"),
    ],
)
def test_bad_setting_is_named_with_a_hint(settings, name, value):
    assert check_settings() == []
    setattr(settings, name, value)
    assert name in (found := check_settings()[0]).msg + found.hint and found.hint


def test_probes_need_no_login_and_tell_a_lost_database(db, client, monkeypatch):
    def fail(now):
        raise OperationalError

    assert client.get("/readyz", headers={"Host": "10.0.0.7"}).json() == {"database": True, "workers": True}
    monkeypatch.setattr("warehouse.runs.probes.is_stalled", fail)
    assert [client.get(address).status_code for address in ("/healthz", "/readyz")] == [200, 503]


def test_pages_allow_no_foreign_or_inline_script(admin):
    assert admin.get("/sites/north/")["Content-Security-Policy"].startswith("default-src 'self';")


def test_log_of_a_failed_request_has_its_route_and_none_of_its_data(admin, monkeypatch, caplog):
    def fail(*arguments, **options):
        raise ValueError("Ann")

    monkeypatch.setattr("analytics.briefing.pages.PageState", fail)
    admin.raise_request_exception = False
    with caplog.at_level(logging.ERROR):
        admin.get("/sites/north/?worker=Ann")
    line = JsonLines().format(caplog.records[-1])
    assert json.loads(line).items() >= {"route": "sites/<slug:code>/", "status": 500, "error": "ValueError"}.items()
    assert "Ann" not in line


def test_missed_nights_are_caught_up_by_one_run(depot):
    for _ in range(2):
        enqueue_nightly(timezone.now() + timedelta(days=3))
    assert depot.site.runs.count() == 1


def damaged(repair=False):
    return {
        name: found
        for name, kind in verifying.stored_kinds().items()
        for _, found in verifying.damage(name, kind, repair=repair)
    }


def test_verify_finds_damage_of_every_kind(depot):
    furnish(depot)
    assert damaged() == {}
    stored = {name: kind.rows.model for name, kind in verifying.stored_kinds().items() if kind.rows.exists()}
    for model in Chunk, *stored.values():
        blobs = [field.name for field in model._meta.fields if field.get_internal_type() == "BinaryField"]
        model.objects.update(**dict.fromkeys(blobs, b"damaged"))
    assert damaged().keys() == stored.keys() and len(stored) >= 9


def test_wrong_copy_of_a_results_revision_is_found_and_mended(depot):
    furnish(depot)
    depot.site.shifts.update(measured_revision=None)
    assert damaged(repair=True) == {"timelines": True}
    depot.figures()
    assert damaged() == {}


def test_damaged_results_are_made_again(depot):
    furnish(depot)
    before = depot.figures()
    verifying.ShiftSeries.objects.update(steps=b"damaged")
    verifying.FloorDay.objects.update(data=b"damaged")
    assert damaged(repair=True) == {"timelines": True, "floor summaries": True}
    assert depot.figures() == before and damaged() == {}
