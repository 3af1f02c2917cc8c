import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0001_initial"),
        ("uploads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LabelledPath",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "route",
                    models.CharField(
                        blank=True, help_text="Walks along the same route share this name.", max_length=100
                    ),
                ),
                ("length_m", models.FloatField(blank=True, null=True)),
                ("seconds", models.FloatField()),
                ("fixes", models.PositiveIntegerField()),
                ("has_statuses", models.BooleanField()),
                ("has_true_positions", models.BooleanField()),
                ("fingerprint", models.CharField(help_text="Of the fixes alone.", max_length=64)),
                (
                    "tag",
                    models.CharField(
                        blank=True, help_text="With `start`, for one cut from a stored trace.", max_length=100
                    ),
                ),
                ("start", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("version", models.PositiveSmallIntegerField(default=1)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labelled_paths",
                        to="sites.site",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labelled_paths",
                        to="uploads.upload",
                    ),
                ),
                # Last, since SQLite reads through a large value to reach the columns after it.
                ("data", models.BinaryField(help_text="A compressed .npz, without pickles.")),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["site", "fingerprint"], name="path_by_fingerprint")],
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("length_m__gte", 0)), name="path_length_is_not_negative")
                ],
            },
        ),
    ]
