import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("floors", "0002_crews"),
        ("sites", "0004_jobs"),
        ("uploads", "0004_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Aisle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("x1_m", models.FloatField()),
                ("y1_m", models.FloatField()),
                ("x2_m", models.FloatField()),
                ("y2_m", models.FloatField()),
                (
                    "floor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aisles", to="floors.floor"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aisles", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aisles",
                        to="uploads.upload",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [models.Index(fields=["floor", "upload"], name="aisle_by_upload")],
            },
        ),
    ]
