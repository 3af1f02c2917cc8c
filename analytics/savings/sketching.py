"""A floor's aisles as a scenario would have them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

ALONG_M, PARALLEL, MIN_PIECE_M = 1.0, 0.95, 0.01

Corners = Sequence[Sequence[float]]


def with_new_aisle(lines: Sequence[Sequence], corners: Corners) -> list[Sequence]:
    return [*lines, *((*start, *end, False) for start, end in pairwise(corners) if start != end)]


def with_one_way(lines: Sequence[Sequence], corners: Corners) -> list[Sequence]:
    """The parts of aisles along which the corners lead can then be walked only in that direction."""
    for start, end in pairwise(complex(*corner) for corner in corners):
        if start != end:
            lines = [piece for line in lines for piece in _directed(line, start, end)]
    return list(lines)


def _directed(line: Sequence, start: complex, end: complex) -> list[Sequence]:
    """The line, cut where the drawn one begins and ends beside it."""
    origin, span = complex(*line[:2]), complex(*line[2:4]) - complex(*line[:2])
    heading, length_m = span / abs(span), abs(span)
    # Where the drawn ends lie: along the line as the real part, and beside it as the imaginary one.
    drawn = np.sort_complex((np.array([start, end]) - origin) / heading)
    first_m, last_m = drawn.real.clip(0, length_m).tolist()
    cosine = np.cos(np.angle((end - start) / heading))
    aside_m = np.interp([first_m, last_m], drawn.real, drawn.imag)
    if abs(cosine) < PARALLEL or last_m - first_m < MIN_PIECE_M or np.abs(aside_m).max() > ALONG_M:
        return [line]
    covered = (first_m, last_m, True) if cosine > 0 else (last_m, first_m, True)
    pieces = []
    for from_m, to_m, one_way in (0, first_m, line[4]), covered, (last_m, length_m, line[4]):
        one, other = origin + from_m * heading, origin + to_m * heading
        if abs(to_m - from_m) >= MIN_PIECE_M:
            pieces.append((*(round(each, 4) for each in (one.real, one.imag, other.real, other.imag)), one_way))
    return list(pieces)
