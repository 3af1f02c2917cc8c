from django.apps.registry import Apps
from django.db import migrations, models


def queue_shifts_without_tracks(apps: Apps, schema_editor: object) -> None:
    """Early versions stored no track. The next analysis measures those shifts again, which stores one."""
    shifts = apps.get_model("workforce", "Shift").objects.filter(series__isnull=False, track=None, frozen=False)
    shifts.update(revision=models.F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("workload", "0009_no_ledger"), ("workforce", "0014_no_editions")]

    operations = [migrations.RunPython(queue_shifts_without_tracks, migrations.RunPython.noop)]
