from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workload", "0002_phones"),
    ]

    operations = [
        migrations.AddField(
            model_name="shiftresult",
            name="final",
            field=models.BooleanField(default=False, help_text="The time for late data has passed."),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="off_duty_s",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="on_duty_s",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="parked_s",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="uncertain_mm",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="uncertain_s",
            field=models.FloatField(default=0),
        ),
    ]
