import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0004_jobs"),
        ("workforce", "0005_jobs"),
        ("workload", "0004_time_on_duty"),
    ]

    operations = [
        migrations.CreateModel(
            name="ShiftTrack",
            fields=[
                (
                    "shift",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="track",
                        serialize=False,
                        to="workforce.shift",
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
        ),
    ]
