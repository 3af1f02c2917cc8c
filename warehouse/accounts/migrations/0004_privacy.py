import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_feeds"),
        ("sites", "0004_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="site",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="sites.site",
                verbose_name="on",
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="sso_subject",
            field=models.CharField(blank=True, help_text="The issuer, and who they are there.", max_length=600),
        ),
    ]
