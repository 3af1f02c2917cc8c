from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import F

from warehouse.periods import ALWAYS


def split_postings(apps: Any, schema_editor: Any) -> None:
    """A posting had all of team, role and employer. Now each has its own, decided in the order that they had."""
    model = apps.get_model("workforce", "Posting")
    postings = model.objects.using(schema_editor.connection.alias)
    stored, added = list(postings.order_by("id")), []
    for rank, posting in enumerate(stored, 1):
        posting.decided_at = ALWAYS.start + timedelta(seconds=rank)
        same = {name: getattr(posting, name) for name in ("worker_id", "upload_id", "since", "decided_at")}
        added += [model(field=name, **{name: getattr(posting, name)}, **same) for name in ("role_id", "employer")]
    postings.bulk_update(stored, ["decided_at"], batch_size=200)
    postings.update(role=None, employer="")
    postings.bulk_create(added, batch_size=500)


def date_leavers(apps: Any, schema_editor: Any) -> None:
    """Archiving used to cut aliases and assignments short. Now `works_until` ends them, so it can be lifted."""
    workers = apps.get_model("workforce", "Worker").objects.using(schema_editor.connection.alias)
    for worker in workers.exclude(left_on=None).select_related("site"):
        next_day = min(worker.left_on, ALWAYS.end.date()) + timedelta(days=1)
        midnight = datetime.combine(next_day, time(), ZoneInfo(worker.site.timezone))
        ends = worker.shifts.filter(date=worker.left_on).values_list("end", flat=True)
        end = min(max([midnight, *ends]), ALWAYS.end)
        workers.filter(pk=worker.pk).update(works_until=end)
        worker.aliases.filter(until=end).update(until=ALWAYS.end)
        cut = worker.assignments.filter(planned_end=end, roster_entry=None).exclude(ends="put_down")
        cut.update(planned_end=ALWAYS.end)
        worker.assignments.filter(start__gte=end).update(end=F("start"))


def date_patterns(apps: Any, schema_editor: Any) -> None:
    """Stored patterns were not added just now, so a further one changes a pattern that is set up."""
    patterns = apps.get_model("workforce", "ShiftPattern").objects.using(schema_editor.connection.alias)
    patterns.update(added_at=ALWAYS.start)


class Migration(migrations.Migration):
    dependencies = [("workforce", "0012_dated_people")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop) for step in (split_postings, date_leavers, date_patterns)
    ]
