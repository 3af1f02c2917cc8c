import django.core.validators
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0002_phones"),
        ("workforce", "0002_phones"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="membership",
            name="role_is_known",
        ),
        migrations.AddField(
            model_name="site",
            name="layout_revision",
            field=models.PositiveIntegerField(default=0, help_text="Rises with every change to the zones."),
        ),
        migrations.AddField(
            model_name="site",
            name="max_shift_km",
            field=models.FloatField(
                default=15,
                help_text="Whoever walks further in a shift is listed as overloaded.",
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1000),
                ],
                verbose_name="most per shift (km)",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="max_week_km",
            field=models.FloatField(
                default=60,
                help_text="The same, from Monday to Sunday.",
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1000),
                ],
                verbose_name="most per week (km)",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="names_revision",
            field=models.PositiveIntegerField(default=0, help_text="The same, for workers' ids and aliases."),
        ),
        migrations.AddField(
            model_name="site",
            name="parking_digest",
            field=models.CharField(blank=True, help_text="Of the chargers that parking was judged by.", max_length=64),
        ),
        migrations.AlterField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[("admin", "Admin"), ("manager", "Manager"), ("worker", "Worker"), ("kiosk", "Kiosk")],
                default="manager",
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["admin", "manager", "worker", "kiosk"])), name="role_is_known"
            ),
        ),
    ]
