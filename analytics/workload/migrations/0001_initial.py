import django.db.models.deletion
import django.db.models.expressions
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0001_initial"),
        ("trained", "0001_initial"),
        ("workforce", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pin",
            fields=[
                (
                    "shift",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="pin",
                        serialize=False,
                        to="workforce.shift",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="trained.artifact",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ShiftSeries",
            fields=[
                (
                    "shift",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="series",
                        serialize=False,
                        to="workforce.shift",
                    ),
                ),
                ("start", models.DateTimeField(help_text="The shift's, when it was analysed.")),
                ("version", models.PositiveSmallIntegerField(default=1)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
                # Last, since SQLite reads through a large value to reach the columns after it.
                ("statuses", models.BinaryField(help_text="zlib of one status code a step.")),
                (
                    "steps",
                    models.BinaryField(
                        help_text="zlib of all the low bytes of the steps' millimetres, then the high bytes."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ShiftResult",
            fields=[
                (
                    "shift",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="result",
                        serialize=False,
                        to="workforce.shift",
                    ),
                ),
                ("revision", models.PositiveIntegerField(help_text="The shift's, when its inputs were read.")),
                ("source", models.CharField(default="tag", max_length=10)),
                ("fixes", models.PositiveIntegerField()),
                ("coverage", models.FloatField()),
                ("reliable", models.BooleanField()),
                ("noise_m", models.FloatField()),
                ("rate_hz", models.FloatField()),
                ("distance_mm", models.BigIntegerField(help_text="On foot.")),
                ("shared_error_m", models.FloatField()),
                ("independent_error_m", models.FloatField()),
                ("unobserved_m", models.FloatField()),
                ("unintentional_mm", models.BigIntegerField()),
                ("short_range_mm", models.BigIntegerField()),
                ("long_range_mm", models.BigIntegerField()),
                ("riding_mm", models.BigIntegerField()),
                ("stationary_s", models.FloatField()),
                ("unintentional_s", models.FloatField()),
                ("short_range_s", models.FloatField()),
                ("long_range_s", models.FloatField()),
                ("riding_s", models.FloatField()),
                ("no_signal_s", models.FloatField()),
                ("suspect_s", models.FloatField()),
                ("computed_at", models.DateTimeField(auto_now=True)),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="trained.artifact",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("coverage__range", (0, 1))), name="coverage_is_a_share"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "distance_mm",
                                django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        models.F("unintentional_mm"), "+", models.F("short_range_mm")
                                    ),
                                    "+",
                                    models.F("long_range_mm"),
                                ),
                            )
                        ),
                        name="distance_adds_up",
                    ),
                ],
            },
        ),
    ]
