import datetime

import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0003_crews"),
        ("traces", "0002_crews"),
        ("uploads", "0003_crews"),
        ("workforce", "0002_phones"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Posting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "employer",
                    models.CharField(
                        blank=True, help_text="Such as an agency. Empty for your own staff.", max_length=100
                    ),
                ),
                ("since", models.DateField()),
            ],
            options={
                "ordering": ["since", "id"],
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="ends",
            field=models.CharField(
                choices=[
                    ("never", "It is their own"),
                    ("docked", "When it is put on a charger"),
                    ("put_down", "When it is put on a charger or left lying"),
                ],
                default="never",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="breaks",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="employer",
            field=models.CharField(
                blank=True, help_text="Such as an agency. Empty for your own staff.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="shift",
            name="breaks",
            field=models.JSONField(blank=True, default=list, help_text="Each as a start and an end, in ms since 1970."),
        ),
        migrations.AddField(
            model_name="shift",
            name="changed_at",
            field=models.DateTimeField(
                db_default=django.db.models.functions.datetime.Now(),
                help_text="When anything that a report says of it changed.",
            ),
        ),
        migrations.AddField(
            model_name="shift",
            name="employer",
            field=models.CharField(
                blank=True, help_text="Such as an agency. Empty for your own staff.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="shift",
            name="week",
            field=models.DateField(default=datetime.date(2001, 1, 1), help_text="The Monday up to that date."),
        ),
        migrations.AddField(
            model_name="shiftpattern",
            name="breaks",
            field=models.CharField(
                blank=True, help_text="As 10:00-10:30, with commas between several.", max_length=200
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="employer",
            field=models.CharField(
                blank=True, help_text="Such as an agency. Empty for your own staff.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="left_on",
            field=models.DateField(blank=True, help_text="The last day of someone who is archived.", null=True),
        ),
        migrations.AlterField(
            model_name="shift",
            name="basis",
            field=models.CharField(
                choices=[
                    ("roster", "Roster"),
                    ("pattern", "Pattern"),
                    ("activity", "Tag or phone activity"),
                    ("corrected", "Corrected"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="shift",
            name="team",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.team",
            ),
        ),
        migrations.AlterField(
            model_name="shift",
            name="worker",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="shifts",
                to="workforce.worker",
            ),
        ),
        migrations.AlterField(
            model_name="worker",
            name="team",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.team",
            ),
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("badge", "Badge"), ("wms", "WMS user"), ("id", "Earlier id")], max_length=10
                    ),
                ),
                ("value", models.CharField(max_length=100)),
                (
                    "since",
                    models.DateTimeField(default=datetime.datetime(2001, 1, 1, 0, 0, tzinfo=datetime.UTC)),
                ),
                (
                    "until",
                    models.DateTimeField(default=datetime.datetime(2200, 1, 1, 0, 0, tzinfo=datetime.UTC)),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="sites.site",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="uploads.upload",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aliases", to="workforce.worker"
                    ),
                ),
            ],
            options={
                "ordering": ["since", "id"],
            },
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "employer",
                    models.CharField(
                        blank=True, help_text="Such as an agency. Empty for your own staff.", max_length=100
                    ),
                ),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "replaces",
                    models.JSONField(
                        blank=True, default=list, help_text="The hours that the shift had, like `breaks`."
                    ),
                ),
                ("breaks", models.JSONField(blank=True, default=list)),
                ("cancelled", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now=True)),
                (
                    "site",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="%(class)ss",
                        to="workforce.team",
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
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="corrections", to="workforce.worker"
                    ),
                ),
            ],
            options={
                "ordering": ["-start"],
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="correction",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="workforce.correction",
            ),
        ),
        migrations.CreateModel(
            name="DeletedShift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("shift_id", models.BigIntegerField()),
                ("changed_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dismissal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "site",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"),
                ),
                (
                    "tag",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="traces.tag"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="JobRole",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "drives",
                    models.BooleanField(default=False, help_text="They may be on a ride-on truck that has no tag."),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="roles", to="sites.site"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="correction",
            name="role",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.jobrole",
            ),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="role",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.jobrole",
            ),
        ),
        migrations.AddField(
            model_name="shift",
            name="role",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.jobrole",
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="role",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.jobrole",
            ),
        ),
        migrations.AddIndex(
            model_name="shift",
            index=models.Index(fields=["site", "changed_at"], name="shift_by_change"),
        ),
        migrations.AddField(
            model_name="posting",
            name="role",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.jobrole",
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="team",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="%(class)ss",
                to="workforce.team",
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="upload",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="postings",
                to="uploads.upload",
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="worker",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="postings", to="workforce.worker"
            ),
        ),
        migrations.AddIndex(
            model_name="alias",
            index=models.Index(fields=["site", "value"], name="alias_by_value"),
        ),
        migrations.AddConstraint(
            model_name="alias",
            constraint=models.CheckConstraint(
                condition=models.Q(("until__gt", models.F("since"))), name="alias_has_a_length"
            ),
        ),
        migrations.AddIndex(
            model_name="deletedshift",
            index=models.Index(fields=["site", "changed_at"], name="deletion_by_change"),
        ),
        migrations.AddConstraint(
            model_name="jobrole",
            constraint=models.UniqueConstraint(
                fields=("site", "name"),
                name="role_name_is_unique",
                violation_error_message="There is already a role of this name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="correction",
            constraint=models.CheckConstraint(
                condition=models.Q(("end__gt", models.F("start"))), name="correction_has_a_length"
            ),
        ),
    ]
