import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0004_jobs"),
        ("traces", "0003_hours_of_stored_fixes"),
        ("uploads", "0004_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="WrongClock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tag", models.CharField(max_length=100)),
                (
                    "offset_s",
                    models.FloatField(
                        blank=True, help_text="How far ahead. Null if its times are impossible.", null=True
                    ),
                ),
                ("seen_at", models.DateTimeField()),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="wrong_clocks",
                        to="sites.site",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="uploads.upload",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("site", "tag"), name="one_wrong_clock_a_tag")],
            },
        ),
    ]
