import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0004_feeds"),
        ("workforce", "0005_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="dismissal",
            name="worker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="workforce.worker",
            ),
        ),
        migrations.AlterField(
            model_name="dismissal",
            name="tag",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="traces.tag"
            ),
        ),
    ]
