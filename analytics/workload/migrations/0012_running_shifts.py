from typing import Any

from django.db import migrations, models
from django.db.models import F, OuterRef, Subquery
from django.utils import timezone


def outdate_shifts_not_over(apps: Any, schema_editor: Any) -> None:
    """Their results took the future for lost signal. They stay out of averages until they are measured again."""
    shifts = apps.get_model("workforce", "Shift").objects.filter(end__gt=timezone.now(), frozen=False)
    results = apps.get_model("workload", "ShiftResult").objects.filter(shift__in=shifts)
    results.update(measured_until=Subquery(shifts.filter(pk=OuterRef("shift")).values("start")))
    shifts.update(revision=F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("workload", "0011_measured_revisions")]

    operations = [
        migrations.AddField(
            model_name="shiftresult",
            name="measured_until",
            field=models.DateTimeField(
                blank=True,
                help_text="How far the figures reach in a shift that is not over. Null once it is.",
                null=True,
            ),
        ),
        migrations.AddIndex(
            model_name="shiftresult",
            index=models.Index(
                condition=models.Q(("measured_until__isnull", False)), fields=["measured_until"], name="result_not_over"
            ),
        ),
        migrations.RunPython(outdate_shifts_not_over, migrations.RunPython.noop),
    ]
