"""Rows joined into groups, edge by edge (union-find)."""

import numpy as np

from nearkin.base.arrays import Integers
from nearkin.base.jit import jit


class Forest:
    """Groups of rows. A group is known by its root, which is its lowest row.

    Examples
    --------
    >>> forest = Forest(4)
    >>> forest.join(np.array([3, 1]), np.array([1, 3])).tolist(), forest.roots().tolist()
    ([[1, 3], [1, 1]], [0, 1, 2, 1])
    """

    def __init__(self, count: int) -> None:
        self.parents = np.arange(count)

    def join(self, left: Integers, right: Integers) -> Integers:
        """Join the ends of each edge in turn. Returns the two roots that each edge found, lower first."""
        ends = np.column_stack([left, right]).astype(np.intp, order="C", copy=False)
        _join(self.parents, ends)
        return ends

    def roots(self) -> Integers:
        while ((grandparents := self.parents[self.parents]) != self.parents).any():
            self.parents = grandparents
        return grandparents


@jit
def find_root(parents: Integers, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@jit
def _join(parents: Integers, ends: Integers) -> None:
    for edge in range(len(ends)):
        one, other = find_root(parents, ends[edge, 0]), find_root(parents, ends[edge, 1])
        ends[edge, 0], ends[edge, 1] = min(one, other), max(one, other)
        parents[max(one, other)] = min(one, other)
