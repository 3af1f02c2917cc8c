"""Taking one worker out of the jobs."""

import json

from django.db.models import Q, QuerySet
from django.utils import timezone

from warehouse.jobs.clock import WmsClock
from warehouse.jobs.merging import settle_jobs
from warehouse.jobs.models import JobPart, Line
from warehouse.periods import from_ms
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import BY_WMS_USER, WorkerLookup


def forget_lines_of(worker: Worker) -> None:
    """Their done lines go from every upload's report, also an undone or replaced one. Open ones become nobody's.

    A line is theirs if its WMS user was theirs at its time.
    """
    names, clock, now, codes = WorkerLookup(worker.site), WmsClock.of(worker.site), timezone.now(), set()

    def is_theirs(line: Line) -> bool:
        at = from_ms(clock.corrected_ms(line.ms)) if line.ms else now
        return names.find(line.worker, at, BY_WMS_USER) == worker.pk

    for pk, code, stored in list(_parts_naming(worker).values_list("pk", "code", "lines")):
        lines = [Line(*each) for each in stored]
        left = [
            line._replace(worker="") if is_theirs(line) else line for line in lines if not (line.ms and is_theirs(line))
        ]
        if left != lines:
            codes.add(code)
            if left:
                JobPart.objects.filter(pk=pk).update(lines=left)
            else:
                JobPart.objects.filter(pk=pk).delete()
    settle_jobs(worker.site, sorted(codes))


def _parts_naming(worker: Worker) -> QuerySet[JobPart]:
    """The job parts that may name the worker, by a text search. SQLite keeps JSON's escapes, unlike PostgreSQL."""
    users = {worker.code, *worker.aliases.values_list("value", flat=True), *worker.jobs.values_list("user", flat=True)}
    texts = {json.dumps(user, ensure_ascii=escaped) for user in users for escaped in (True, False)}
    return JobPart.objects.filter(Q(*(("lines__icontains", text) for text in texts), _connector=Q.OR), site=worker.site)
