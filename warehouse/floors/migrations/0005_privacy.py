from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("floors", "0004_feeds"),
    ]

    operations = [
        migrations.AddField(
            model_name="zone",
            name="past",
            field=models.CharField(
                choices=[
                    ("kept", "Earlier positions are kept"),
                    ("purging", "Earlier positions are being deleted"),
                    ("purged", "Earlier positions are deleted"),
                ],
                default="kept",
                help_text="Of a private zone.",
                max_length=10,
            ),
        ),
    ]
