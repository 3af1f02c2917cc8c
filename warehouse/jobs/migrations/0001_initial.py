import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0004_jobs"),
        ("uploads", "0004_jobs"),
        ("workforce", "0005_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="LocationSheet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("data", models.BinaryField(help_text="Parquet of location, floor, x and y.")),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="location_sheets", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="uploads.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                ("user", models.CharField(blank=True, help_text="What the WMS calls the worker.", max_length=100)),
                ("type", models.CharField(blank=True, max_length=100)),
                (
                    "start",
                    models.DateTimeField(blank=True, help_text="As stated, or else the first confirmation.", null=True),
                ),
                ("end", models.DateTimeField(blank=True, null=True)),
                ("line_count", models.PositiveIntegerField()),
                (
                    "stored_lines",
                    models.JSONField(help_text="Each is a location, a destination, a start, a time and a quantity."),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="sites.site",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="workforce.worker",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(fields=["site", "code"], name="job_by_code"),
                    models.Index(fields=["site", "end"], name="job_by_end"),
                    models.Index(fields=["worker", "end"], name="job_by_worker"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("end", None), ("start", None)), ("end__gte", models.F("start")), _connector="OR"
                        ),
                        name="job_is_open_or_dated",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="JobPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                ("lines", models.JSONField()),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="job_parts", to="uploads.upload"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["site", "code"], name="job_part_by_code")],
            },
        ),
    ]
