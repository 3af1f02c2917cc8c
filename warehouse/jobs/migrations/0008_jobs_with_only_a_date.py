from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0007_bin_rules")]

    operations = [
        migrations.AddField(
            "job",
            "date_only",
            models.BooleanField(default=False, help_text="It has no time of day, so no trace is set beside it."),
        ),
    ]
