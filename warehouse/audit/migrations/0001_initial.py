import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0004_jobs"),
        ("workforce", "0006_feeds"),
    ]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("who", models.CharField(max_length=260)),
                (
                    "act",
                    models.CharField(
                        choices=[("viewed", "Viewed"), ("exported", "Exported"), ("changed", "Changed")], max_length=10
                    ),
                ),
                ("what", models.CharField(max_length=100)),
                ("address", models.CharField(blank=True, max_length=400)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="log", to="sites.site"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="log",
                        to="workforce.worker",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["site", "id"], name="log_by_site")],
            },
        ),
    ]
