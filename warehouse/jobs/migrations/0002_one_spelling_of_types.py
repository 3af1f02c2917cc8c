from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Count, F


def join_spellings(apps: Any, schema_editor: Any) -> None:
    """Jobs whose types differ only in letter case get the commonest spelling, and their shifts are split again."""
    jobs, shifts = apps.get_model("jobs", "Job").objects, apps.get_model("workforce", "Shift").objects
    spellings = defaultdict(list)
    for site_id, spelling, _ in jobs.values_list("site", "type").annotate(count=Count("id")).order_by("-count", "type"):
        spellings[site_id, spelling.casefold()].append(spelling)
    for (site_id, _), (commonest, *others) in spellings.items():
        if others:
            misspelt = jobs.filter(site=site_id, type__in=others)
            shifts.filter(worker__in=misspelt.values("worker")).update(jobs_revision=F("jobs_revision") + 1)
            misspelt.update(type=commonest)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [migrations.RunPython(join_spellings, migrations.RunPython.noop)]
