"""Centre lines as a graph, and the shortest ways between places beside them.

A place counts as the nearest point of an aisle, since reaching for a bin is no walk. Aisles join wherever they touch
or cross, and across gaps as small as those of a drawing.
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
    def __init__(self, lines_m: ArrayLike) -> None:
        """Each line is x1, y1, x2, y2."""
        ends = np.asarray(lines_m, float).reshape(-1, 2, 2)
        ends = ends[np.hypot(*(ends[:, 1] - ends[:, 0]).T) > 10 * GRID_M]
        if not len(ends):
            raise ValueError("There is no aisle with a length.")
        self._origin_m = ends.min((0, 1)).round()  # map coordinates are too large for the grid
        self._edges = shapely.linestrings(_noded(ends - self._origin_m))
        self._tree = shapely.STRtree(self._edges)
        self._nodes_m, nodes = np.unique(shapely.get_coordinates(self._edges), axis=0, return_inverse=True)
        self._ends, self._lengths_m = nodes.reshape(-1, 2), shapely.length(self._edges)
        self._graph = coo_array((self._lengths_m, tuple(self._ends.T)), (len(self._nodes_m),) * 2).tocsr()
        self._graph = self._graph.maximum(self._graph.T)
        self.parts, self._part_of = connected_components(self._graph, directed=False)
        self._from = lru_cache(CACHED_DISTANCES // len(self._nodes_m) + 2)(
            lambda node: dijkstra(self._graph, indices=node)
        )

    def spots(self, xy_m: ArrayLike) -> np.ndarray:
        """For each place: its edge, how far along that, and how far off."""
        points = shapely.points(np.asarray(xy_m, float).reshape(-1, 2) - self._origin_m)
        (_, edges), off_m = self._tree.query_nearest(points, return_distance=True, all_matches=False)
        return np.array([edges, shapely.line_locate_point(self._edges[edges], points), off_m]).T

    def distances_m(self, spots: np.ndarray) -> np.ndarray:
        """Between every two."""
        edges, along_m, off_m = spots[:, 0].astype(int), spots[:, 1], spots[:, 2]
        if (far := np.flatnonzero(off_m > REACH_M)).size:
            raise Unreachable(int(far[0]), f"is {off_m[far[0]]:,.1f} m from the nearest aisle, over {REACH_M:g} m")
        nodes, to_end_m = self._ends[edges].ravel(), np.array([along_m, self._lengths_m[edges] - along_m]).T.ravel()
        if (apart := np.flatnonzero(self._part_of[nodes[::2]] != self._part_of[nodes[0]])).size:
            raise Unreachable(int(apart[0]), "is on an aisle that does not join the first stop's")
        by_ends = np.array([self._from(node)[nodes] for node in nodes.tolist()]) + to_end_m + to_end_m[:, None]
        from_either = np.minimum(by_ends[::2], by_ends[1::2])
        around_m = np.minimum(from_either[:, ::2], from_either[:, 1::2])
        return np.where(edges == edges[:, None], np.abs(along_m - along_m[:, None]), around_m)

    def way_m(self, spots: np.ndarray) -> np.ndarray:
        """The corners of the shortest way through spots that can reach each other, in their order."""
        edges, along_m = spots[:, 0].astype(int), spots[:, 1]
        at_m = shapely.get_coordinates(shapely.line_interpolate_point(self._edges[edges], along_m))
        to_end_m, corners = np.c_[along_m, self._lengths_m[edges] - along_m], [at_m[0]]
        for here in range(1, len(edges)):
            if edges[here] != edges[here - 1]:
                starts, goals = self._ends[edges[here - 1]], self._ends[edges[here]]
                between_m, before = dijkstra(self._graph, indices=goals, return_predecessors=True)
                total_m = between_m[:, starts] + to_end_m[here][:, None] + to_end_m[here - 1]
                goal, start = np.unravel_index(total_m.argmin(), total_m.shape)
                node = starts[start]
                while node >= 0:
                    corners.append(self._nodes_m[node])
                    node = before[goal, node]
            corners.append(at_m[here])
        return np.array(corners) + self._origin_m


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
