from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from tests.depot import Depot, as_csv
from warehouse.runs import queue
from warehouse.runs.execution import MAX_ATTEMPTS, execute
from warehouse.runs.lease import Lease, LeaseLost, next_run
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.receiving import receive
from warehouse.uploads.traces import TraceImporter


def lapse():
    Run.objects.update(leased_until=timezone.now() - timedelta(hours=1))


def test_run_has_one_holder_until_its_lease_lapses(depot):
    run = queue.request_analysis(depot.site, "Test")
    first = Lease.claim(run.pk)
    assert Lease.claim(run.pk) is None
    lapse()
    assert execute(run.pk)
    with pytest.raises(LeaseLost), first.writing():
        depot.site.teams.create(name="Written too late")
    assert not depot.site.teams.exists()
    assert not execute(run.pk)


def test_import_starts_beside_an_analysis_and_the_next_analysis_waits_for_it(depot):
    first = Lease.claim(queue.request_analysis(depot.site, "Test").pk)
    upload = receive(
        depot.site, "traces", ContentFile(as_csv(depot.walk("A", "2026-03-02 08:00")).encode(), "a.csv"), {}
    )
    second = queue.request_analysis(depot.site, "Test")
    assert next_run([Run.Kind.IMPORT]) == upload.run

    first.finish("", [])
    assert next_run([Run.Kind.ANALYSIS]) is None
    execute(upload.run_id)
    assert next_run([Run.Kind.ANALYSIS]) == second


def test_import_whose_process_died_is_done_once(depot):
    text = as_csv(depot.walk("A", "2026-03-02 08:00"))
    upload = receive(depot.site, "traces", ContentFile(text.encode(), "a.csv"), {})
    with upload.file.open() as file:
        TraceImporter(upload).prepare(file.file, Lease.claim(upload.run_id))
    assert not upload.blocks.published().exists()
    lapse()
    assert depot.distances() == {"A": 120}
    upload.refresh_from_db()
    assert (upload.new, upload.blocks.count()) == (241, 1)


def test_run_that_keeps_killing_its_process_fails(depot):
    run = queue.request_analysis(depot.site, "Test")
    for _ in range(MAX_ATTEMPTS):
        Lease.claim(run.pk)
        lapse()
    execute(run.pk)
    run.refresh_from_db()
    assert run.state == "failed" and "stopped 5 times" in run.errors[0]
    queue.retry(run)
    assert depot.analyse().pk == run.pk


def test_each_site_has_one_nightly_run_at_its_own_hour(depot):
    Depot("west", "America/Los_Angeles")
    Site.objects.update(created_at=datetime(2026, 3, 1, 23, tzinfo=UTC))

    def nights_at(hour):
        queue.enqueue_nightly(datetime(2026, 3, 2, hour, tzinfo=UTC))
        return sorted(Run.objects.values_list("site__code", flat=True))

    assert [nights_at(hour) for hour in (1, 2, 10, 11, 20)] == [[], ["north"], ["north"], *[["north", "west"]] * 2]


def test_work_is_accepted_while_the_broker_is_down(depot, settings, monkeypatch):
    from kombu.exceptions import OperationalError

    def refuse(arguments, **options):
        raise OperationalError("refused")

    settings.REDIS_URL = "redis://"
    monkeypatch.setattr("warehouse.config.celery.execute_run.apply_async", refuse)
    run = queue.request_analysis(depot.site, "Test")
    queue.announce_due_runs()
    assert execute(run.pk)
