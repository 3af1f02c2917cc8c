"""Distances as people read them."""

METRES_PER_MILE = 1609.344
METRES_PER_FOOT = 0.3048
DASH = "\N{EN DASH}"


def unit_for(metres: float, units: str) -> tuple[str, float]:
    """The unit that suits a distance of this size, and its length in metres."""
    small, large = (("ft", METRES_PER_FOOT), ("mi", METRES_PER_MILE)) if units == "miles" else (("m", 1), ("km", 1000))
    return small if abs(metres) < 999.95 * small[1] else large


def distance_text(metres: float | None, units: str) -> str:
    if metres is None:
        return DASH
    name, length_m = unit_for(metres, units)
    value = metres / length_m
    decimals = 0 if not value or name == "ft" or abs(value) >= 1000 else 1 if name == "m" or abs(value) >= 100 else 2
    return f"{value:,.{decimals}f} {name}"
