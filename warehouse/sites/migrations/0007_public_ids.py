from typing import Any

from django.db import migrations, models

from warehouse.sites.public_ids import new_key


def give_each_site_its_own_key(apps: Any, schema_editor: Any) -> None:
    sites = apps.get_model("sites", "Site").objects.using(schema_editor.connection.alias)
    for pk in list(sites.values_list("pk", flat=True)):
        sites.filter(pk=pk).update(id_key=new_key())


class Migration(migrations.Migration):
    dependencies = [("sites", "0006_standing_in")]

    operations = [
        migrations.AddField(
            "site",
            "id_key",
            models.CharField(
                default=new_key, editable=False, help_text="The secret behind its public ids.", max_length=32
            ),
        ),
        migrations.RunPython(give_each_site_its_own_key, migrations.RunPython.noop),
    ]
