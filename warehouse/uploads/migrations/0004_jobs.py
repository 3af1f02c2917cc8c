from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("uploads", "0003_crews"),
    ]

    operations = [
        migrations.AlterField(
            model_name="upload",
            name="kind",
            field=models.CharField(
                choices=[
                    ("traces", "Traces"),
                    ("roster", "Roster"),
                    ("assignments", "Tag assignments"),
                    ("workers", "Workers"),
                    ("anchors", "Anchor layout"),
                    ("zones", "Zones"),
                    ("aisles", "Aisles"),
                    ("locations", "Locations"),
                    ("jobs", "Jobs"),
                    ("labelled-paths", "Labelled paths"),
                    ("recordings", "Phone recording"),
                ],
                max_length=20,
            ),
        ),
    ]
