import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_stored_locations")]

    operations = [
        migrations.RemoveField("locationsheet", "upload"),
        migrations.AlterField(
            "locationsheet",
            "change",
            models.OneToOneField("floors.layoutchange", django.db.models.deletion.CASCADE, related_name="+"),
        ),
    ]
