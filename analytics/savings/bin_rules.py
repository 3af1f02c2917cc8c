"""A manager's change to bins' classes and locks."""

from collections.abc import Collection

from django.core.exceptions import ValidationError

from analytics.savings.renewing import renew_if_studied
from warehouse.jobs.bin_rules import bins_with_rules, matching, set_rules
from warehouse.sites.models import Site
from warehouse.web.editing import locked

MAX_PATTERNS = 5000


def change_rules(site: Site, patterns: Collection[str], bin_class: str | None, is_locked: bool | None) -> int:
    """Returns how many bins changed. A code or pattern that finds no bin changes nothing at all."""
    if bin_class is None and is_locked is None:
        raise ValidationError("Give a class, or say whether they are locked.")
    if len(patterns) > MAX_PATTERNS or sum("*" in each for each in patterns) > 50:
        raise ValidationError(f"Give at most {MAX_PATTERNS:,} codes, and 50 with a *. For more, upload the locations.")
    bins = matching(bins_with_rules(site), patterns)
    known = set(bins["key"])
    for pattern in patterns:
        if pattern.upper() not in known and matching(bins, [pattern]).is_empty():
            raise ValidationError(f"No location is like “{pattern}”.")
    with locked(site):
        if changed := set_rules(site, bins, bin_class, is_locked):
            renew_if_studied(site, "Bins' classes or locks changed")
    return changed
