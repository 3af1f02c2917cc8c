import datetime

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import warehouse.sites.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.SlugField(
                        help_text="Short and permanent. It appears in addresses.", max_length=40, unique=True
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "timezone",
                    models.CharField(
                        max_length=64, validators=[warehouse.sites.models.validate_time_zone], verbose_name="time zone"
                    ),
                ),
                (
                    "units",
                    models.CharField(
                        choices=[("metres", "Metres and kilometres"), ("miles", "Feet and miles")],
                        default="metres",
                        max_length=10,
                    ),
                ),
                (
                    "min_coverage_percent",
                    models.PositiveSmallIntegerField(
                        default=80,
                        help_text="A shift observed for less reads “at least”, and stays out of rankings and averages.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="minimum coverage (%)",
                    ),
                ),
                (
                    "riding_speed_mps",
                    models.FloatField(
                        default=2.5,
                        help_text="Sustained speed above this is riding. Changing it analyses every shift again.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="riding speed (m/s)",
                    ),
                ),
                ("nightly_at", models.TimeField(default=datetime.time(3, 0), verbose_name="nightly analysis at")),
                ("simulated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["name", "id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("min_coverage_percent__lte", 100)), name="site_coverage_is_a_share"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("riding_speed_mps__range", (1, 10))), name="site_riding_speed_is_possible"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("admin", "Admin"), ("manager", "Manager")], default="manager", max_length=10
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="sites.site"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("site", "user"), name="one_role_per_site"),
                    models.CheckConstraint(
                        condition=models.Q(("role__in", ["admin", "manager"])), name="role_is_known"
                    ),
                ],
            },
        ),
    ]
