import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0002_phones"),
        ("uploads", "0002_phones"),
        ("workforce", "0002_phones"),
    ]

    operations = [
        migrations.CreateModel(
            name="Recording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "purpose",
                    models.CharField(
                        choices=[("walk", "A walk to learn from"), ("shift", "A shift at work")], max_length=10
                    ),
                ),
                ("start", models.DateTimeField(blank=True, help_text="By the phone's clock.", null=True)),
                ("end", models.DateTimeField(blank=True, null=True)),
                ("seconds", models.FloatField()),
                ("walking_s", models.FloatField()),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[("gps", "GPS"), ("speed", "Its speed column"), ("length", "Its length")],
                        max_length=10,
                    ),
                ),
                (
                    "labelled_s",
                    models.FloatField(help_text="Of walking whose speed or length the recording itself gives."),
                ),
                ("length_m", models.FloatField(blank=True, null=True)),
                ("rate_hz", models.FloatField()),
                ("has_gravity", models.BooleanField()),
                ("fingerprint", models.CharField(help_text="Of the accelerations alone.", max_length=64)),
                ("version", models.PositiveSmallIntegerField(default=1)),
                ("sha256", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="recording", to="uploads.upload"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="workforce.worker",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["worker", "end", "start", "purpose"], name="recording_by_worker")],
                "constraints": [
                    models.UniqueConstraint(fields=("worker", "fingerprint"), name="worker_has_a_recording_once"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("purpose", "walk"),
                            models.Q(("end__gt", models.F("start")), ("start__isnull", False)),
                            _connector="OR",
                        ),
                        name="shift_recording_is_dated",
                    ),
                ],
            },
        ),
    ]
