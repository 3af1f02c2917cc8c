from typing import Any

import django.db.models.deletion
import django.db.models.expressions
from django.db import migrations, models


def mark_shifts_without_data(apps: Any, schema_editor: Any) -> None:
    apps.get_model("workload", "ShiftResult").objects.filter(fixes=0).update(has_data=False)


class Migration(migrations.Migration):
    dependencies = [
        ("trained", "0002_phones"),
        ("workforce", "0002_phones"),
        ("workload", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="shiftresult",
            name="distance_adds_up",
        ),
        migrations.AddField(
            model_name="pin",
            name="phone_model",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="trained.artifact",
            ),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="has_data",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="in_place_s",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="on_foot_mm",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="on_foot_s",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="phone_model",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="trained.artifact",
            ),
        ),
        migrations.AddField(
            model_name="shiftresult",
            name="phone_version",
            field=models.CharField(blank=True, help_text="It outlives a deleted personal model.", max_length=60),
        ),
        migrations.AlterField(
            model_name="shiftresult",
            name="source",
            field=models.CharField(
                choices=[("tag", "Tag"), ("phone", "Phone"), ("tag+phone", "Tag and phone")],
                default="tag",
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="shiftresult",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "distance_mm",
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                django.db.models.expressions.CombinedExpression(
                                    models.F("unintentional_mm"), "+", models.F("short_range_mm")
                                ),
                                "+",
                                models.F("long_range_mm"),
                            ),
                            "+",
                            models.F("on_foot_mm"),
                        ),
                    )
                ),
                name="distance_adds_up",
            ),
        ),
        migrations.RunPython(mark_shifts_without_data, migrations.RunPython.noop),
    ]
