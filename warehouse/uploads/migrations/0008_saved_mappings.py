from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("uploads", "0007_expired_positions")]

    operations = [
        migrations.RenameModel("Reading", "SavedMapping"),
        migrations.AlterField(
            "savedmapping", "site", models.ForeignKey("sites.site", models.CASCADE, "saved_mappings")
        ),
        migrations.AlterField(
            "savedmapping", "upload", models.ForeignKey("uploads.upload", models.CASCADE, "saved_mappings")
        ),
    ]
