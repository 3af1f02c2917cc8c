from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_privacy"),
        ("sites", "0005_privacy"),
        ("workforce", "0006_feeds"),
    ]

    operations = [
        migrations.AddField(
            model_name="shift",
            name="frozen",
            field=models.BooleanField(
                default=False, help_text="Its fixes have expired, so it and its figures stay as they are."
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="pseudonym",
            field=models.CharField(blank=True, max_length=12),
        ),
        migrations.AddField(
            model_name="worker",
            name="shown_code",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(
                    models.When(models.Q(("pseudonym", ""), _negated=True), then="pseudonym"), default="code"
                ),
                output_field=models.CharField(max_length=100),
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="shown_name",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(
                    models.When(models.Q(("pseudonym", ""), _negated=True), then="pseudonym"),
                    models.When(models.Q(("name", ""), _negated=True), then="name"),
                    default="code",
                ),
                output_field=models.CharField(max_length=100),
            ),
        ),
    ]
