import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("floors", "0008_stored_layouts")]

    operations = [
        migrations.RemoveIndex("aisle", "aisle_by_upload"),
        migrations.RemoveField("aisle", "upload"),
        migrations.AlterField(
            "aisle",
            "change",
            models.ForeignKey("floors.layoutchange", django.db.models.deletion.CASCADE, related_name="aisles"),
        ),
        migrations.RemoveField("zone", "kind"),
        migrations.RemoveField("zone", "outline"),
        migrations.RemoveField("zone", "past"),
        migrations.RemoveField("zone", "upload"),
        migrations.AddConstraint("zone", models.UniqueConstraint(fields=("floor", "name"), name="zone_name_is_unique")),
    ]
