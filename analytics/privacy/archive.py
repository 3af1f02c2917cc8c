"""All that is stored about one worker, as a download."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import polars as pl
from django.core.serializers.json import DjangoJSONEncoder

from analytics.alignment.people import findings_about
from analytics.allocation.models import JobShare
from analytics.privacy.positions import carried_by, fixes_of
from analytics.reporting.jobs import by_job
from analytics.reporting.workload import by_shift
from analytics.workload import exports
from analytics.workload.models import ShiftSeries
from analytics.workload.timeline import timeline_of
from mlcore.pdr.recording import HZ
from warehouse.web.tables import csv_parts
from warehouse.workforce.careers import history_of
from warehouse.workforce.models import IN_FORCE, Worker
from warehouse.workforce.naming import held

JOB_COLUMNS = """shift date worker worker_name job job_id type zone start end lines batch seconds distance_m ridden_m
    status_seconds coverage routed_jobs routed_m given_m best_m ordering_m detours_m excess_m at_shelves_m ordering_h
    detours_h""".split()  # noqa: SIM905


def archive_of(worker: Worker) -> IO[bytes]:
    """A zip of plain tables."""
    site, file = worker.site, TemporaryFile()  # noqa: SIM115
    report = by_shift(site, worker.shifts.all())
    timed = ShiftSeries.objects.filter(shift__worker=worker).order_by("shift__start")
    bouts = (
        {"shift": site.public_id("shift", series.pk), **bout}
        for series in timed.iterator(20)
        for bout in timeline_of(site, series)
    )
    shares = by_job(site, JobShare.objects.filter(shift__worker=worker).order_by("shift__start", "id"))
    members: dict[str, Iterable[bytes]] = {
        "worker.json": [json.dumps(_about(worker), indent=2, cls=DjangoJSONEncoder, ensure_ascii=False).encode()],
        "shifts.csv": exports.as_csv(report),
        "timelines.csv": _table(bouts),
        "jobs.csv": _table({name: row[name] for name in JOB_COLUMNS} for row in shares),
        "positions.csv": _positions(worker),
        "access-log.csv": _table(worker.log.values("at", "who", "act", "what").iterator()),
        **{f"recordings/{pk}.csv": _recording(worker, pk) for pk in worker.recordings.values_list("pk", flat=True)},
        **{f"models/{each.version}.safetensors": [each.read()] for each in worker.artifacts.all()},
    }
    if findings := list(findings_about(worker).values("summary", "grounds", "state", "decided_at")):
        members["findings.csv"] = _table(iter(findings))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, parts in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(parts)
    file.seek(0)
    return file


def _about(worker: Worker) -> dict[str, Any]:
    place = "team__name", "role__name", "employer"
    ends = {alias.pk: period.end for alias, period in held(worker.site.aliases.all())}
    return Worker.objects.values("code", "name", *place, "left_on").get(pk=worker.pk) | {
        "history": [
            {"since": row["since"], "employer": row["employer"]}
            | {f"{name}__name": row[name] and row[name].name for name in ("team", "role")}
            for row in history_of(worker)
        ],
        "aliases": [
            {"kind": each.kind, "value": each.value, "since": each.since, "until": ends.get(each.pk, each.since)}
            for each in worker.aliases.all()
        ],
        "tags": list(worker.assignments.filter(IN_FORCE).values("tag__code", "start", "end")),
        "roster": list(worker.roster_entries.values("start", "end")),
        "corrections": list(worker.corrections.values("start", "end", "cancelled", "created_at")),
        "recordings": list(worker.recordings.values("id", "purpose", "start", "length_m")),
        "logins": list(worker.memberships.values("user__username", "user__email")),
    }


def _table(rows: Iterator[Any]) -> Iterator[bytes]:
    if first := next(rows, None):
        yield from csv_parts(list(first), (list(row.values()) for some in ([first], rows) for row in some))


def _positions(worker: Worker) -> Iterator[bytes]:
    yield b"time,floor,x,y,z\n"
    for fixes in fixes_of(worker.site, carried_by(worker)):
        time = pl.col("t_ms").cast(pl.Datetime("ms", "UTC"))
        rows = fixes.select(time, "floor", pl.col("x_mm", "y_mm", "z_mm") / 1000)
        yield rows.write_csv(include_header=False, float_precision=3).encode()


def _recording(worker: Worker, pk: int) -> Iterator[bytes]:
    values = worker.recordings.get(pk=pk).read().acceleration_mps2
    rows = pl.DataFrame(np.c_[np.arange(len(values)) / HZ, values], ["time", "ax", "ay", "az"])
    yield rows.write_csv(float_precision=4).encode()
