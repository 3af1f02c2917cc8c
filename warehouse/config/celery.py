"""The Celery application: `celery -A warehouse.config.celery worker`, and `... beat`."""

import os
from pathlib import Path

from celery import Celery, signals

TICK_S = float(os.environ.get("FOOTWORK_TICK_S") or 30)

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "warehouse.config.settings")
app = Celery("footwork", broker=os.environ.get("REDIS_URL") or "memory://")
app.conf.update(
    task_default_queue="footwork",
    task_queues={"footwork": {}, "footwork-training": {"routing_key": "footwork-training"}},
    task_ignore_result=True,
    broker_connection_max_retries=None,
    # A file of past ticks would only be damaged by a kill.
    beat_scheduler="celery.beat:Scheduler",
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"max_retries": 1, "socket_connect_timeout": 2},
    # Beat has one time zone, so it only ticks, and the task works out whose night it is.
    beat_schedule={"tick": {"task": "footwork.tick", "schedule": TICK_S, "options": {"expires": TICK_S}}},
)


@app.task(name="footwork.execute_run")
def execute_run(run_id: int) -> None:
    from warehouse.runs.execution import execute
    from warehouse.runs.queue import announce_due_runs

    if execute(run_id):
        announce_due_runs()  # those that waited their turn


@app.task(name="footwork.tick")
def tick() -> None:
    """Starts the scheduled work, and sends again the runs whose message was lost or whose worker died."""
    from django.utils import timezone

    from analytics.mailing.alerts import send_alerts
    from analytics.mailing.reports import send_due_reports
    from analytics.workload.running import request_catching_up
    from warehouse.feeds.live import request_refreshes
    from warehouse.pushes.merging import request_merges
    from warehouse.runs.queue import announce_due_runs, enqueue_nightly
    from warehouse.uploads.receiving import delete_expired_files
    from warehouse.web.idempotency import delete_old_submissions

    enqueue_nightly(timezone.now())
    request_refreshes(timezone.now())
    request_merges(timezone.now())
    request_catching_up(timezone.now())
    announce_due_runs()
    for chore in delete_expired_files, delete_old_submissions, send_due_reports, send_alerts:
        chore(timezone.now())


@signals.setup_logging.connect
def keep_djangos_logging(**details: object) -> None:
    """Stops Celery from setting up its own logging, which it does unless this signal has a receiver."""


@signals.beat_init.connect
def show_that_beat_lives(**details: object) -> None:
    """Touches a file after each tick that beat sends, for a health check."""
    signals.after_task_publish.connect(lambda **details: Path("beat.alive").touch(), weak=False)
