"""Minimum spanning trees, for single linkage: by Prim's method on a matrix, or Borůvka's without one.

In each of Borůvka's rounds, every group of rows joins the nearest row outside it. Most find that row in
the short lists of neighbours made at the start. A further search is made only for rows whose whole list
is inside their own group, and only if they could still beat their group's best edge.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.learn.copies import distinct_rows
from nearkin.learn.forest import Forest
from nearkin.search.index import Index

LIST_LENGTH = 12  # longer lists spare later searches, but slow the first one and take more memory
ROWS_PER_MATRIX = 512  # so few rows are compared in full: larger builds fewer trees, but prunes less


def tree_of_matrix(matrix: Floats) -> tuple[Integers, Integers, Floats]:
    """The two ends and the length of each edge, for finite distances of 0 or more. Ties fall as in SciPy.

    Each row is linked to the row taken before it, not to its nearest. Both give the same hierarchy.

    Examples
    --------
    >>> [part.tolist() for part in tree_of_matrix(np.array([[0.0, 5, 1], [5, 0, 3], [1, 3, 0]]))]
    [[0, 2], [2, 1], [1.0, 3.0]]
    """
    # Read as integers, such floats keep their order, and the search for the least can be vectorised.
    bits, order = matrix.view(np.int64), np.zeros(len(matrix), np.intp)
    to_tree, heights = bits[0].copy(), np.empty(len(matrix) - 1, np.int64)
    _take_nearest(bits, to_tree, np.zeros_like(to_tree), order, heights)
    return order[:-1], order[1:], heights.view(np.float64)


@jit
def _take_nearest(
    bits: Integers, to_tree: Integers, floors: Integers, order: Integers, heights: Integers
) -> None:
    taken, row = 2**63 - 1, 0  # a taken row gets this as its floor, so that it is never the nearest
    for step in range(len(heights)):
        floors[row], least, distances = taken, taken, bits[row]
        for other in range(len(to_tree)):
            to_tree[other] = max(min(to_tree[other], distances[other]), floors[other])
            least = min(least, to_tree[other])
        row = 0
        while to_tree[row] != least:
            row += 1
        order[step + 1], heights[step] = row, least


def tree_by_search(index: Index, progress: bool) -> tuple[Integers, Integers, Floats]:
    """The two ends and the length of each edge. Edges are lacking between groups that have no distance."""
    distinct = distinct_rows(index)
    firsts = distinct.rows[distinct.of_row]
    copies = np.flatnonzero(firsts != np.arange(len(index)))
    edges: list[tuple[Integers, Integers, Floats]] = [(firsts[copies], copies, np.zeros(len(copies)))]
    for rows, targets, lengths in _rounds(distinct.index, progress) if len(distinct.rows) > 1 else ():
        edges.append((distinct.rows[rows], distinct.rows[targets], lengths))
    left, right, heights = zip(*edges, strict=True)
    return np.concatenate(left), np.concatenate(right), np.concatenate(heights)


def _rounds(index: Index, progress: bool) -> Iterator[tuple[Integers, Integers, Floats]]:
    """The edges that each round adds."""
    forest, exits = Forest(len(index)), _Exits(index, progress)
    while (groups := forest.roots()).any() and len(rows := exits.shortest(groups)):
        targets, lengths = exits.targets[rows], exits.lengths[rows]
        # Edges can close a cycle only if they tie, so it does not matter which of them is dropped.
        is_new = np.not_equal(*forest.join(rows, targets).T)
        yield rows[is_new], targets[is_new], lengths[is_new]


class _Exits:
    """Each row's shortest edge to another group. Where none is known: target -1, and a lower bound."""

    def __init__(self, index: Index, progress: bool) -> None:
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
        # Searching is costly, so it waits until the lists settle under an eighth of the groups.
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
