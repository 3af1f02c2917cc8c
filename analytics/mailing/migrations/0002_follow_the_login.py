from typing import Any

from django.db import migrations, models


def follow_the_login(apps: Any, schema_editor: Any) -> None:
    """Only an admin's other address is kept. Every other subscription had a copy of its login's."""
    Membership = apps.get_model("sites", "Membership")
    for each in apps.get_model("mailing", "Subscription").objects.select_related("user"):
        is_admin = Membership.objects.filter(site=each.site_id, user=each.user_id, role="admin").exists()
        if not (is_admin or each.user.is_superuser) or each.address.lower() == each.user.email.lower():
            each.address = ""
            each.save(update_fields=["address"])


class Migration(migrations.Migration):
    dependencies = [("mailing", "0001_initial"), ("sites", "0005_privacy")]

    operations = [
        migrations.AddField(
            model_name="subscription",
            name="problem",
            field=models.CharField(blank=True, help_text="Why the report that is due was not sent.", max_length=200),
        ),
        migrations.AddField(
            model_name="subscription",
            name="retry_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="subscription",
            name="address",
            field=models.EmailField(
                blank=True, help_text="Where an admin has it sent in place of their login's address.", max_length=254
            ),
        ),
        migrations.RunPython(follow_the_login),
    ]
