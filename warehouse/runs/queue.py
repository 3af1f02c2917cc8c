"""Accepting work."""

import logging
from datetime import date, datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.module_loading import import_string

from warehouse.runs.lease import due_runs
from warehouse.runs.models import ACTIVE, QUEUES, Run
from warehouse.sites.models import Site

logger = logging.getLogger(__name__)

STALLED = timedelta(minutes=10)


def enqueue(site: Site, kind: str, reason: str, worker: Any = None, *, held: bool = False) -> Run:
    """Creates a run. `worker` is set for a worker's own run, and a `held` one waits for its preview."""
    run = Run.objects.create(
        site=site, kind=kind, reason=reason, worker=worker, state=Run.State.HELD if held else Run.State.QUEUED
    )
    transaction.on_commit(announce_due_runs)
    return run


def request_analysis(site: Site, reason: str) -> Run:
    """Queues an analysis, unless one is queued already: each takes all that is stale when it starts."""
    return site.runs.filter(kind=Run.Kind.ANALYSIS, state=Run.State.QUEUED).first() or enqueue(
        site, Run.Kind.ANALYSIS, reason
    )


def figures_are_coming(site: Site) -> bool:
    return site.runs.filter(kind__in=(Run.Kind.IMPORT, Run.Kind.ANALYSIS), state__in=ACTIVE).exists()


def is_stalled(now: datetime) -> bool:
    """Whether work has waited for long while nobody is doing any of its queue."""
    running = set(Run.objects.filter(state=Run.State.RUNNING, leased_until__gte=now).values_list("kind", flat=True))
    waiting = set(due_runs().filter(created_at__lt=now - STALLED).values_list("kind", flat=True))
    return any(waiting & set(kinds) and not running & set(kinds) for kinds in QUEUES.values())


def retry(run: Run) -> None:
    fresh = {"attempts": 0, "progress": 0, "summary": "", "errors": [], "started_at": None, "finished_at": None}
    if not Run.objects.filter(pk=run.pk, state__in=(Run.State.FAILED, Run.State.HELD)).update(
        state=Run.State.QUEUED, **fresh
    ):
        raise ValidationError("Only a failed run can be tried again.")
    run.refresh_from_db()
    transaction.on_commit(announce_due_runs)


def enqueue_nightly(now: datetime) -> None:
    """One analysis per site and local date, once its hour has come. A missed one starts late."""
    for site in Site.objects.all():
        night: date = site.local_date(now)
        if datetime.combine(night, site.nightly_at, site.zone) > now:
            night -= timedelta(days=1)
        if site.created_at <= datetime.combine(night, site.nightly_at, site.zone):
            Run.objects.get_or_create(site=site, night=night, defaults={"kind": Run.Kind.ANALYSIS, "reason": "Nightly"})


def announce_due_runs() -> None:
    """Tells Celery workers. The embedded worker looks for due rows itself."""
    if not settings.REDIS_URL:
        return
    from kombu.exceptions import OperationalError

    try:
        for queue, kinds in QUEUES.items():
            for run_id in due_runs().filter(kind__in=kinds).values_list("pk", flat=True):
                import_string(settings.RUN_TASK).apply_async([run_id], queue=queue, retry=False)
    except (OperationalError, OSError):
        logger.warning("The broker is out of reach, so runs wait for the next tick")
