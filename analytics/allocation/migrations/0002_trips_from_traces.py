from typing import Any

from django.db import migrations
from django.db.models import F


def redo_summaries(apps: Any, schema_editor: Any) -> None:
    """Trips and visits are found in another way, so the next analysis splits jobs and surveys floors again."""
    apps.get_model("sites", "Site").objects.update(layout_revision=F("layout_revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("allocation", "0001_initial"), ("sites", "0005_privacy")]

    operations = [migrations.RunPython(redo_summaries, migrations.RunPython.noop)]
