from typing import Any

from django.db import migrations
from django.db.models import F
from django.db.models.functions import Now


def touch_unreliable_shifts(apps: Any, schema_editor: Any) -> None:
    """They are no longer ranked, so the BI feed must send their rows again."""
    shifts = apps.get_model("workforce", "Shift").objects.filter(result__reliable=False)
    shifts.update(changed_at=Now(), edition=F("edition") + 1)


class Migration(migrations.Migration):
    dependencies = [("workforce", "0008_editions"), ("workload", "0005_jobs")]

    operations = [migrations.RunPython(touch_unreliable_shifts, migrations.RunPython.noop)]
