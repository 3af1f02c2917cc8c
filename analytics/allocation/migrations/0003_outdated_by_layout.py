from typing import Any

from django.db import migrations
from django.db.models import F


def keep_outdated(apps: Any, schema_editor: Any) -> None:
    """A change of the layout now raises the revision of the jobs of the shifts that it bears on."""
    shifts = apps.get_model("workforce", "Shift").objects
    outdated = shifts.filter(work__layout_revision__lt=F("site__layout_revision"))
    outdated.update(jobs_revision=F("jobs_revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("allocation", "0002_trips_from_traces"), ("workforce", "0005_jobs")]

    operations = [migrations.RunPython(keep_outdated)]
