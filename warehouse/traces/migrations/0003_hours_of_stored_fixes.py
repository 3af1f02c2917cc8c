from itertools import islice
from typing import Any

from django.db import migrations
from django.db.models import Max, Min


def summarise(apps: Any, schema_editor: Any) -> None:
    """From the blocks' own columns. Without minutes, such an hour is never judged parked, so no figure changes."""
    hours = apps.get_model("traces", "TagHour")
    blocks = apps.get_model("traces", "TraceBlock").objects
    published = blocks.filter(upload__imported_at__isnull=False, upload__undone_at=None).order_by()
    rows = published.values("site_id", "tag_id", "hour").annotate(
        first=Min("first_ms"), last=Max("last_ms"), most=Max("fixes")
    )
    unread = iter(list(rows))
    while part := list(islice(unread, 5000)):
        for row in part:
            first_ms, last_ms = row["first_ms"], row["last_ms"] = row.pop("first"), row.pop("last")
            row["heard"] = row["moving"] = (2 << (last_ms // 60_000 % 60)) - (1 << (first_ms // 60_000 % 60))
            row["fixes"] = row.pop("most")
        hours.objects.bulk_create(hours(**row) for row in part)


class Migration(migrations.Migration):
    dependencies = [("traces", "0002_crews"), ("uploads", "0001_initial")]
    operations = [migrations.RunPython(summarise, migrations.RunPython.noop)]
