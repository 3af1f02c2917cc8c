import django.core.validators
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0004_jobs"),
        ("workforce", "0006_feeds"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="membership",
            name="role_is_known",
        ),
        migrations.AddField(
            model_name="membership",
            name="all_teams",
            field=models.BooleanField(
                default=True, help_text="So that deleting someone's last team gives them none, not all."
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="teams",
            field=models.ManyToManyField(blank=True, related_name="+", to="workforce.team"),
        ),
        migrations.AddField(
            model_name="site",
            name="keep_fixes_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Also phones' recordings of shifts.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(2),
                    django.core.validators.MaxValueValidator(9000),
                ],
                verbose_name="keep positions (days)",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="keep_timelines_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Also single jobs.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(2),
                    django.core.validators.MaxValueValidator(9000),
                ],
                verbose_name="keep timelines (days)",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="keep_totals_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Also rosters and the access log.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(2),
                    django.core.validators.MaxValueValidator(9000),
                ],
                verbose_name="keep totals (days)",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="min_team_size",
            field=models.PositiveSmallIntegerField(
                default=5,
                help_text="Where only team totals are shown, a team's day needs this many people.",
                validators=[
                    django.core.validators.MinValueValidator(3),
                    django.core.validators.MaxValueValidator(1000),
                ],
                verbose_name="smallest team",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="retention_chosen",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="site",
            name="shows",
            field=models.CharField(
                choices=[
                    ("names", "Workers by name"),
                    ("pseudonyms", "Workers by pseudonym"),
                    ("teams", "Team totals only"),
                ],
                default="names",
                max_length=10,
                verbose_name="figures are shown for",
            ),
        ),
        migrations.AlterField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[
                    ("admin", "Admin"),
                    ("manager", "Manager"),
                    ("observer", "Observer"),
                    ("worker", "Worker"),
                    ("kiosk", "Kiosk"),
                ],
                default="manager",
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["admin", "manager", "observer", "worker", "kiosk"])),
                name="role_is_known",
            ),
        ),
    ]
