"""Centre lines as a graph, and the shortest ways between places beside them.

A place counts as the nearest point of an aisle, since reaching for a bin is no walk. Aisles join wherever they touch
or cross, and across gaps as small as those of a drawing. A one-way aisle leads from its first end to its second.
"""

from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

JOIN_M = 0.25
REACH_M = 5.0
GRID_M = 1e-4
MAX_JUNCTIONS = 200_000
CACHED_DISTANCES = 20_000_000


class Unreachable(ValueError):
    def __init__(self, stop: int, reason: str) -> None:
        super().__init__(reason)
        self.stop = stop


class Aisles:
    """`parts` counts the networks that do not touch. With `has_traps`, one-way aisles cut a network in two."""

    def __init__(self, lines_m: ArrayLike) -> None:
        """Each line is x1, y1, x2, y2, and may have a fifth value that is true if it leads only in that direction."""
        rows = np.atleast_2d(np.asarray(lines_m, float))
        ends = rows[:, :4].reshape(-1, 2, 2)
        long_enough = np.hypot(*(ends[:, 1] - ends[:, 0]).T) > 10 * GRID_M
        if not long_enough.any():
            raise ValueError("There is no aisle with a length.")
        ends, one_way = ends[long_enough], rows[long_enough, 4:].sum(1) > 0
        self._origin_m = ends.min((0, 1)).round()  # map coordinates are too large for the grid
        edges, self._one_way = _directed(_noded(ends - self._origin_m), ends - self._origin_m, one_way)
        self._edges = shapely.linestrings(edges)
        self._tree = shapely.STRtree(self._edges)
        self._nodes_m, nodes = np.unique(shapely.get_coordinates(self._edges), axis=0, return_inverse=True)
        self._ends, self._lengths_m = nodes.reshape(-1, 2), shapely.length(self._edges)
        onward, back = (
            coo_array((lengths_m, tuple(self._ends.T)), (len(self._nodes_m),) * 2).tocsr()
            for lengths_m in (self._lengths_m, np.where(self._one_way, 0, self._lengths_m))
        )
        self._graph = onward.maximum(back.T)
        self._graph.eliminate_zeros()
        self.parts, self._part_of = connected_components(self._graph, directed=False)
        self._from = lru_cache(CACHED_DISTANCES // len(self._nodes_m) + 2)(
            lambda node: dijkstra(self._graph, indices=node)
        )

    @property
    def has_traps(self) -> bool:
        part_of = connected_components(self._graph, connection="strong")[1][self._ends]
        return bool(((part_of[:, 0] != part_of[:, 1]) & (self._lengths_m > JOIN_M)).any())

    def spots(self, xy_m: ArrayLike, slack_m: float = 0.01) -> np.ndarray:
        """For each place: its edge, how far along that, how far off, and how far it may be from the way it leads.

        A place that was measured needs some slack, or a step too far would cost a lap of a one-way loop.
        """
        points = shapely.points(np.asarray(xy_m, float).reshape(-1, 2) - self._origin_m)
        (_, edges), off_m = self._tree.query_nearest(points, return_distance=True, all_matches=False)
        along_m = shapely.line_locate_point(self._edges[edges], points)
        return np.array([edges, along_m, off_m, np.full(len(edges), slack_m)]).T

    def nearest_m(self, spots: np.ndarray) -> np.ndarray:
        """The x and y of each on its aisle."""
        points = shapely.line_interpolate_point(self._edges[spots[:, 0].astype(int)], spots[:, 1])
        return shapely.get_coordinates(points) + self._origin_m

    def distances_m(self, spots: np.ndarray, reach_m: np.ndarray | float = REACH_M) -> np.ndarray:
        """From each to each."""
        off_m, reach_m = np.broadcast_arrays(spots[:, 2], reach_m)
        if (far := np.flatnonzero(off_m > reach_m)).size:
            stop = int(far[0])
            raise Unreachable(stop, f"is {off_m[stop]:,.1f} m from the nearest aisle, over {reach_m[stop]:g} m")
        nodes = self._ends[spots[:, 0].astype(int)].ravel()
        if (apart := np.flatnonzero(self._part_of[nodes[::2]] != self._part_of[nodes[0]])).size:
            raise Unreachable(int(apart[0]), "is on an aisle that does not join the first stop's")
        found_m = self.between_m(spots, spots)
        if (cut_off := np.flatnonzero(np.isinf(found_m[0] + found_m[:, 0]))).size:
            raise Unreachable(int(cut_off[0]), "has no way there and back along the one-way aisles")
        return found_m

    def between_m(self, origins: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """From each origin to each goal, and infinite where there is no way."""
        exits, entries = (self._ends[each[:, 0].astype(int)].ravel() for each in (origins, goals))
        leaving_m, coming_m = self._to_ends_m(origins)[0].ravel(), self._to_ends_m(goals)[1].ravel()
        between_m = np.array([self._from(node)[entries] for node in exits.tolist()]).reshape(len(exits), len(entries))
        by_ends = between_m + coming_m + leaving_m[:, None]
        from_either = np.minimum(by_ends[::2], by_ends[1::2])
        return np.minimum(np.minimum(from_either[:, ::2], from_either[:, 1::2]), self._straight_m(origins, goals))

    def _to_ends_m(self, spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The way from each spot to the two ends of its edge, and the way from those to it."""
        edges, along_m = spots[:, 0].astype(int), spots[:, 1]
        ends_m = np.c_[along_m, self._lengths_m[edges] - along_m]
        barred = self._one_way[edges, None] & (ends_m > spots[:, 3:])
        return np.where(barred & [True, False], np.inf, ends_m), np.where(barred & [False, True], np.inf, ends_m)

    def _straight_m(self, origins: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """From each origin to each goal that it can reach without leaving its edge."""
        edges, onward_m = goals[:, 0].astype(int), goals[:, 1] - origins[:, 1:2]
        barred = self._one_way[edges] & (-onward_m > np.maximum(goals[:, 3], origins[:, 3:]))
        return np.where((edges == origins[:, :1]) & ~barred, np.abs(onward_m), np.inf)

    def way_m(self, spots: np.ndarray) -> np.ndarray:
        """The corners of the shortest way through spots that can reach each other, in their order."""
        ends, at_m = self._ends[spots[:, 0].astype(int)], self.nearest_m(spots)
        (leaving_m, coming_m), straight_m = self._to_ends_m(spots), self._straight_m(spots, spots)
        corners = [at_m[0]]
        for here in range(1, len(spots)):
            if np.isinf(straight_m[here - 1, here]):
                between_m, before = dijkstra(self._graph, indices=ends[here - 1], return_predecessors=True)
                total_m = between_m[:, ends[here]] + leaving_m[here - 1][:, None] + coming_m[here]
                start, goal = np.unravel_index(total_m.argmin(), total_m.shape)
                nodes = [ends[here, goal]]
                while (node := before[start, nodes[-1]]) >= 0:
                    nodes.append(node)
                corners.extend(self._nodes_m[nodes[::-1]] + self._origin_m)
            corners.append(at_m[here])
        return np.array(corners)


def _directed(edges: np.ndarray, lines: np.ndarray, one_way: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges, turned to lead the way that they may be walked, and which of them are one-way.

    Where lines lie on each other, whatever one of them allows is allowed.
    """
    if not one_way.any():
        return edges, np.zeros(len(edges), bool)
    tree = shapely.STRtree(shapely.linestrings(lines))
    edge, line = tree.query(shapely.points(edges.mean(1)), "dwithin", distance=2 * GRID_M)
    edge_heading, line_heading = (np.diff(each, axis=1)[:, 0] @ [1, 1j] for each in (edges[edge], lines[line]))
    cosine = np.cos(np.angle(edge_heading / line_heading))
    onward, back = (
        np.bincount(edge, (np.abs(cosine) > 0.9) & (~one_way[line] | (sign * cosine > 0)), len(edges)) > 0
        for sign in (1, -1)
    )
    return np.where((back & ~onward)[:, None, None], edges[:, ::-1], edges), onward != back


def _noded(ends: np.ndarray) -> np.ndarray:
    """Straight edges that meet only at their ends."""
    lines, tips = shapely.linestrings(ends), shapely.points(ends.reshape(-1, 2))
    tree = shapely.STRtree(lines)
    if (
        sum(len(tree.query(some, "intersects")[0]) for some in np.array_split(lines, len(lines) // 200 + 1))
        > 2 * MAX_JUNCTIONS
    ):
        raise ValueError(f"The aisles cross more than {MAX_JUNCTIONS:,} times. Give only the centre lines.")
    tip, line = tree.query(tips, "dwithin", distance=JOIN_M)
    short = ~shapely.intersects(lines[tip // 2], lines[line])
    gaps = shapely.get_coordinates(shapely.shortest_line(tips[tip[short]], lines[line[short]])).reshape(-1, 2, 2)
    # A bridge goes a little beyond the line, since rounding may leave a point on a slanted one just short of it.
    span = gaps[:, 1] - gaps[:, 0]
    gaps[:, 1] += 3 * GRID_M * span / np.maximum(np.hypot(*span.T), 1e-300)[:, None]
    whole = shapely.union_all(shapely.linestrings(np.r_[ends, gaps]), grid_size=GRID_M)
    corners, part = shapely.get_coordinates(shapely.get_parts(whole), return_index=True)
    return np.stack([corners[:-1], corners[1:]], 1)[part[1:] == part[:-1]]
