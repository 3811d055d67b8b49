"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996) in one pass over a radius search, in linear memory."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nearkin.jit import jit
from nearkin.learn.forest import Forest, find_root

if TYPE_CHECKING:
    from nearkin.search import Index

Integers = NDArray[np.intp]
CORE_SHARE = 0.9


def dbscan(index: "Index", eps: float, min_samples: int) -> tuple[Integers, NDArray[np.bool_]]:
    """Each row's cluster (-1 for noise), numbered as scikit-learn does, and which rows are core rows."""
    count = len(index)
    forest, is_core = Forest(count), np.zeros(count, bool)
    sparse_rows, their_neighbors = [], []
    for first, block in index.within_blocks(radius=eps):
        counts = np.diff(block.indptr)
        is_dense = is_core[first : first + len(counts)] = counts + 1 >= min_samples
        _join_cores(first, block.indptr, block.indices, is_core, forest.parents)
        # Only lists shorter than min_samples outlive their block.
        sparse_rows.append(first + np.repeat(np.flatnonzero(~is_dense), counts[~is_dense]))
        their_neighbors.append(block[~is_dense].indices)

    labels = np.full(count, count)
    labels[is_core] = np.unique(forest.roots()[is_core], return_inverse=True)[1]
    np.minimum.at(labels, np.concatenate(sparse_rows), labels[np.concatenate(their_neighbors)])
    return np.where(labels < count, labels, -1), is_core


def typical_eps(index: "Index", min_samples: int, sample: Integers) -> float:
    """The radius at which nine in ten of the sampled rows are core rows."""
    reach = index.nearest(index.rows(sample), k=min(max(min_samples, 2), len(index))).distances[:, -1]
    reach = reach[np.isfinite(reach)]
    return float(np.quantile(reach, CORE_SHARE)) if len(reach) else 0.0


@jit
def _join_cores(
    first: int, starts: Integers, neighbors: Integers, is_core: NDArray[np.bool_], parents: Integers
) -> None:
    """Rows of later blocks are not yet marked as core; they find this block's rows when their turn comes."""
    for row in range(first, first + len(starts) - 1):
        if is_core[row]:
            root = find_root(parents, row)
            for neighbor in neighbors[starts[row - first] : starts[row - first + 1]]:
                if parents[neighbor] != root and is_core[neighbor]:
                    other = find_root(parents, parents[neighbor])
                    parents[neighbor] = parents[max(root, other)] = min(root, other)
                    root = min(root, other)
