from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("allocation", "0003_outdated_by_layout")]

    operations = [migrations.RemoveField("shiftwork", "layout_revision")]
