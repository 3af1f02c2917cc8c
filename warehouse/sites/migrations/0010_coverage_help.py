import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0009_feeds"),
    ]

    operations = [
        migrations.AlterField(
            model_name="site",
            name="min_coverage_percent",
            field=models.PositiveSmallIntegerField(
                default=80,
                help_text="A shift observed for less is marked, and stays out of rankings and averages.",
                validators=[django.core.validators.MaxValueValidator(100)],
                verbose_name="minimum coverage (%)",
            ),
        ),
    ]
