from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workforce", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="shift",
            name="basis",
            field=models.CharField(
                choices=[("roster", "Roster"), ("pattern", "Pattern"), ("activity", "Tag or phone activity")],
                max_length=10,
            ),
        ),
    ]
