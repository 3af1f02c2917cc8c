import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0004_jobs"),
        ("workforce", "0005_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="FloorDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField()),
                (
                    "inputs",
                    models.CharField(
                        help_text="It changes with the date's shifts and with the layout.", max_length=100
                    ),
                ),
                ("data", models.BinaryField(help_text="Parquet, as `survey.py` describes.")),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workforce.team",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workforce.worker",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["site", "date"], name="floor_day_by_date"),
                    models.Index(fields=["worker", "team", "site", "date", "inputs"], name="floor_day_by_whose"),
                ],
            },
        ),
    ]
