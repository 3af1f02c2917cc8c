import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0003_crews"),
        ("traces", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="tag",
            name="kind",
            field=models.CharField(
                choices=[
                    ("worn", "Worn by people"),
                    ("ride_on", "On a ride-on truck"),
                    ("walk_behind", "On a walk-behind truck"),
                ],
                default="worn",
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="TagHour",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hour", models.IntegerField(help_text="Hours since 1970, in UTC.")),
                ("first_ms", models.BigIntegerField()),
                ("last_ms", models.BigIntegerField()),
                ("fixes", models.PositiveIntegerField()),
                ("heard", models.BigIntegerField()),
                ("moving", models.BigIntegerField(default=0)),
                ("parked", models.BigIntegerField(default=0)),
                ("docks", models.BigIntegerField(default=0)),
                ("rests", models.BigIntegerField(default=0)),
                (
                    "minutes",
                    models.BinaryField(
                        help_text="As `minutes.encode` makes it. Without it, the masks stay.", null=True
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hours",
                        to="traces.tag",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["site", "hour"], name="hours_by_site")],
                "constraints": [models.UniqueConstraint(fields=("tag", "hour"), name="one_summary_an_hour")],
            },
        ),
    ]
