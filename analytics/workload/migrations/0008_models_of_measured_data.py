from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce


def note_tag_models(apps: Any, editor: Any) -> None:
    worn = apps.get_model("workforce", "Assignment").objects.filter(
        end__gt=F("start"),
        worker__shifts__start__lt=F("end"),
        worker__shifts__end__gt=F("start"),
        worker__shifts__frozen=False,
        worker__shifts__result__fixes__gt=0,
    )
    of_shift = (f"worker__shifts__{name}" for name in ("start", "end", "result__model__version"))
    hours: dict[tuple[int, str], set[int]] = defaultdict(set)
    for tag_id, start, end, shift_start, shift_end, version in worn.values_list("tag", "start", "end", *of_shift):
        first_s, last_s = max(start, shift_start).timestamp(), min(end, shift_end).timestamp() - 0.001
        hours[tag_id, version].update(range(int(first_s // 3600), int(last_s // 3600) + 1))
    for (tag_id, version), own in hours.items():
        apps.get_model("traces", "TagHour").objects.filter(tag=tag_id, hour__in=own).update(model_version=version)


def note_phone_models(apps: Any, editor: Any) -> None:
    results = apps.get_model("workload", "ShiftResult").objects.exclude(phone_version="")
    results = results.filter(
        shift__worker=OuterRef("worker"), shift__start__lt=OuterRef("end"), shift__end__gt=OuterRef("start")
    )
    version = Coalesce(Subquery(results.values("phone_version")[:1]), Value(""))
    apps.get_model("phones", "Recording").objects.update(model_version=version)


class Migration(migrations.Migration):
    dependencies = [
        ("workload", "0007_empty_shifts_thaw"),
        ("traces", "0005_model_version"),
        ("phones", "0002_model_version"),
    ]
    operations = [
        migrations.RunPython(note_tag_models, migrations.RunPython.noop),
        migrations.RunPython(note_phone_models, migrations.RunPython.noop),
    ]
