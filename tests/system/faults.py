"""What can go wrong while a day's data comes in. Each ends with what an operator would do about it."""

import resource
import signal
import subprocess
import time
from contextlib import suppress

import redis
from celery import Celery

from tests.system.installation import BIN

LEASE_LAPSES_S = 4.5


def workers(stack):
    """Their service, and which of its processes they are."""
    return (
        (stack.services["worker"], slice(None))
        if "worker" in stack.services
        else (stack.services["web"], slice(1, None))
    )


def kill_worker(stack, day):
    service, which = workers(stack)
    service.signal(signal.SIGKILL, day.random.choice([which, slice(1, None)]))


def kill_web(stack, day):
    stack.services["web"].kill()


def kill_listener(stack, day):
    stack.services["listener"].kill()


def kill_beat(stack, day):
    stack.services["beat"].kill()


def flush_redis(stack, day):
    with redis.from_url(stack.services["redis"].url) as broker:
        broker.flushall()


def redis_down(stack, day):
    stack.services["redis"].kill()
    time.sleep(2)


def restart_postgres(stack, day):
    stack.services["db"].stop()
    time.sleep(1)


def deliver_twice(stack, day):
    with Celery(broker=stack.services["redis"].url) as app:
        for (run_id,) in stack.sql("SELECT id FROM runs_run ORDER BY id DESC LIMIT 8") * 2:
            app.send_task("footwork.execute_run", [run_id], queue="footwork")


def two_workers_on_one_shift(stack, day):
    """One hangs until another has taken its run, and then goes on."""
    service, which = workers(stack)
    service.signal(signal.SIGSTOP, which)
    with subprocess.Popen([BIN / "footwork", "analyse"], env=stack.env, stderr=subprocess.DEVNULL):
        time.sleep(LEASE_LAPSES_S)
        service.signal(signal.SIGCONT, which)


def race_uploads(stack, day):
    day.send_again()


def fill_disk(stack, day):
    """No process can write to a file."""
    for limit, pause_s in (0, 1.5), (resource.RLIM_INFINITY, 0):
        for service in stack.services.values():
            for pid in service.pids():
                # Only its own user may limit a process.
                command = ["prlimit", f"--pid={pid}", f"--fsize={limit}:"]
                with suppress(OSError):
                    subprocess.run(command, user=service.how.get("user"), capture_output=True)
        time.sleep(pause_s)


def damage_block(stack, day):
    day.settle()
    block, upload = day.random.choice(
        stack.sql(f"SELECT id, upload_id FROM traces_traceblock WHERE upload_id IN {tuple(day.uploads)} ORDER BY id")
    )
    stack.sql(f"UPDATE traces_traceblock SET data = substr(data, 9) WHERE id = {block}")
    assert f"Undo upload {upload}," in stack("verify", fails=True)
    stack.call("POST", f"uploads/{upload}/undo/")
    day.send(*day.uploads.pop(upload))


def damage_model(stack, day):
    stack.sql("UPDATE files_chunk SET data = substr(data, 9) WHERE name LIKE 'models/%'")
    stack("verify", "--repair")  # unless an analysis has mended it by then


ON_BOTH = [
    kill_worker,
    kill_web,
    kill_listener,
    two_workers_on_one_shift,
    race_uploads,
    fill_disk,
    damage_block,
    damage_model,
]
IN_PRODUCTION = [kill_beat, flush_redis, redis_down, restart_postgres, deliver_twice]
