from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_crews"),
    ]

    operations = [
        migrations.AlterField(
            model_name="token",
            name="scope",
            field=models.CharField(
                choices=[("full", "Do all that I can"), ("read", "Only read"), ("ingest", "Only send live fixes")],
                default="full",
                max_length=10,
                verbose_name="may",
            ),
        ),
    ]
