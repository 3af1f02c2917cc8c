"""The layout of a small warehouse."""

import numpy as np

Box = tuple[float, float, float, float]  # left, bottom, right, top

WIDTH_M, DEPTH_M = 72.0, 42.0
AISLES_X_M = 22.0 + 5.2 * np.arange(10)
DOCKS_Y_M, FRONT_Y_M, BACK_Y_M = 4.0, 8.0, 39.5
CORRIDOR_X_M = 15.5
RACKS: list[Box] = [(x + 1.5, 10.0, x + 3.7, 37.5) for x in np.r_[AISLES_X_M[0] - 5.2, AISLES_X_M[:-1]].tolist()]
AREAS: dict[str, Box] = {"Packing": (2, 11, 13, 29), "Break room": (2, 32, 13, 40), "Docks": (18, 1, 70, 5.5)}
STORAGE: dict[str, Box] = {
    "Aisles 1 to 3": (18, 9, 35, 41),
    "Aisles 4 to 6": (35, 9, 50.6, 41),
    "Aisles 7 to 10": (50.6, 9, 71, 41),
}
CHARGERS: Box = (1, 1, 5, 4.5)
ANCHORS_M = [(x, y, 6.0) for y in (1.0, 21.0, 41.0) for x in (1.0, 24.6, 45.4, 71.0)]
BREAK_ROOM_M, RACK_M = 8 + 36j, 3 + 2.7j
BENCHES_M = {f"PACK-{number + 1}": complex(9, 13 + 3.5 * number) for number in range(5)}
# Each is on the rack face to the left of its aisle.
BINS_M = {
    f"{aisle + 1:02}-{slot + 1:02}": complex(round(x - 1.5, 1), 12 + slot)
    for aisle, x in enumerate(AISLES_X_M.tolist())
    for slot in range(24)
}
CENTRE_LINES_M = [
    *((x, FRONT_Y_M, x, BACK_Y_M) for x in (CORRIDOR_X_M, *AISLES_X_M.round(1).tolist())),
    *((CORRIDOR_X_M, y, round(float(AISLES_X_M[-1]), 1), y) for y in (FRONT_Y_M, BACK_Y_M)),
    *((place.real, place.imag, CORRIDOR_X_M, place.imag) for place in BENCHES_M.values()),
]


def route(start_m: complex, end_m: complex) -> np.ndarray:
    """Out of one aisle and into the next by the nearer cross aisle. The corridor beside the rooms is an aisle."""
    xs = [max(place.real, CORRIDOR_X_M) for place in (start_m, end_m)]
    if abs(xs[0] - xs[1]) < 1.5 and (xs[0] > CORRIDOR_X_M or abs(start_m - end_m) < 4):
        return np.array([start_m, end_m])
    y = FRONT_Y_M if start_m.imag + end_m.imag < FRONT_Y_M + BACK_Y_M else BACK_Y_M
    across = [xs[0] + 1j * y, xs[1] + 1j * y] if xs[0] != xs[1] else []
    return np.array([start_m, xs[0] + 1j * start_m.imag, *across, xs[1] + 1j * end_m.imag, end_m])
