from django.conf import settings
from django.db import migrations, models


def _login(about: str) -> models.ForeignKey:
    return models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", help_text=about
    )


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField("entry", "address", models.TextField(blank=True)),
        migrations.AddField("entry", "user", _login("Who did it.")),
        migrations.AddField("entry", "login", _login("Whom it names.")),
        migrations.AddField(
            "entry", "by_worker", models.BooleanField(default=False, help_text="The worker's own login did it.")
        ),
    ]
