import io
from typing import Any

import polars as pl
from django.db import migrations

CELL = 0
KEYS = ("kind", "floor", "a", "b")


def join_zones(apps: Any, schema_editor: Any) -> None:
    """A file gave each of its zones a new id. Surveys that name an earlier id get the zone's lasting one."""
    days = apps.get_model("floor", "FloorDay").objects
    for site in apps.get_model("sites", "Site").objects.all():
        rows = list(site.zones.order_by("pk").values_list("pk", "floor", "name"))
        latest = {(floor, name): pk for pk, floor, name in rows}
        lasting = {pk: latest[floor, name] for pk, floor, name in rows if pk != latest[floor, name]}
        if not lasting:
            continue
        for pk in list(days.filter(site=site).values_list("pk", flat=True)):
            try:
                survey = pl.read_parquet(bytes(days.get(pk=pk).data))
            except pl.exceptions.PolarsError:  # `footwork verify` reports it
                continue
            joined = survey.with_columns(
                pl.when(pl.col("kind") == CELL).then(name).otherwise(pl.col(name).replace(lasting)).alias(name)
                for name in "ab"
            )
            if not joined.equals(survey):
                joined.group_by(KEYS).sum().sort(KEYS).write_parquet(file := io.BytesIO(), statistics=False)
                days.filter(pk=pk).update(data=file.getvalue())
        for pk in lasting:
            site.zones.filter(pk=pk).delete()


class Migration(migrations.Migration):
    dependencies = [("floor", "0001_initial"), ("floors", "0008_stored_layouts")]
    run_before = [("floors", "0009_lasting_zones")]

    operations = [migrations.RunPython(join_zones)]
