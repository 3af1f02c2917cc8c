import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("allocation", "0005_job_subtotals"), ("workforce", "0015_measured_revision")]

    operations = [
        migrations.AddField(
            "plan",
            "keeps_site_limits",
            models.BooleanField(default=False, help_text="For a shift and for a week, in place of a cap."),
        ),
        migrations.AddField(
            "plan",
            "only_needed",
            models.BooleanField(default=False, help_text="It takes no more people than the work needs."),
        ),
        migrations.AddField(
            "plan",
            "uses_trips",
            models.BooleanField(default=False, help_text="Jobs are picked together as the latest trips have them."),
        ),
        migrations.AddField(
            "seat",
            "max_m",
            models.FloatField(null=True, blank=True, help_text="What the site's limits leave for their jobs."),
        ),
        migrations.AddField(
            "seat",
            "heavy_days",
            models.PositiveSmallIntegerField(default=0, help_text="Of late, if they call for a rotation."),
        ),
        migrations.AddField(
            "seat",
            "rotate_with",
            models.ForeignKey(
                to="workforce.worker",
                on_delete=django.db.models.deletion.SET_NULL,
                null=True,
                blank=True,
                related_name="+",
            ),
        ),
        migrations.AddField(
            "plannedjob",
            "trip",
            models.PositiveIntegerField(null=True, blank=True, help_text="Its number among the site's planned trips."),
        ),
    ]
