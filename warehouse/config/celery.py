"""The Celery application: `celery -A warehouse.config.celery worker`, and `... beat`."""

import os

from celery import Celery

from warehouse.config.startup import SETTINGS

TICK_S = 30

os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS)
app = Celery("footwork", broker=os.environ.get("REDIS_URL") or "memory://")
app.conf.update(
    task_default_queue="footwork",
    task_queues={"footwork": {}, "footwork-training": {"routing_key": "footwork-training"}},
    task_ignore_result=True,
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
    """Also sends again the runs whose message was lost or whose worker died."""
    from django.utils import timezone

    from warehouse.feeds.live import request_refreshes
    from warehouse.runs.queue import announce_due_runs, enqueue_nightly
    from warehouse.uploads.receiving import delete_expired_files

    enqueue_nightly(timezone.now())
    request_refreshes(timezone.now())
    announce_due_runs()
    delete_expired_files(timezone.now())
