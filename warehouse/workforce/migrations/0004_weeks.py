from datetime import timedelta
from typing import Any

from django.db import migrations


def fill_weeks(apps: Any, schema_editor: Any) -> None:
    shifts = apps.get_model("workforce", "Shift").objects
    for site_id, day in list(shifts.order_by().values_list("site", "date").distinct()):
        shifts.filter(site=site_id, date=day).update(week=day - timedelta(days=day.weekday()))


class Migration(migrations.Migration):
    dependencies = [("workforce", "0003_crews")]
    operations = [migrations.RunPython(fill_weeks, migrations.RunPython.noop)]
