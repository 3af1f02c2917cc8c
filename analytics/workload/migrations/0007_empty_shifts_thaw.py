from typing import Any

from django.db import migrations


def thaw(apps: Any, editor: Any) -> None:
    """A shift without data has no figures to protect, and can still take a late file."""
    shifts = apps.get_model("workforce", "Shift").objects
    shifts.filter(frozen=True, result__has_data=False, result__fixes=0).update(frozen=False)


class Migration(migrations.Migration):
    dependencies = [("workload", "0006_unreliable_shifts"), ("workforce", "0008_editions")]
    operations = [migrations.RunPython(thaw, migrations.RunPython.noop)]
