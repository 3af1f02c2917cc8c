import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0004_jobs"),
        ("uploads", "0004_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="LiveBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(max_length=40)),
                ("received_at", models.DateTimeField()),
                ("tags", models.PositiveIntegerField()),
                ("fixes", models.PositiveIntegerField()),
                ("rejections", models.JSONField(default=list)),
                ("data", models.BinaryField(help_text="Parquet of tag, floor, t_ms, x_mm, y_mm and z_mm.")),
                (
                    "site",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Expected",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=20)),
                ("by", models.TimeField(blank=True, help_text="Every day, in local time.", null=True)),
                (
                    "arrivals",
                    models.JSONField(default=list, help_text="The latest, in seconds since 1970, some hours apart."),
                ),
                ("since", models.DateTimeField(auto_now_add=True)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="expected", to="sites.site"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("site", "kind"), name="kind_is_expected_once")],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(db_index=False, max_length=40)),
                ("options", models.JSONField(blank=True, default=dict)),
                ("heard_at", models.DateTimeField(blank=True, help_text="When a live fix last came.", null=True)),
                (
                    "problem",
                    models.CharField(blank=True, help_text="Why live rows were last rejected.", max_length=400),
                ),
                ("problem_at", models.DateTimeField(blank=True, null=True)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="sites.site"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("site", "name"),
                        name="source_name_is_unique",
                        violation_error_message="There is already a source of this name.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="WatchedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField(help_text="Within the folder.")),
                ("stamp", models.CharField(help_text="Its size and the time of its last change.", max_length=60)),
                ("problem", models.CharField(blank=True, help_text="Why it was not taken in.", max_length=400)),
                ("seen_at", models.DateTimeField(auto_now=True)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="watched_files", to="sites.site"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="watched",
                        to="uploads.upload",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("site", "path"), name="watched_file_is_listed_once")],
            },
        ),
    ]
