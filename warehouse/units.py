"""Distances as people read them."""

METRES_PER_MILE = 1609.344
METRES_PER_FOOT = 0.3048
DASH = "\N{EN DASH}"


def unit_for(metres: float, units: str) -> tuple[str, float]:
    """The unit that suits a distance of this size, and its length in metres."""
    small, large = (("ft", METRES_PER_FOOT), ("mi", METRES_PER_MILE)) if units == "miles" else (("m", 1), ("km", 1000))
    return small if abs(metres) < 999.5 * small[1] else large


def distance_text(metres: float | None, units: str, digits: int = 3) -> str:
    """To about that many significant digits, but no finer than a tenth of a metre, a foot or a hundredth of a km."""
    if metres is None:
        return DASH
    name, length_m = unit_for(metres, units)
    value = metres / length_m
    rounded = float(f"{value:.{max(digits, 3)}g}")
    finest = {"ft": 0, "m": 1}.get(name, 2) if value else 0
    decimals = min(finest, max(0, digits - len(str(int(abs(rounded))))))
    return f"{rounded if abs(value) >= 1000 else value:z,.{decimals}f} {name}".replace("-", "\N{MINUS SIGN}")
