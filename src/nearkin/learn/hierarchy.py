"""Hierarchical clustering. A hierarchy is stored as a list of merges."""

from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.base.memory import require_memory
from nearkin.learn.distances import Distances, no_distance_error
from nearkin.learn.forest import Forest
from nearkin.learn.spanning_tree import tree_by_search, tree_of_matrix

LINKAGES = ("single", "complete", "average", "ward")
MOST_ROWS_FOR_SINGLE_MATRIX = 1500  # larger spares more tables a search, but memory grows with the square


class Merges(NamedTuple):
    """Merges in order. Each joins the group of a `left` row to that of a `right` row, at a height."""

    left: Integers
    right: Integers
    heights: Floats

    def cut(self, k: int) -> Integers:
        """Labels for exactly k groups, even where heights tie, numbered by first row."""
        count = len(self.left) + 1
        forest = Forest(count)
        forest.join(self.left[: count - k], self.right[: count - k])
        return np.unique(forest.roots(), return_inverse=True)[1]

    def linkage(self) -> Floats:
        """SciPy's form: the two nodes, the height, and the number of rows."""
        count = len(self.left) + 1
        linkage = np.empty((count - 1, 4))
        _number_nodes(Forest(count).join(self.left, self.right), np.arange(count), linkage)
        linkage[:, 2] = self.heights
        return linkage


def merge(distances: Distances, method: str) -> Merges:
    """The hierarchy of the rows under one of `LINKAGES`."""
    if len(distances) == 1:
        return Merges(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    if method == "single":
        is_small = len(distances) <= MOST_ROWS_FOR_SINGLE_MATRIX
        left, right, heights = tree_of_matrix(distances.matrix()) if is_small else _connected_tree(distances)
        order = np.argsort(heights, kind="stable")
        return Merges(left[order], right[order], heights[order])
    from scipy.cluster.hierarchy import linkage

    require_memory(
        8 * len(distances) ** 2,  # the condensed distances, and SciPy's working copy
        f"{method} linkage of {len(distances):,} rows",
        'use the method "medoids", "single" or "dbscan", which need no matrix, or cluster a sample',
    )
    tree = linkage(distances.condensed(), method)
    pairs = tree[:, :2].astype(np.intp).tolist()
    row_in = list(range(len(distances)))
    for left, _ in pairs:
        row_in.append(row_in[left])
    ends = np.array(row_in)[pairs]
    return Merges(ends[:, 0], ends[:, 1], tree[:, 2])


def _connected_tree(distances: Distances) -> tuple[Integers, Integers, Floats]:
    """A spanning tree found by search. Groups that have no distance are joined at `fill_distance`."""
    left, right, heights = tree_by_search(distances.index, distances.progress)
    if len(heights) and heights.min() < 0:
        next(distances.blocks(left[[heights.argmin()]]))  # raises, naming the pair
    if len(heights) < len(distances) - 1:
        forest = Forest(len(distances))
        forest.join(left, right)
        apart = np.unique(forest.roots())[1:]
        if distances.fill_distance is None:
            raise no_distance_error(distances.index.metric, distances.rows[0], distances.rows[apart])
        left, right = np.append(left, apart), np.append(right, np.zeros_like(apart))
        heights = np.append(heights, np.full(len(apart), distances.fill_distance))
    return left, right, heights


def graft(merges: Merges, rows: Integers, others: Integers, hosts: Integers) -> Merges:
    """Extend the hierarchy of the table's `rows` to the whole table, by adding the `others`.

    Each joins its host row at height 0, so every cut gives it the host's label. With host -1, it joins last.
    """
    early, late = others[hosts >= 0], others[hosts < 0]
    late_heights = np.full(len(late), merges.heights.max(initial=0))
    return Merges(
        np.concatenate([early, rows[merges.left], late]),
        np.concatenate([hosts[hosts >= 0], rows[merges.right], np.full(len(late), rows[0])]),
        np.concatenate([np.zeros(len(early)), merges.heights, late_heights]),
    )


@jit
def _number_nodes(roots: Integers, nodes: Integers, linkage: Floats) -> None:
    """Fill in the nodes and sizes of `linkage`. `nodes` holds the latest node of each root."""
    count = len(nodes)
    for step in range(count - 1):
        one, other = nodes[roots[step, 0]], nodes[roots[step, 1]]
        linkage[step, 0], linkage[step, 1], linkage[step, 3] = min(one, other), max(one, other), 0
        for node in (one, other):
            linkage[step, 3] += 1 if node < count else linkage[node - count, 3]
        nodes[roots[step, 0]] = count + step
