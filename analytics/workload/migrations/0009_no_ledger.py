from django.db import migrations


class Migration(migrations.Migration):
    """The ledger app is gone. Its table held only copies of results."""

    dependencies = [("workload", "0008_models_of_measured_data")]

    operations = [migrations.RunSQL("DROP TABLE IF EXISTS ledger_ledgerweek", migrations.RunSQL.noop)]
