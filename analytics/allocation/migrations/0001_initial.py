import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("sites", "0004_jobs"),
        ("workforce", "0005_jobs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ShiftBins",
            fields=[
                (
                    "shift",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="workforce.shift",
                    ),
                ),
                (
                    "costs",
                    models.JSONField(help_text="For each stop, its location and the mm that are put down to it."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JobShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("jobs", models.IntegerField(default=0)),
                ("lines", models.IntegerField(default=0)),
                ("distance_mm", models.BigIntegerField(default=0)),
                ("on_duty_ms", models.BigIntegerField(default=0)),
                ("observed_ms", models.BigIntegerField(default=0)),
                ("travel_ms", models.BigIntegerField(default=0)),
                ("routed_jobs", models.IntegerField(default=0)),
                ("routed_mm", models.BigIntegerField(default=0)),
                ("routed_travel_mm", models.BigIntegerField(default=0)),
                ("routed_travel_ms", models.BigIntegerField(default=0)),
                ("given_mm", models.BigIntegerField(default=0)),
                ("best_mm", models.BigIntegerField(default=0)),
                ("zone", models.CharField(blank=True, max_length=100)),
                (
                    "batch",
                    models.PositiveIntegerField(default=1, help_text="How many jobs were done in the same trip."),
                ),
                (
                    "whole",
                    models.BooleanField(default=False, help_text="All of it lies in the shift, and was observed."),
                ),
                ("ridden_mm", models.BigIntegerField()),
                ("status_seconds", models.JSONField()),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="jobs.job",
                    ),
                ),
                (
                    "shift",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shares", to="workforce.shift"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField()),
                ("shift", models.CharField(blank=True, max_length=40)),
                ("max_m", models.FloatField(blank=True, help_text="For each worker.", null=True)),
                (
                    "relief",
                    models.CharField(
                        choices=[
                            ("light", "A little less"),
                            ("strong", "Clearly less"),
                            ("none", "The same as others"),
                        ],
                        default="light",
                        max_length=10,
                    ),
                ),
                (
                    "compared_with",
                    models.CharField(
                        choices=[("present", "The present"), ("round_robin", "Round robin")], max_length=12
                    ),
                ),
                (
                    "distance_error",
                    models.FloatField(blank=True, help_text="Held out. Null without a history.", null=True),
                ),
                ("time_error", models.FloatField(blank=True, null=True)),
                ("held_out_jobs", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("approved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "approved_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="plans", to="sites.site"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hours", models.FloatField()),
                ("recent_m_per_hour", models.FloatField(blank=True, null=True)),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="allocation.plan"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workforce.worker"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="PlannedJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                ("type", models.CharField(blank=True, max_length=100)),
                ("lines", models.PositiveIntegerField()),
                ("distance_m", models.FloatField()),
                ("seconds", models.FloatField()),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="allocation.plan"
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="allocation.seat",
                    ),
                ),
                (
                    "seat",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="allocation.seat",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ShiftWork",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("jobs", models.IntegerField(default=0)),
                ("lines", models.IntegerField(default=0)),
                ("distance_mm", models.BigIntegerField(default=0)),
                ("on_duty_ms", models.BigIntegerField(default=0)),
                ("observed_ms", models.BigIntegerField(default=0)),
                ("travel_ms", models.BigIntegerField(default=0)),
                ("routed_jobs", models.IntegerField(default=0)),
                ("routed_mm", models.BigIntegerField(default=0)),
                ("routed_travel_mm", models.BigIntegerField(default=0)),
                ("routed_travel_ms", models.BigIntegerField(default=0)),
                ("given_mm", models.BigIntegerField(default=0)),
                ("best_mm", models.BigIntegerField(default=0)),
                ("revision", models.PositiveIntegerField()),
                ("jobs_revision", models.PositiveIntegerField()),
                ("layout_revision", models.PositiveIntegerField()),
                (
                    "shift",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="work", to="workforce.shift"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("jobs", models.IntegerField(default=0)),
                ("lines", models.IntegerField(default=0)),
                ("distance_mm", models.BigIntegerField(default=0)),
                ("on_duty_ms", models.BigIntegerField(default=0)),
                ("observed_ms", models.BigIntegerField(default=0)),
                ("travel_ms", models.BigIntegerField(default=0)),
                ("routed_jobs", models.IntegerField(default=0)),
                ("routed_mm", models.BigIntegerField(default=0)),
                ("routed_travel_mm", models.BigIntegerField(default=0)),
                ("routed_travel_ms", models.BigIntegerField(default=0)),
                ("given_mm", models.BigIntegerField(default=0)),
                ("best_mm", models.BigIntegerField(default=0)),
                ("type", models.CharField(blank=True, max_length=100)),
                ("zone", models.CharField(blank=True, max_length=100)),
                (
                    "shift",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tallies", to="workforce.shift"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BinDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField()),
                ("inputs", models.CharField(max_length=100)),
                ("data", models.BinaryField(help_text="Parquet of location, stops and mm.")),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("site", "date"), name="one_bin_day_a_date")],
            },
        ),
    ]
