import datetime

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sites", "0007_public_ids"),
        ("uploads", "0006_earlier_readings"),
        ("workforce", "0011_public_ids"),
    ]

    operations = [
        migrations.CreateModel(
            name="Statement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "repeated_by",
                    models.JSONField(
                        blank=True, default=list, help_text="The ids of the later uploads that had it too."
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        help_text="A digest of the worker's id in the file, or of a tag's.", max_length=32
                    ),
                ),
                (
                    "matter",
                    models.CharField(
                        choices=[
                            ("listed", "Listed"),
                            ("name", "Name"),
                            ("team", "Team"),
                            ("role", "Role"),
                            ("employer", "Employer"),
                            ("badge", "Badge"),
                            ("wms", "Wms"),
                            ("tag", "Tag"),
                            ("left_on", "Last Day"),
                            ("wearer", "Wearer"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "start",
                    models.DateTimeField(default=datetime.datetime(2001, 1, 1, 0, 0, tzinfo=datetime.UTC)),
                ),
                ("digest", models.CharField(help_text="Of the values as the file had them.", max_length=32)),
                ("before", models.CharField(blank=True, max_length=100)),
                ("after", models.CharField(blank=True, max_length=100)),
            ],
        ),
        migrations.AlterModelOptions(
            name="posting",
            options={"ordering": ["since", "decided_at", "id"]},
        ),
        migrations.RemoveConstraint(
            model_name="shiftpattern",
            name="pattern_name_is_unique",
        ),
        migrations.AddField(
            model_name="jobrole",
            name="former_names",
            field=models.JSONField(blank=True, default=list, help_text="Files may still use these."),
        ),
        migrations.AddField(
            model_name="posting",
            name="decided_at",
            field=models.DateTimeField(default=datetime.datetime(2001, 1, 1, 0, 0, tzinfo=datetime.UTC)),
        ),
        migrations.AddField(
            model_name="posting",
            name="field",
            field=models.CharField(default="team_id", help_text="The one of PLACE that it decides.", max_length=10),
        ),
        migrations.AddField(
            model_name="posting",
            name="kind",
            field=models.CharField(
                choices=[("earlier", "Earlier"), ("stated", "Stated"), ("move", "Move")],
                default="stated",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="digest",
            field=models.CharField(blank=True, help_text="Of the row as the file had it.", max_length=32),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="placed_at",
            field=models.DateTimeField(
                default=datetime.datetime(2001, 1, 1, 0, 0, tzinfo=datetime.UTC),
                help_text="When a roster first gave this shift its team, role and employer.",
            ),
        ),
        migrations.AddField(
            model_name="rosterentry",
            name="repeats",
            field=models.ForeignKey(
                blank=True,
                help_text="The same row of an earlier file.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workforce.rosterentry",
            ),
        ),
        migrations.AddField(
            model_name="shiftpattern",
            name="added_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="shiftpattern",
            name="since",
            field=models.DateTimeField(default=datetime.datetime(2001, 1, 1, 0, 0, tzinfo=datetime.UTC)),
        ),
        migrations.AddField(
            model_name="shiftpattern",
            name="until",
            field=models.DateTimeField(default=datetime.datetime(2200, 1, 1, 0, 0, tzinfo=datetime.UTC)),
        ),
        migrations.AddField(
            model_name="shiftpattern",
            name="version_of",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="earlier_versions",
                to="workforce.shiftpattern",
            ),
        ),
        migrations.AddField(
            model_name="team",
            name="former_names",
            field=models.JSONField(blank=True, default=list, help_text="Files may still use these."),
        ),
        migrations.AddField(
            model_name="worker",
            name="works_until",
            field=models.DateTimeField(
                default=datetime.datetime(2200, 1, 1, 0, 0, tzinfo=datetime.UTC),
                help_text="When that day, or its night shift, ends.",
            ),
        ),
        migrations.AlterField(
            model_name="rosterentry",
            name="kind",
            field=models.CharField(
                choices=[
                    ("hours", "Hours"),
                    ("absence", "Absence"),
                    ("in", "Punch In"),
                    ("out", "Punch Out"),
                    ("punched", "Punched"),
                    ("lapsed", "Lapsed"),
                ],
                default="hours",
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="shiftpattern",
            constraint=models.UniqueConstraint(
                condition=models.Q(("version_of", None)),
                fields=("site", "name"),
                name="pattern_name_is_unique",
                violation_error_message="There is already a shift of this name.",
            ),
        ),
        migrations.AddField(
            model_name="statement",
            name="site",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="statements", to="sites.site"
            ),
        ),
        migrations.AddField(
            model_name="statement",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="statements", to="uploads.upload"
            ),
        ),
        migrations.AddField(
            model_name="statement",
            name="worker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="statements",
                to="workforce.worker",
            ),
        ),
        migrations.AddField(
            model_name="alias",
            name="statement",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workforce.statement",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="statement",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workforce.statement",
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="statement",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="workforce.statement",
            ),
        ),
    ]
