from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0003_crews"),
    ]

    operations = [
        migrations.AddField(
            model_name="site",
            name="jobs_matched_at",
            field=models.PositiveIntegerField(default=0, help_text="The revision of names that jobs were matched by."),
        ),
        migrations.AlterField(
            model_name="site",
            name="layout_revision",
            field=models.PositiveIntegerField(default=0, help_text="Rises with every change to zones, aisles or bins."),
        ),
    ]
