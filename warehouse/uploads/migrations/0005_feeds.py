import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0004_jobs"),
        ("uploads", "0004_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="live",
            field=models.BooleanField(default=False, help_text="A day of a live feed, which grows."),
        ),
        migrations.AddField(
            model_name="upload",
            name="rejects",
            field=models.FileField(blank=True, help_text="The rejected rows as CSV, for a week.", upload_to=""),
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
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
                ("shape", models.CharField(help_text="A digest of the headers.", max_length=64)),
                ("options", models.JSONField()),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="readings", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="readings", to="uploads.upload"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("site", "kind", "shape"), name="one_reading_a_shape")],
            },
        ),
    ]
