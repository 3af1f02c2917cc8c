import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("floors", "0001_initial"),
        ("sites", "0001_initial"),
        ("uploads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="sites.site"
                    ),
                ),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="TraceBlock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hour", models.IntegerField(help_text="Hours since 1970, in UTC.")),
                ("first_ms", models.BigIntegerField()),
                ("last_ms", models.BigIntegerField()),
                ("fixes", models.PositiveIntegerField()),
                ("version", models.PositiveSmallIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                (
                    "floor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="blocks", to="floors.floor"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="blocks",
                        to="traces.tag",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="uploads.upload",
                    ),
                ),
                # Last, since SQLite reads through a large value to reach the columns after it.
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddConstraint(
            model_name="tag",
            constraint=models.UniqueConstraint(fields=("site", "code"), name="tag_code_is_unique"),
        ),
        migrations.AddIndex(
            model_name="traceblock",
            index=models.Index(
                fields=["tag", "hour", "upload", "site", "first_ms", "last_ms", "fixes"], name="block_spans"
            ),
        ),
        migrations.AddConstraint(
            model_name="traceblock",
            constraint=models.UniqueConstraint(fields=("upload", "tag", "floor", "hour"), name="one_block_an_hour"),
        ),
        migrations.AddConstraint(
            model_name="traceblock",
            constraint=models.CheckConstraint(
                condition=models.Q(("first_ms__lte", models.F("last_ms"))), name="block_is_in_order"
            ),
        ),
    ]
