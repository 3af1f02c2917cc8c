"""The arithmetic that figures share."""

from datetime import datetime

from analytics.reporting.columns import SITE, Column
from analytics.reporting.figures import Formula
from warehouse.sites.models import Site
from warehouse.sites.public_ids import Kind


def ratio(amount: float | None, base: float | None, scale: float = 1) -> float | None:
    return scale * (amount or 0) / base if base else None


def metres_per_hour(distance_mm: float | None, seconds: float | None) -> float | None:
    return ratio(distance_mm, seconds, 3.6)


def per_hour(count: float, seconds: float) -> float | None:
    return ratio(count, seconds, 3600)


def metres_per(distance_mm: int, count: int) -> float | None:
    return distance_mm / count / 1000 if count else None


def kilograms(weight_g: float, weighed_lines: int) -> float | None:
    """Unknown, and not zero, where no line states a weight."""
    return round(weight_g / 1000, 3) if weighed_lines else None


def change(now: float | None, before: float | None) -> float | None:
    """0.1 is a tenth more."""
    return round(now / before - 1, 4) if before and now is not None else None


def metres(distance_mm: Column) -> Formula:
    return Formula(lambda mm: (mm or 0) / 1000, distance_mm)


def public_id(kind: Kind, pk: Column) -> Formula:
    return Formula(lambda site, pk: pk and site.public_id(kind, pk), SITE, pk)


def local_time(lookup: str) -> Formula:
    def in_zone(site: Site, instant: datetime | None) -> datetime | None:
        return instant and instant.astimezone(site.zone)

    return Formula(in_zone, SITE, Column(lookup))
