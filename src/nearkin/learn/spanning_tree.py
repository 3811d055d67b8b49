"""A minimum spanning tree without a matrix: Borůvka's method on nearest-neighbour search.

In each round every group of rows joins the nearest row outside it. Most find that row in the short
lists of neighbours made at the start. A further search is made only for rows whose whole list is
inside their own group, and only if they could still beat their group's best edge.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.learn.forest import Forest

if TYPE_CHECKING:
    from nearkin.search.index import Index

LIST_LENGTH = 12
ROWS_PER_MATRIX = 512


def spanning_tree(index: "Index", progress: bool) -> tuple[Integers, Integers, Floats]:
    """The two ends and the length of each edge. Fewer than n - 1, if some groups have no distance."""
    count = len(index)
    forest, exits = Forest(count), _Exits(index, progress)
    edges = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
    while (groups := forest.roots()).any():
        rows = exits.shortest(groups)
        if not len(rows):
            break
        targets, lengths = exits.targets[rows], exits.lengths[rows]
        # Edges can close a cycle only if they tie, so it does not matter which of them is dropped.
        is_new = forest.join(rows, targets)
        edges.append((rows[is_new], targets[is_new], lengths[is_new]))
    left, right, heights = zip(*edges, strict=True)
    return np.concatenate(left), np.concatenate(right), np.concatenate(heights)


class _Exits:
    """For each row, the nearest row of another group; or target -1, and a lower bound on its distance."""

    def __init__(self, index: "Index", progress: bool) -> None:
        self.index = index
        self.distances, self.neighbors = index.nearest(k=min(LIST_LENGTH, len(index) - 1), progress=progress)
        self.targets = self.neighbors[:, 0].astype(np.intp)
        self.lengths = self.distances[:, 0].astype(np.float64)
        self.places = np.zeros(len(index), np.intp)

    def shortest(self, groups: Integers) -> Integers:
        """The row with the shortest edge out, for one or more groups that have such an edge."""
        self._advance(groups)
        is_open = (self.targets < 0) & (self.lengths < self._best(groups))
        is_settled = np.bincount(groups[is_open], minlength=len(groups))[groups] == 0
        if len(self._winners(groups, is_settled)) * 8 < np.count_nonzero(np.bincount(groups)):
            # The largest group need not search: the others will find it.
            is_settled = groups != np.bincount(groups).argmax()
            is_open &= is_settled
            self.lengths[is_open] = np.inf
            self._search(np.argsort(groups, kind="stable"), groups, is_open)
        return self._winners(groups, is_settled)

    def _winners(self, groups: Integers, is_settled: NDArray[np.bool_]) -> Integers:
        rows = np.flatnonzero(is_settled & (self.targets >= 0) & (self.lengths == self._best(groups)))
        return rows[np.unique(groups[rows], return_index=True)[1]]

    def _advance(self, groups: Integers) -> None:
        """Move down each list, past the rows that have joined its owner's group."""
        rows = np.arange(len(groups))
        while len(rows := rows[(self.targets[rows] >= 0) & (groups[self.targets[rows]] == groups[rows])]):
            self.targets[rows] = -1
            self.places[rows] += 1
            rows = rows[self.places[rows] < self.neighbors.shape[1]]
            self.targets[rows] = self.neighbors[rows, self.places[rows]]
            self.lengths[rows] = self.distances[rows, self.places[rows]]

    def _best(self, groups: Integers) -> Floats:
        """For each row, the shortest known edge out of its group."""
        best = np.full(len(groups), np.inf)
        np.minimum.at(best, groups, np.where(self.targets >= 0, self.lengths, np.inf))
        return best[groups]

    def _search(self, rows: Integers, groups: Integers, is_open: NDArray[np.bool_]) -> None:
        """Search each half of `rows`, which are sorted by group, from the other half; then halve again."""
        borders = np.flatnonzero(np.diff(groups[rows])) + 1
        if not len(borders) or not len(queries := rows[is_open[rows]]):
            return
        if len(rows) <= ROWS_PER_MATRIX:
            block = self.index.subset(rows).distances(self.index.rows(queries))
            block[np.isnan(block) | (groups[queries, None] == groups[rows])] = np.inf
            self._offer(queries, rows[block.argmin(axis=1)], block.min(axis=1))
            return
        halves = np.split(rows, [borders[abs(borders - len(rows) // 2).argmin()]])
        for half, other in (halves, halves[::-1]):
            if len(queries := half[is_open[half]]):
                distances, nearest = self.index.subset(other).nearest(self.index.rows(queries), k=1)
                self._offer(queries, other[nearest[:, 0]], distances[:, 0])
                self._search(half, groups, is_open)

    def _offer(self, rows: Integers, targets: Integers, lengths: NDArray[np.floating]) -> None:
        is_shorter = lengths < self.lengths[rows]
        self.targets[rows[is_shorter]] = targets[is_shorter]
        self.lengths[rows[is_shorter]] = lengths[is_shorter]
