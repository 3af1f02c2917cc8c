from django.apps.registry import Apps
from django.db import migrations, models


def count_again(apps: Apps, schema_editor: object) -> None:
    apps.get_model("proof", "Baseline").objects.update(terms="")
    apps.get_model("proof", "Change").objects.update(inputs="")


class Migration(migrations.Migration):
    dependencies = [("proof", "0001_initial")]

    operations = [
        migrations.RemoveField("baseline", "depots"),
        migrations.AddField(
            "baseline",
            "drop_offs",
            models.JSONField(default=list, help_text="Each is a floor's id, and the fields of a `FoundDropOff`."),
        ),
        migrations.AddField(
            "amounts",
            "other_work_m",
            models.FloatField(default=0, help_text="The part of that in put-aways and other jobs without picks."),
        ),
        migrations.AlterField(
            "result",
            "travel_share",
            models.FloatField(blank=True, help_text="Of the walking before, that was travel to pick.", null=True),
        ),
        migrations.RunPython(count_again, migrations.RunPython.noop),
    ]
