"""Centre lines joined where people pass from one to another, and marked where they keep to one direction."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mlcore.alignment.centre_lines import ACROSS_COSINE, HALF_WIDTH_M, Strides, centre_lines_m, strides_of
from mlcore.alignment.findings import AisleNetwork
from mlcore.alignment.stops import Movements
from mlcore.routing.aisles import Aisles, Unreachable
from mlcore.runs import equal_runs, members

MAX_STRIDES, MIN_STRIDES, FLOOR_REACH_M = 400_000, 200, 3000.0
SAMPLE_M = 0.25
CORNER_M, LONGEST_LINK_M, SURE_LINK_WALKS = 4.0, 12.0, 3
MIN_CORNER_SINE = 0.3
MIN_STAY_S, MAX_CROSSINGS = 4, 300
SPUR_M = 1.5
MIN_ONE_WAY_PASSES, WRONG_WAY_SHARE, ONE_WAY_SITE_EDGES = 8.0, 0.06, 4
MIN_AVOIDED, DETOUR_M, DETOUR_SHARE, WALKS_TRIED = 3.0, 5.0, 0.1, 1500
SHUNNED_PASSES, SHUNNED_RATIO = 3.0, 5.0
SURE_SHARE, SURE_STRIDES = 0.9, 3000


def find_aisles(movements: Movements) -> list[AisleNetwork]:
    """For each floor that has traffic."""
    if not len(walks_m := movements.walks_m):
        return []
    ends = np.flatnonzero(np.isnan(walks_m)) + 1
    firsts = np.r_[0, ends[:-1]]
    floor_of_walk, networks = movements.floors.from_plane(walks_m[firsts].astype(complex))[0], []
    for floor in sorted(movements.floors.numbers):
        own = np.flatnonzero(floor_of_walk == floor)
        own = own[:: (ends - firsts)[own].sum() // MAX_STRIDES + 1]
        at_m = walks_m[members(firsts[own], ends[own])[0]].astype(complex)
        known = ~np.isnan(at_m)
        if known.sum() < MIN_STRIDES:
            continue
        at_m[known] = movements.floors.from_plane(at_m[known])[1]
        at_m[np.abs(at_m - complex(np.median(at_m[known].real), np.median(at_m[known].imag))) > FLOOR_REACH_M] = np.nan
        if network := _network(floor, strides_of(at_m)):
            networks.append(network)
    return networks


def _network(floor: int, strides: Strides) -> AisleNetwork | None:
    if not len(lines_m := centre_lines_m(strides)):
        return None
    edges_m = _main_part(_edges(_joined(lines_m, strides)))
    if not len(edges_m):
        return None
    edges_m = _main_part(edges_m[~_is_shunned(edges_m, strides)])
    edge, _ = nearest_lines(edges_m, strides.at_m, HALF_WIDTH_M)
    onward, back = _passes(edges_m, strides)
    edges_m = np.where((back > onward)[:, None], edges_m[:, ::-1], edges_m)
    onward, back = np.maximum(onward, back), np.minimum(onward, back)
    one_way = _one_way(edges_m, onward, back, strides)
    share = float((edge >= 0).mean())
    sure = share >= SURE_SHARE and len(edge) >= SURE_STRIDES
    return AisleNetwork(floor, _rows(edges_m, one_way), np.rint(onward + back).astype(int), share, sure)


def nearest_lines(lines_m: np.ndarray, at_m: np.ndarray, reach_m: float) -> tuple[np.ndarray, np.ndarray]:
    """For each place, the nearest of the lines with complex ends, or -1 if out of reach, and the point on it."""
    start_m, span_m = lines_m[:, 0], lines_m[:, 1] - lines_m[:, 0]
    counts = np.ceil(np.abs(span_m) / SAMPLE_M).astype(int).clip(1)
    step, line = members(np.zeros_like(counts), counts)
    samples_m = start_m[line] + span_m[line] * (step + 0.5) / counts[line]
    found = KDTree(_xy(samples_m)).query(_xy(at_m), distance_upper_bound=reach_m)[1]
    line = np.r_[line, -1][found]
    return line, _nearest_point(lines_m[line], at_m)


def _nearest_point(lines_m: np.ndarray, at_m: np.ndarray | complex) -> np.ndarray:
    start_m, span_m = lines_m[..., 0], lines_m[..., 1] - lines_m[..., 0]
    return start_m + span_m * ((at_m - start_m) / span_m).real.clip(0, 1)


def _xy(at_m: np.ndarray) -> np.ndarray:
    return np.stack([at_m.real, at_m.imag], -1)


def _rows(edges_m: np.ndarray, one_way: np.ndarray) -> np.ndarray:
    return np.c_[_xy(edges_m).reshape(-1, 4), one_way]


def _joined(lines_m: np.ndarray, strides: Strides) -> np.ndarray:
    """With lines drawn on to the corners at which people turn, and links across the other gaps that they cross.

    An aisle that ends just short of another stays a dead end if nobody passes there.
    """
    line, on_line_m = nearest_lines(lines_m, strides.at_m, HALF_WIDTH_M)
    on = np.flatnonzero(line >= 0)
    firsts, ends = equal_runs(strides.walk[on] * len(lines_m) + line[on])
    crossings = defaultdict(list)
    for run in np.flatnonzero(np.diff(strides.walk[on[firsts]]) == 0):
        before, after = sorted(on[[ends[run] - 1, ends[run]]], key=lambda stride: line[stride])
        # An outlier also leaps to the next aisle, but is soon back.
        stays = min(ends[run] - firsts[run], ends[run + 1] - firsts[run + 1]) >= MIN_STAY_S
        crossings[line[before], line[after]].append((on_line_m[before], on_line_m[after], stays))

    joined_m, links_m = lines_m.copy(), []
    part = np.arange(len(lines_m))
    for (one, other), rows in sorted(crossings.items(), key=lambda each: -len(each[1])):
        table = np.array(rows[:: len(rows) // MAX_CROSSINGS + 1])
        together = np.abs(table[:, :1] - table[:, 0]) < HALF_WIDTH_M
        busiest = together.sum(1).argmax()
        link_m, walks = table[busiest, :2], table[together[busiest], 2].real.sum()
        corner_m = _crossing_m(lines_m[one], lines_m[other])
        if np.abs(link_m - corner_m).max() < CORNER_M:
            for each in one, other:
                along = ((corner_m - joined_m[each, 0]) / (joined_m[each, 1] - joined_m[each, 0])).real
                if not 0 <= along <= 1:
                    joined_m[each, int(along > 1)] = corner_m
        elif abs(link_m[1] - link_m[0]) < LONGEST_LINK_M and (walks >= SURE_LINK_WALKS or part[one] != part[other]):
            links_m.append(link_m)
        else:
            continue
        part[part == part[other]] = part[one]
    return np.r_[joined_m, np.array(links_m, complex).reshape(-1, 2)]


def _crossing_m(one_m: np.ndarray, other_m: np.ndarray) -> complex:
    """Where the two lines would cross if they were endless, or infinity if they are nearly parallel."""
    span_m = one_m[1] - one_m[0]
    start, end = (other_m - one_m[0]) / span_m
    if abs((end - start).imag) < MIN_CORNER_SINE * abs(end - start):
        return complex(np.inf)
    return one_m[0] + span_m * (start + (end - start) * start.imag / (start - end).imag).real


def _edges(lines_m: np.ndarray) -> np.ndarray:
    """The lines cut at their junctions, without the stubs that stick out beyond those."""
    span_m = lines_m[:, 1] - lines_m[:, 0]
    # Rounding may leave an end just short of the line that it meets.
    lines_m = lines_m + 0.02 * np.exp(1j * np.angle(span_m))[:, None] * [-1, 1]
    parts = shapely.get_parts(shapely.union_all(shapely.linestrings(_xy(lines_m)), grid_size=0.001))
    edges_m = np.stack([shapely.get_coordinates(shapely.get_point(parts, end)) @ [1, 1j] for end in (0, -1)], 1)
    _, node, degree = np.unique(edges_m, return_inverse=True, return_counts=True)
    is_stub = (degree[node.reshape(-1, 2)].min(1) == 1) & (np.abs(edges_m[:, 1] - edges_m[:, 0]) < SPUR_M)
    return edges_m[~is_stub & (edges_m[:, 0] != edges_m[:, 1])]


def _main_part(edges_m: np.ndarray) -> np.ndarray:
    """Without short pieces that join nothing, which would capture the bins beside them."""
    if not len(edges_m):
        return edges_m
    nodes_m, node = np.unique(edges_m, return_inverse=True)
    ends = node.reshape(-1, 2)
    part = connected_components(coo_array((np.ones(len(ends)), tuple(ends.T)), (len(nodes_m),) * 2))[1][ends[:, 0]]
    lengths_m = np.bincount(part, np.abs(edges_m[:, 1] - edges_m[:, 0]))
    return edges_m[lengths_m[part] >= 0.1 * lengths_m.max()]


def _passes(edges_m: np.ndarray, strides: Strides) -> tuple[np.ndarray, np.ndarray]:
    """How often each edge was walked from its first end to its second, and back, in whole lengths of it."""
    edge, _ = nearest_lines(edges_m, strides.at_m, HALF_WIDTH_M)
    span_m = edges_m[:, 1] - edges_m[:, 0]
    along = (strides.step_m / span_m[edge]).real
    counted = (edge >= 0) & (np.abs(along * span_m[edge]) > ACROSS_COSINE * np.abs(strides.step_m))
    # A step back to a bin just passed breaks no rule.
    counted &= np.bincount(strides.walk, np.abs(strides.step_m))[strides.walk] > CORNER_M
    onward, back = (np.bincount(edge[counted], (sign * along[counted]).clip(0), len(edges_m)) for sign in (1, -1))
    return onward, back


def _is_shunned(edges_m: np.ndarray, strides: Strides) -> np.ndarray:
    """A short cut that people keep going round in both directions is a leap of the positions through a rack."""
    passes = np.add(*_passes(edges_m, strides))
    doubtful = (passes < SHUNNED_PASSES) & (np.abs(edges_m[:, 1] - edges_m[:, 0]) < LONGEST_LINK_M)
    _, node, degree = np.unique(edges_m, return_inverse=True, return_counts=True)
    doubtful &= degree[node.reshape(-1, 2)].min(1) > 1
    if not doubtful.any():
        return doubtful
    onward, back = _passes(edges_m, _avoided_ways(edges_m, strides))
    return doubtful & (np.minimum(onward, back) > 0.5) & (onward + back >= SHUNNED_RATIO * (1 + passes))


def _one_way(edges_m: np.ndarray, onward: np.ndarray, back: np.ndarray, strides: Strides) -> np.ndarray:
    """Those that are walked in one direction only, even by people who go a long way round for it.

    An aisle that is only ever of use in one direction is not one-way.
    """
    one_way = (onward >= MIN_ONE_WAY_PASSES) & (back <= WRONG_WAY_SHARE * onward)
    if one_way.any():
        avoided = _passes(edges_m, _avoided_ways(edges_m, strides))[1]
        avoided = avoided - 2 * back * min(1, WALKS_TRIED / len(np.unique(strides.walk)))
        one_way &= avoided >= MIN_AVOIDED
        # Where the site plainly has such rules, less evidence will do for its quiet aisles.
        if one_way.sum() >= ONE_WAY_SITE_EDGES:
            one_way = (onward >= MIN_ONE_WAY_PASSES / 4) & (back <= 2 * WRONG_WAY_SHARE * onward) & (avoided > 0.5)
    for edge in np.flatnonzero(one_way)[np.argsort(onward[one_way])]:
        if not Aisles(_rows(edges_m, one_way)).has_traps:
            break
        one_way[edge] = False
    return one_way


def _avoided_ways(edges_m: np.ndarray, strides: Strides) -> Strides:
    """The shortest ways between the ends of those walks that were clearly longer."""
    aisles = Aisles(_xy(edges_m).reshape(-1, 4))
    firsts, ends = equal_runs(strides.walk)
    walked_m = np.add.reduceat(np.abs(strides.step_m), firsts)
    ways_m = [np.full(1, np.nan, complex)]
    for walk in range(0, len(firsts), len(firsts) // WALKS_TRIED + 1):
        ends_m = strides.at_m[[firsts[walk], ends[walk] - 1]]
        allowed_m = (walked_m[walk] - DETOUR_M) / (1 + DETOUR_SHARE)
        if abs(ends_m[1] - ends_m[0]) > allowed_m:
            continue
        with suppress(Unreachable):
            if 0 < (shortest_m := aisles.distances_m(spots := aisles.spots(_xy(ends_m)))[0, 1]) < allowed_m:
                corners_m = aisles.way_m(spots) @ [1, 1j]
                along_m = np.r_[0, np.cumsum(np.abs(np.diff(corners_m)))]
                ways_m += [np.interp(np.arange(0, shortest_m), along_m, corners_m), ways_m[0]]
    return strides_of(np.concatenate(ways_m))
