import datetime

import django.db.models.deletion
from django.db import migrations, models

import warehouse.constraints


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sites", "0001_initial"),
        ("traces", "0001_initial"),
        ("uploads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Team",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="teams", to="sites.site"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(help_text="As in your rosters.", max_length=100, verbose_name="worker id")),
                ("name", models.CharField(blank=True, max_length=100)),
                (
                    "origin",
                    models.CharField(
                        choices=[("entered", "Entered"), ("imported", "Imported"), ("stand_in", "Stand In")],
                        default="entered",
                        max_length=10,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="workers", to="sites.site"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="workers",
                        to="workforce.team",
                    ),
                ),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("date", models.DateField(help_text="The local date on which it starts.")),
                ("name", models.CharField(help_text="Its pattern's name, else the part of the day.", max_length=40)),
                (
                    "basis",
                    models.CharField(
                        choices=[("roster", "Roster"), ("pattern", "Pattern"), ("activity", "Tag activity")],
                        max_length=10,
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(default=1, help_text="Rises with every change to the shift's inputs."),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shifts",
                        to="sites.site",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="shifts",
                        to="workforce.team",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shifts",
                        to="workforce.worker",
                    ),
                ),
            ],
            options={
                "ordering": ["start", "id"],
            },
        ),
        migrations.CreateModel(
            name="RosterEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("name", models.CharField(blank=True, max_length=100)),
                ("superseded", models.BooleanField(default=False)),
                (
                    "site",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="roster_entries", to="uploads.upload"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="roster_entries",
                        to="workforce.team",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="roster_entries",
                        to="workforce.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "planned_end",
                    models.DateTimeField(default=datetime.datetime(2200, 1, 1, 0, 0, tzinfo=datetime.UTC)),
                ),
                (
                    "site",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sites.site"),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="traces.tag",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="uploads.upload",
                    ),
                ),
                (
                    "roster_entry",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignment",
                        to="workforce.rosterentry",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="workforce.worker",
                    ),
                ),
            ],
            options={
                "ordering": ["start", "id"],
            },
        ),
        migrations.CreateModel(
            name="ShiftPattern",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=40)),
                ("starts_at", models.TimeField()),
                ("ends_at", models.TimeField()),
                (
                    "weekdays",
                    models.CharField(default="1234567", help_text="The days it starts on; 1 is Monday.", max_length=7),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="patterns", to="sites.site"
                    ),
                ),
            ],
            options={
                "ordering": ["starts_at", "name"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("site", "name"),
                        name="pattern_name_is_unique",
                        violation_error_message="There is already a shift of this name.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("starts_at", models.F("ends_at")), _negated=True),
                        name="pattern_has_a_length",
                        violation_error_message="The end must differ from the start.",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.UniqueConstraint(
                fields=("site", "name"),
                name="team_name_is_unique",
                violation_error_message="There is already a team of this name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                condition=models.Q(("origin", "stand_in"), _negated=True),
                fields=("site", "code"),
                name="worker_code_is_unique",
                violation_error_message="There is already a worker with this id.",
            ),
        ),
        migrations.AddIndex(
            model_name="shift",
            index=models.Index(fields=["site", "date"], name="shift_by_date"),
        ),
        migrations.AddIndex(
            model_name="shift",
            index=models.Index(fields=["site", "name"], name="shift_by_name"),
        ),
        migrations.AddIndex(
            model_name="shift",
            index=models.Index(fields=["worker", "end"], name="shift_by_worker"),
        ),
        migrations.AddConstraint(
            model_name="shift",
            constraint=models.CheckConstraint(
                condition=models.Q(("end__gt", models.F("start"))), name="shift_has_a_length"
            ),
        ),
        migrations.AddConstraint(
            model_name="shift",
            constraint=warehouse.constraints.NoOverlap(name="one_shift_at_a_time", per="worker"),
        ),
        migrations.AddIndex(
            model_name="rosterentry",
            index=models.Index(fields=["worker", "end"], name="roster_by_worker"),
        ),
        migrations.AddConstraint(
            model_name="rosterentry",
            constraint=models.CheckConstraint(
                condition=models.Q(("end__gt", models.F("start"))), name="roster_entry_has_a_length"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["tag", "end"], name="assignment_by_tag"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["worker", "end"], name="assignment_by_worker"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("end__gte", models.F("start")),
                    ("end__lte", models.F("planned_end")),
                    ("planned_end__gt", models.F("start")),
                ),
                name="assignment_is_in_order",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=warehouse.constraints.NoOverlap(name="tag_has_one_wearer", per="tag"),
        ),
    ]
