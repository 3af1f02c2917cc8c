import re
from typing import Any

from django.conf import settings
from django.db import migrations, models

NAMES_A_LOGIN = re.compile(r"POST \S+/members/\S* (?:of (\S+)|(\S+) is now \w+|(\S+) was removed)")


def link_entries_to_logins(apps: Any, schema_editor: Any) -> None:
    """Entries had usernames only as text, each in a fixed place."""
    alias = schema_editor.connection.alias
    entries = apps.get_model("audit", "Entry").objects.using(alias)
    users = dict(apps.get_model(settings.AUTH_USER_MODEL).objects.using(alias).values_list("username", "pk"))
    for who in set(entries.values_list("who", flat=True)):
        entries.filter(who=who).update(user=users.get(who.partition(" (token “")[0]))
    for pk, address in list(entries.filter(address__contains="/members/").values_list("pk", "address")):
        if found := NAMES_A_LOGIN.fullmatch(address):
            entries.filter(pk=pk).update(login=users.get(found[found.lastindex or 0]))
    for pk, what in list(entries.filter(what__startswith="role of ").values_list("pk", "what")):
        username = what.removeprefix("role of ")
        entries.filter(pk=pk).update(what="role", address=f"of {username}", login=users.get(username))
    for own in apps.get_model("sites", "Membership").objects.using(alias).exclude(worker=None):
        here = entries.filter(site=own.site_id).filter(models.Q(worker=None) | models.Q(worker=own.worker_id))
        here.filter(user=own.user_id).update(worker=own.worker_id, by_worker=True)
        here.filter(login=own.user_id).update(worker=own.worker_id)


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_logins"), ("sites", "0007_public_ids")]

    operations = [migrations.RunPython(link_entries_to_logins, migrations.RunPython.noop)]
