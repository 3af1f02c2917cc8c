from django.db import migrations

COPY = """UPDATE workforce_shift SET measured_revision =
    (SELECT revision FROM workload_shiftresult WHERE shift_id = workforce_shift.id)"""


class Migration(migrations.Migration):
    dependencies = [("workload", "0010_missing_tracks"), ("workforce", "0015_measured_revision")]

    operations = [migrations.RunSQL(COPY, migrations.RunSQL.noop)]
