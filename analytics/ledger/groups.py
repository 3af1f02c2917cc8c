"""Sums of the ledger's rows, with the names that their groups have now."""

from collections.abc import Iterable
from typing import Any

from warehouse.sites.models import Site

Row = dict[str, Any]

KEYS = {"worker": "worker_id", "team": "team_id", "role": "role_id", "day": "date"}


def key_of(group_by: str) -> str:
    return KEYS.get(group_by, group_by)


def named(site: Site, group_by: str, sums: Iterable[Row]) -> list[tuple[Row, Row]]:
    """Each group's keys beside its sums, in the order of their names. Those without a team or role come last."""
    key = key_of(group_by)
    found = {row[key]: row for row in sums}
    names: dict[Any, Row]
    if group_by == "worker":
        workers = site.workers.order_by("shown_code").values_list("pk", "shown_code", "shown_name")
        names = {
            pk: {"worker": code, "worker_name": name, "worker_id": site.public_id("worker", pk)}
            for pk, code, name in workers
        }
    elif group_by in ("team", "role"):
        groups = (site.teams if group_by == "team" else site.roles).order_by("name").values_list("pk", "name")
        names = {pk: {group_by: name} for pk, name in (*groups, (None, None))}
    else:
        names = {value: {key: value} for value in sorted(found.keys() - {None})}
    return [(keys, found[value]) for value, keys in names.items() if value in found]
