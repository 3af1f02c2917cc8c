import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("floors", "0001_initial"),
        ("sites", "0002_phones"),
        ("uploads", "0003_crews"),
    ]

    operations = [
        migrations.CreateModel(
            name="Zone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[("area", "Area"), ("charger", "Charger"), ("private", "Private")],
                        default="area",
                        max_length=10,
                    ),
                ),
                ("outline", models.JSONField(help_text="A GeoJSON polygon or multipolygon, in metres.")),
                (
                    "floor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="zones", to="floors.floor"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="zones", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="zones",
                        to="uploads.upload",
                    ),
                ),
            ],
            options={
                "ordering": ["floor_id", "name"],
            },
        ),
    ]
