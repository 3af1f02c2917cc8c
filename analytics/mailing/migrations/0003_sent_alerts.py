from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mailing", "0002_follow_the_login")]

    operations = [
        migrations.RenameModel("Told", "SentAlert"),
        migrations.AlterField("sentalert", "site", models.ForeignKey("sites.site", models.CASCADE, "sent_alerts")),
    ]
