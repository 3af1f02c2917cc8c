from typing import Any

from django.db import migrations
from django.db.models import F

STATUSES = ("stationary", "unintentional", "short_range", "long_range", "riding", "no_signal", "suspect")


def fill_time_on_duty(apps: Any, schema_editor: Any) -> None:
    seconds = sum((F(f"{key}_s") for key in STATUSES), F("on_foot_s") + F("in_place_s"))
    apps.get_model("workload", "ShiftResult").objects.update(on_duty_s=seconds)


class Migration(migrations.Migration):
    dependencies = [("workload", "0003_crews")]
    operations = [migrations.RunPython(fill_time_on_duty, migrations.RunPython.noop)]
