"""All that is stored about one worker: handed out, or erased."""

import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import polars as pl
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Max, Min, Q

from analytics.allocation.models import JobShare
from analytics.allocation.statistics import share_row, share_values
from analytics.ledger.models import LedgerWeek
from analytics.workload import exports
from analytics.workload.report import Report
from analytics.workload.timeline import with_timelines
from mlcore.pdr.recording import HZ
from warehouse.accounts.models import User
from warehouse.jobs.merging import forget_lines_of
from warehouse.periods import Period, to_ms
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.traces import store
from warehouse.traces.models import TagHour, TraceBlock
from warehouse.traces.rewriting import rewrite
from warehouse.web.tables import csv_parts
from warehouse.workforce.changes import changing, names_changed, settle_around
from warehouse.workforce.models import IN_FORCE, Worker
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.tag_changes import tags_changed
from warehouse.workforce.worn_fixes import worn_fixes


def archive_of(worker: Worker) -> IO[bytes]:
    """A zip of plain tables."""
    site, file = worker.site, TemporaryFile()  # noqa: SIM115
    report = Report(site, worker.shifts.all())
    bouts = (
        {"shift": row["id"], **bout} for row in report for bout in with_timelines(Viewer(site), [row])[0]["timeline"]
    )
    shares = (share_row(site, each) for each in share_values(JobShare.objects.filter(shift__worker=worker)).iterator())
    members: dict[str, Iterable[bytes]] = {
        "worker.json": [json.dumps(_about(worker), indent=2, cls=DjangoJSONEncoder, ensure_ascii=False).encode()],
        "shifts.csv": exports.as_csv(report),
        "timelines.csv": _table(bouts),
        "jobs.csv": _table(shares),
        "positions.csv": _positions(worker),
        "access-log.csv": _table(worker.log.values("at", "who", "act", "what").iterator()),
        **{f"recordings/{pk}.csv": _recording(worker, pk) for pk in worker.recordings.values_list("pk", flat=True)},
        **{f"models/{each.version}.safetensors": [each.read()] for each in worker.artifacts.all()},
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, parts in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(parts)
    file.seek(0)
    return file


def _about(worker: Worker) -> dict[str, Any]:
    place = "team__name", "role__name", "employer"
    return Worker.objects.values("code", "name", *place, "left_on").get(pk=worker.pk) | {
        "history": list(worker.postings.values("since", *place)),
        "aliases": list(worker.aliases.values("kind", "value", "since", "until")),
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
    tags = worker.assignments.values("tag")
    first_ms, last_ms = TagHour.objects.filter(tag__in=tags).aggregate(Min("first_ms"), Max("last_ms")).values()
    rest = Period.of_fixes(first_ms, last_ms) if first_ms else None
    while rest:
        day = Period(rest.start, min(rest.end, rest.start + timedelta(days=1)))
        time = pl.col("t_ms").cast(pl.Datetime("ms", "UTC"))
        rows = worn_fixes(worker.pk, day).select(time, "floor", pl.col("x_mm", "y_mm", "z_mm") / 1000)
        yield rows.write_csv(include_header=False, float_precision=3).encode()
        rest = Period(day.end, rest.end)


def _recording(worker: Worker, pk: int) -> Iterator[bytes]:
    values = worker.recordings.get(pk=pk).read().acceleration_mps2
    rows = pl.DataFrame(np.c_[np.arange(len(values)) / HZ, values], ["time", "ax", "ay", "az"])
    yield rows.write_csv(float_precision=4).encode()


def erase(worker: Worker) -> None:
    """With the positions of every tag while they had it. What is summed over whole teams may keep their part."""
    site = worker.site
    with changing(site, "A worker was erased"):
        held = list(worker.assignments.filter(IN_FORCE).select_related("tag"))
        changes = []
        for each in held:
            worn = pl.col("t_ms").is_between(to_ms(each.start), to_ms(each.end), "left")
            stored = store.in_period(TraceBlock.objects.filter(tag=each.tag_id), each.period).select_related("floor")
            changes += rewrite(site, stored.iterator(50), lambda fixes, worn=worn: fixes.filter(~worn))  # type: ignore[misc]
            site.labelled_paths.filter(tag=each.tag.code, start__range=(each.start, each.end)).delete()
        forget_lines_of(worker)
        for upload in site.uploads.exclude(rejects=""):
            upload.rejects.delete()
        files: list[Any] = [*worker.artifacts.all(), *worker.uploads.exclude(file="")]
        aliases = list(worker.aliases.values_list("value", flat=True))
        logins = list(worker.memberships.values_list("user", flat=True))
        LedgerWeek.objects.filter(site=site, week__in=worker.shifts.values("week")).delete()
        worker.shifts.all().discard()
        worker.uploads.all().delete()
        worker.delete()
        for owner in files:
            owner.file.delete(save=False)
        gone = User.objects.filter(pk__in=logins, memberships=None, is_superuser=False)
        _strike_out(site, [worker.code, worker.name, *aliases, *chain(*gone.values_list("username", "email"))])
        gone.delete()
        settle_around(held)
        tags_changed(site, *changes)
        names_changed(site)
        settle_stand_ins(site)


def _strike_out(site: Site, words: list[str]) -> None:
    """Where uploads' notes and the log mention them. A bare number might be any count, and stays."""
    for word in (word for word in words if word and not word.isdecimal()):
        struck = partial(re.compile(rf"(?<![\w/]){re.escape(word)}(?![\w/])").sub, "(erased)")
        for pk, notes in site.uploads.exclude(notes=[]).values_list("pk", "notes"):
            if (left := [*map(struck, notes)]) != notes:
                site.uploads.filter(pk=pk).update(notes=left)
        for entry in site.log.filter(Q(who__contains=word) | Q(address__contains=word)):
            site.log.filter(pk=entry.pk).update(who=struck(entry.who)[:260], address=struck(entry.address)[:400])
