from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("uploads", "0005_feeds"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="reading",
            name="one_reading_a_shape",
        ),
    ]
