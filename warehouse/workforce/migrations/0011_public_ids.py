from typing import Any

from django.db import migrations, models
from django.db.models.functions import Now


def withdraw_primary_keys_from_the_feed(apps: Any, schema_editor: Any) -> None:
    """On a site with pseudonyms, BI clients get each shift again under its public id, and delete the old row."""
    alias, deleted = schema_editor.connection.alias, apps.get_model("workforce", "DeletedShift")
    deleted.objects.using(alias).update(public_id=models.F("shift_id"))
    shifts = apps.get_model("workforce", "Shift").objects.using(alias).filter(site__shows="pseudonyms")
    deleted.objects.using(alias).bulk_create(
        deleted(site_id=site_id, shift_id=pk, public_id=pk) for site_id, pk in shifts.values_list("site", "pk")
    )
    shifts.update(changed_at=Now())


class Migration(migrations.Migration):
    dependencies = [("sites", "0007_public_ids"), ("workforce", "0010_standing_in")]

    operations = [
        migrations.AddField(
            "deletedshift",
            "public_id",
            models.BigIntegerField(default=0, help_text="The id that the feed had for it."),
            preserve_default=False,
        ),
        migrations.RunPython(withdraw_primary_keys_from_the_feed, migrations.RunPython.noop),
    ]
