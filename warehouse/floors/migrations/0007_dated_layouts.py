import django.db.models.deletion
from django.db import migrations, models

CASCADE = django.db.models.deletion.CASCADE
ID = {"auto_created": True, "primary_key": True, "serialize": False, "verbose_name": "ID"}


class Migration(migrations.Migration):
    dependencies = [("floors", "0006_one_way_aisles"), ("sites", "0005_privacy"), ("uploads", "0005_feeds")]

    operations = [
        migrations.CreateModel(
            name="LayoutChange",
            fields=[
                ("id", models.BigAutoField(**ID)),
                (
                    "kind",
                    models.CharField(
                        choices=[("zones", "Zones"), ("aisles", "Aisles"), ("locations", "Locations")], max_length=10
                    ),
                ),
                ("summary", models.CharField(max_length=255)),
                ("made_at", models.DateTimeField()),
                ("since", models.DateTimeField(blank=True, help_text="If it was given a date.", null=True)),
                (
                    "corrects",
                    models.BooleanField(help_text="It replaces what held between its start and when it was made."),
                ),
                ("site", models.ForeignKey("sites.site", CASCADE, related_name="layout_changes")),
                ("upload", models.OneToOneField("uploads.upload", CASCADE, blank=True, null=True, related_name="+")),
            ],
            options={"ordering": ["-id"]},
        ),
        migrations.CreateModel(
            name="ZoneVersion",
            fields=[
                ("id", models.BigAutoField(**ID)),
                ("since", models.DateTimeField(blank=True, null=True)),
                ("until", models.DateTimeField(blank=True, null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("area", "Area"), ("charger", "Charger"), ("private", "Private")],
                        default="area",
                        max_length=10,
                    ),
                ),
                (
                    "past",
                    models.CharField(
                        choices=[
                            ("kept", "Earlier positions are kept"),
                            ("purging", "Earlier positions are being deleted"),
                            ("purged", "Earlier positions are deleted"),
                        ],
                        default="kept",
                        help_text="Of a private zone.",
                        max_length=10,
                    ),
                ),
                (
                    "outline",
                    models.JSONField(
                        help_text="A GeoJSON polygon or multipolygon, in metres. Null removes it.", null=True
                    ),
                ),
                (
                    "succeeds_another",
                    models.BooleanField(default=False, help_text="It lies where a zone of another name did."),
                ),
                ("change", models.ForeignKey("floors.layoutchange", CASCADE, related_name="zone_versions")),
                ("site", models.ForeignKey("sites.site", CASCADE, related_name="zone_versions")),
                ("zone", models.ForeignKey("floors.zone", CASCADE, related_name="versions")),
            ],
            options={"ordering": ["zone__floor_id", "zone__name", "since"]},
        ),
        migrations.AddField("zone", "former_names", models.JSONField(blank=True, default=list)),
        migrations.AddField("aisle", "since", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("aisle", "until", models.DateTimeField(blank=True, null=True)),
        migrations.AddField(
            "aisle", "removed", models.BooleanField(default=False, help_text="This row takes the aisle away.")
        ),
        migrations.AddField(
            "aisle", "change", models.ForeignKey("floors.layoutchange", CASCADE, null=True, related_name="aisles")
        ),
    ]
