from django.db import migrations


class Migration(migrations.Migration):
    # After the last migration that writes the field.
    dependencies = [("workforce", "0013_split_postings"), ("workload", "0006_unreliable_shifts")]

    operations = [migrations.RemoveField("shift", "edition")]
