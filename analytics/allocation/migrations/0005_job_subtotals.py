"""Sums by type and zone together become sums by type and sums by zone, which is all that reports read."""

import django.db.models.deletion
from django.db import migrations, models

SUMS = (
    *("jobs", "lines", "distance_mm", "on_duty_ms", "observed_ms", "travel_ms"),
    *("routed_jobs", "routed_mm", "routed_travel_mm", "routed_travel_ms", "given_mm", "best_mm"),
)
ADD_UP = [
    f"""INSERT INTO allocation_jobsubtotal (site_id, shift_id, "grouping", name, {", ".join(SUMS)})
    SELECT site_id, shift_id, '{by}', "{by}", {", ".join(f"SUM({name})" for name in SUMS)}
    FROM allocation_tally GROUP BY shift_id, site_id, "{by}" ORDER BY shift_id"""
    for by in ("type", "zone")
]


class Migration(migrations.Migration):
    dependencies = [
        ("allocation", "0004_no_layout_revision"),
        ("sites", "0008_labour_cost"),
        ("workforce", "0014_no_editions"),
    ]

    operations = [
        migrations.CreateModel(
            name="JobSubtotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("jobs", models.IntegerField(default=0)),
                ("lines", models.IntegerField(default=0)),
                ("distance_mm", models.BigIntegerField(default=0)),
                ("on_duty_ms", models.BigIntegerField(default=0)),
                ("observed_ms", models.BigIntegerField(default=0)),
                ("travel_ms", models.BigIntegerField(default=0)),
                ("routed_jobs", models.IntegerField(default=0)),
                ("routed_mm", models.BigIntegerField(default=0)),
                ("routed_travel_mm", models.BigIntegerField(default=0)),
                ("routed_travel_ms", models.BigIntegerField(default=0)),
                ("given_mm", models.BigIntegerField(default=0)),
                ("best_mm", models.BigIntegerField(default=0)),
                ("grouping", models.CharField(choices=[("type", "Type"), ("zone", "Zone")], max_length=4)),
                ("name", models.CharField(blank=True, help_text="Of the type or the zone.", max_length=100)),
                (
                    "shift",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subtotals",
                        to="workforce.shift",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
        ),
        migrations.RunSQL(tuple(ADD_UP), migrations.RunSQL.noop),
        migrations.DeleteModel(
            name="Tally",
        ),
        migrations.AddIndex(
            model_name="jobsubtotal",
            index=models.Index(fields=["shift", "grouping"], name="subtotal_by_shift"),
        ),
    ]
