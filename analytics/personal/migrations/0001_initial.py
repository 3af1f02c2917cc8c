import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("phones", "0001_initial"),
        ("workforce", "0002_phones"),
    ]

    operations = [
        migrations.CreateModel(
            name="TagLesson",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seconds", models.FloatField(help_text="Of walking that both saw.")),
                ("clock_error_s", models.FloatField(help_text="How far the phone's clock was ahead of the tag's.")),
                (
                    "speeds",
                    models.BinaryField(
                        help_text="zlib of a little-endian float16 for each half second of the recording."
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tag_lessons",
                        to="phones.recording",
                    ),
                ),
                (
                    "shift",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workforce.shift"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("recording", "shift"), name="one_lesson_a_shift")],
            },
        ),
    ]
