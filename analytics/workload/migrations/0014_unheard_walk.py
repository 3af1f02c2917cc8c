from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workload", "0013_results_by_rowid"),
    ]

    operations = [
        migrations.AddField(
            model_name="shiftresult",
            name="unobserved_low_m",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="usual_mps",
            field=models.FloatField(blank=True, help_text="Null unless it was mostly unobserved.", null=True),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="usual_sd_mps",
            field=models.FloatField(blank=True, null=True),
        ),
    ]
