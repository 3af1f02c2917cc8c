"""Keeping the ledger's weeks up to date."""

import hashlib
import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from django.db.models import Count, Sum
from django.utils import timezone

from analytics.ledger.models import LedgerWeek
from analytics.ledger.parts import TALLIES, TOTALS
from warehouse.sites.models import Site


def keep_ledger(site: Site, writing: Callable[[], AbstractContextManager[Any]]) -> None:
    """Of the shifts that have begun, since the state of the others changes with the clock."""
    shifts = site.shifts.filter(start__lte=timezone.now()).order_by()
    weeks = shifts.values_list("week").annotate(Count("id"), Sum("id"), Sum("edition"))
    due = {week: f"{count} {ids} {editions}" for week, count, ids, editions in weeks}
    for part in TOTALS, TALLIES:
        stored, basis = LedgerWeek.objects.filter(site=site, part=part.name), part.basis(site)
        kept = {
            week for week, inputs in stored.filter(basis=basis).values_list("week", "inputs") if due.get(week) == inputs
        }
        with writing():
            stored.exclude(week__in=due).delete()
        for week in sorted(due.keys() - kept, reverse=True):
            rows = part.fetch(site, shifts.filter(date__range=(week, week + timedelta(days=6))))
            rows.sort("stamp").write_parquet(file := io.BytesIO(), compression="lz4", statistics=False)
            data = file.getvalue()
            copy = {"basis": basis, "inputs": due[week], "data": data, "sha256": hashlib.sha256(data).hexdigest()}
            with writing():
                LedgerWeek.objects.update_or_create(copy, site=site, part=part.name, week=week)
