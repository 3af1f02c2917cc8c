import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0002_phones"),
        ("trained", "0001_initial"),
        ("workforce", "0002_phones"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="artifact",
            name="site_has_a_model_once",
        ),
        migrations.AddField(
            model_name="artifact",
            name="worker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="artifacts",
                to="workforce.worker",
            ),
        ),
        migrations.AddField(
            model_name="choice",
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
            model_name="choice",
            name="method",
            field=models.CharField(default="adaptive", max_length=20),
        ),
        migrations.AddConstraint(
            model_name="artifact",
            constraint=models.UniqueConstraint(
                condition=models.Q(("worker", None)), fields=("site", "version"), name="site_has_a_model_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="artifact",
            constraint=models.UniqueConstraint(fields=("worker", "version"), name="worker_has_a_model_once"),
        ),
    ]
