from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="scope",
            field=models.CharField(
                choices=[("full", "Do all that I can"), ("read", "Only read")],
                default="full",
                max_length=10,
                verbose_name="may",
            ),
        ),
    ]
