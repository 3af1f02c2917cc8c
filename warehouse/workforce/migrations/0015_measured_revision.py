from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("workforce", "0014_no_editions")]

    operations = [
        migrations.AddField(
            model_name="shift",
            name="measured_revision",
            field=models.PositiveIntegerField(
                blank=True, help_text="A copy of its result's, so that finding stale shifts takes no join.", null=True
            ),
        ),
        migrations.AddIndex(
            model_name="shift",
            index=models.Index(fields=["worker", "site", "date"], name="shift_by_worker_and_date"),
        ),
    ]
