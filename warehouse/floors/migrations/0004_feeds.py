import datetime

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("floors", "0003_jobs"),
        ("sites", "0004_jobs"),
        ("uploads", "0004_jobs"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="anchor",
            name="anchor_is_listed_once",
        ),
        migrations.AddField(
            model_name="anchor",
            name="since",
            field=models.DateTimeField(default=datetime.datetime(2001, 1, 1, 0, 0, tzinfo=datetime.UTC)),
        ),
        migrations.AddIndex(
            model_name="anchor",
            index=models.Index(fields=["floor", "since", "upload"], name="anchor_by_version"),
        ),
        migrations.AddConstraint(
            model_name="anchor",
            constraint=models.UniqueConstraint(
                fields=("upload", "floor", "since", "code"), name="anchor_is_listed_once"
            ),
        ),
    ]
