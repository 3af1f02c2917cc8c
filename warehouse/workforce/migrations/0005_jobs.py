from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workforce", "0004_weeks"),
    ]

    operations = [
        migrations.AddField(
            model_name="shift",
            name="jobs_revision",
            field=models.PositiveIntegerField(default=0, help_text="The same, for the jobs that were done in it."),
        ),
    ]
