import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("uploads", "0001_initial"),
        ("workforce", "0002_phones"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="worker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="uploads",
                to="workforce.worker",
            ),
        ),
        migrations.AlterField(
            model_name="upload",
            name="kind",
            field=models.CharField(
                choices=[
                    ("traces", "Traces"),
                    ("roster", "Roster"),
                    ("assignments", "Tag assignments"),
                    ("anchors", "Anchor layout"),
                    ("labelled-paths", "Labelled paths"),
                    ("recordings", "Phone recording"),
                ],
                max_length=20,
            ),
        ),
    ]
