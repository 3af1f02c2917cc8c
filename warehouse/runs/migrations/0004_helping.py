from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_feeds"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="kind",
            field=models.CharField(
                choices=[
                    ("import", "Import"),
                    ("analysis", "Analysis"),
                    ("helping", "Helping"),
                    ("training", "Training"),
                    ("personalising", "Personalising"),
                ],
                max_length=20,
            ),
        ),
    ]
