from typing import Any

from django.db import migrations


def keep_unworn_tags_out(apps: Any, schema_editor: Any) -> None:
    """On a site whose workers wear tags, the others have not counted, and no figure is to change."""
    worn = apps.get_model("workforce", "Assignment").objects.exclude(worker__origin="stand_in")
    apps.get_model("sites", "Site").objects.filter(pk__in=worn.values("site")).update(only_assigned_tags=True)


class Migration(migrations.Migration):
    dependencies = [("sites", "0006_standing_in"), ("workforce", "0009_joined_rows")]

    operations = [migrations.RunPython(keep_unworn_tags_out, migrations.RunPython.noop)]
