"""The order of a backlog's fixes where they all have one time."""

import numpy as np

from mlcore.runs import covered, equal_runs, members
from mlcore.traces.backlogs import Backlogs

LONGEST_HOP_M = 5.0  # so that outliers do not decide
MAX_ROUGHNESS = 0.8  # of an order that is believed, against a shuffled one
AT_REST_M = 0.6
HOP_POWER = 1.5  # above 1, so that a way there and back shares its fixes between both directions
MAX_TIE_SIZE = 1000  # since the time for rebuilding an order grows with the square of its fixes


def order_of_ties(t_s: np.ndarray, at_m: np.ndarray, rows: np.ndarray, backlogs: Backlogs) -> np.ndarray:
    """Indices that put fixes, sorted by time and then by place, in the order in which they were measured.

    `rows` says in which order they were given. That counts, or its reverse, if it makes a path. Else the places tell.
    """
    order = np.arange(len(t_s))
    starts, ends = equal_runs(t_s)
    tied = (ends - starts > 1) & covered(len(t_s), backlogs.starts, backlogs.ends)[starts]
    starts, ends = starts[tied], ends[tied]
    if not len(starts):
        return order
    index, tie = members(starts, ends)
    hops = np.flatnonzero(covered(len(t_s) - 1, starts - 1, ends))

    def sorted_by(key: np.ndarray) -> np.ndarray:
        changed = order.copy()
        changed[index] = index[np.lexsort((key, tie))]
        return changed

    def roughness_m(candidate: np.ndarray) -> float:
        return float(np.minimum(np.abs(np.diff(at_m[candidate])[hops]), LONGEST_HOP_M).mean())

    given = min(sorted_by(rows[index]), sorted_by(-rows[index]), key=roughness_m)
    shuffled = sorted_by(np.random.default_rng(0).random(len(index)))
    sorted_by_place = (np.diff(rows[index])[np.diff(tie) == 0] > 0).all()
    if not sorted_by_place and roughness_m(given) < max(MAX_ROUGHNESS * roughness_m(shuffled), AT_REST_M):
        return given
    return _rebuilt(at_m, shuffled, starts, ends)


def _rebuilt(at_m: np.ndarray, shuffled: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each tie as the most even path between the fixes around it. Ties of one size are done together."""
    order, sizes = shuffled.copy(), ends - starts
    for size in np.unique(sizes[sizes <= MAX_TIE_SIZE]):
        slots = starts[sizes == size, None] + np.arange(-1, size + 1)
        around = order[slots.clip(0, len(order) - 1)]
        # At an end of the trace, the path leads away from the one neighbour that it has.
        for end, other, at_edge in (0, -1, slots[:, 0] < 0), (-1, 0, slots[:, -1] == len(order)):
            for own in np.flatnonzero(at_edge):
                around[own, end] = around[own, np.abs(at_m[around[own]] - at_m[around[own, other]]).argmax()]
        # Jitter would look like a small walk if it were put in order.
        moves = at_m[around].std(axis=1) > AT_REST_M
        slots, around = slots[moves], around[moves]
        order[slots[:, 1:-1]] = np.take_along_axis(around, _even_paths(at_m[around]), 1)[:, 1:-1]
    return order


def _even_paths(at_m: np.ndarray) -> np.ndarray:
    """For each row, an order from its first place to its last with short and even hops, by cheapest insertion."""
    count, size = at_m.shape
    each = np.arange(count)[:, None]
    paths = np.tile([0, size - 1], (count, 1))
    for new in range(1, size - 1):
        path_m = at_m[each, paths]
        costs = np.abs(path_m - at_m[:, new, None]) ** HOP_POWER
        added = costs[:, :-1] + costs[:, 1:] - np.abs(np.diff(path_m)) ** HOP_POWER
        slot, slots = added.argmin(1)[:, None] + 1, np.arange(new + 2)
        paths = np.where(slots == slot, new, paths[each, np.minimum(slots - (slots > slot), new)])
    return paths
