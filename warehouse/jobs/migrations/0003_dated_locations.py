import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_one_spelling_of_types"), ("floors", "0007_dated_layouts")]

    operations = [
        migrations.AddField(
            "locationsheet",
            "change",
            models.OneToOneField("floors.layoutchange", django.db.models.deletion.CASCADE, null=True, related_name="+"),
        )
    ]
