import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
        ("sites", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("traces", "Traces"),
                            ("roster", "Roster"),
                            ("assignments", "Tag assignments"),
                            ("anchors", "Anchor layout"),
                            ("labelled-paths", "Labelled paths"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("file", models.FileField(blank=True, upload_to="")),
                (
                    "plan",
                    models.FileField(
                        blank=True, help_text="The floor-plan image that came with an anchor layout.", upload_to=""
                    ),
                ),
                ("options", models.JSONField(blank=True, default=dict)),
                (
                    "mapping",
                    models.JSONField(blank=True, default=dict, help_text="The header that each field was read from."),
                ),
                ("new", models.BigIntegerField(default=0)),
                ("repeated", models.BigIntegerField(default=0)),
                ("rejections", models.JSONField(blank=True, default=list)),
                ("notes", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("imported_at", models.DateTimeField(blank=True, null=True)),
                ("undone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="upload", to="runs.run"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="sites.site"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("undone_at", None), ("imported_at__isnull", False), _connector="OR"),
                        name="only_imports_are_undone",
                    )
                ],
            },
        ),
    ]
