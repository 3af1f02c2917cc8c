import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
        ("workforce", "0002_phones"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="worker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="workforce.worker",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="kind",
            field=models.CharField(
                choices=[
                    ("import", "Import"),
                    ("analysis", "Analysis"),
                    ("training", "Training"),
                    ("personalising", "Personalising"),
                ],
                max_length=20,
            ),
        ),
    ]
