"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996) in one pass over a radius search, in linear memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.learn.copies import DistinctRows, distinct_rows
from nearkin.learn.distances import matrix_blocks
from nearkin.learn.forest import Forest, find_root
from nearkin.search.index import Index

CORE_SHARE = 0.9  # core rows at the default radius: larger leaves less noise, but merges more clusters
PROBE_ROWS = 16  # larger estimates the share of near pairs better, but each costs a row of the matrix
# If this share of the pairs is near, the whole matrix is read, since a search pays for each pair it finds.
WIDE_SHARE = 0.04  # larger computes fewer distances, but searches radii that match many pairs


def dbscan(index: Index, eps: float, min_samples: int, progress: bool) -> tuple[Integers, NDArray[np.bool_]]:
    """Each row's cluster (-1 for noise), numbered as scikit-learn does, and which rows are core rows."""
    distinct = distinct_rows(index, eps)
    count = len(distinct.rows)
    forest, is_core = Forest(count), np.zeros(count, bool)
    outer_rows, their_neighbors = [], []
    for first, starts, neighbors in _neighborhoods(distinct.index, eps, progress):
        lengths = np.diff(starts)
        block = slice(first, first + len(lengths))
        # A row with a long list is a core row. For the others, the copies of their neighbours count too.
        sizes = distinct.counts[block] + lengths
        rows = np.repeat(np.flatnonzero(sizes < min_samples), lengths[sizes < min_samples])
        near = neighbors[starts[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)]
        is_core[block] = sizes + np.bincount(rows, distinct.counts[near] - 1, len(sizes)) >= min_samples
        _join_cores(first, starts, neighbors, is_core, forest.parents)
        # Keep only the short lists of the other rows, which later take a core neighbour's label.
        is_outer = ~is_core[first + rows]
        outer_rows.append(first + rows[is_outer])
        their_neighbors.append(near[is_outer])

    labels = np.full(count, count)
    labels[is_core] = np.unique(forest.roots()[is_core], return_inverse=True)[1]
    np.minimum.at(labels, np.concatenate(outer_rows), labels[np.concatenate(their_neighbors)])
    return np.where(labels < count, labels, -1)[distinct.of_row], is_core[distinct.of_row]


def _neighborhoods(index: Index, eps: float, progress: bool) -> Iterator[tuple[int, Integers, NDArray[Any]]]:
    """For each block of rows: its first row, where each row's list starts, and the lists of neighbours."""
    count = len(index)
    probe = index.distances(index.rows(slice(0, count, count // PROBE_ROWS + 1)))
    if np.mean(probe <= eps) < WIDE_SHARE:
        for first, found in index.within_blocks(radius=eps, progress=progress):
            yield first, found.indptr, found.indices
        return
    for rows, block in matrix_blocks(index, np.arange(count), probe.dtype, progress):
        is_near = block <= eps
        is_near[np.arange(len(rows)), rows] = False
        starts = np.zeros(len(rows) + 1, np.int64)
        neighbors = np.empty(np.count_nonzero(is_near) + 1, np.int32)
        _list_neighbors(is_near, starts, neighbors)
        yield int(rows[0]), starts, neighbors


def typical_eps(index: Index, min_samples: int, sample: Integers) -> float:
    """The radius at which nine in ten of the sampled rows are core rows."""
    distinct = distinct_rows(index)
    rows, places = np.unique(distinct.of_row[sample], return_inverse=True)
    reach = _core_radii(distinct, rows, min_samples)[places]
    reach = reach[np.isfinite(reach)]
    return float(np.quantile(reach, CORE_SHARE)) if len(reach) else 0.0


def _core_radii(distinct: DistinctRows, rows: Integers, min_samples: int) -> Floats:
    """The radius from which each of these distinct rows is a core row."""
    index, needed = distinct.index, min(max(min_samples, 2), len(distinct.of_row))
    distances, nearest = index.nearest(index.rows(rows), k=min(needed, len(index)))
    # An empty place is at infinity, and so is the radius of a row that gets that far.
    is_enough = np.where(nearest < 0, needed, distinct.counts[nearest]).cumsum(axis=1) >= needed
    return np.take_along_axis(distances, is_enough.argmax(axis=1)[:, None], axis=1)[:, 0]


@jit
def _list_neighbors(is_near: NDArray[np.bool_], starts: Integers, neighbors: NDArray[Any]) -> None:
    found = np.uintp(0)
    for row in range(len(is_near)):
        for column in range(is_near.shape[1]):
            neighbors[found] = column  # always written and kept only if near, which avoids a branch
            found += np.uintp(is_near[row, column])
        starts[row + 1] = found


@jit
def _join_cores(
    first: int, starts: Integers, neighbors: NDArray[Any], is_core: NDArray[np.bool_], parents: Integers
) -> None:
    """Join each core row to its core neighbours. A pair with a later block is joined in that block."""
    for row in range(first, first + len(starts) - 1):
        if is_core[row]:
            root = find_root(parents, row)
            for entry in neighbors[starts[row - first] : starts[row - first + 1]]:
                neighbor = np.uintp(entry)  # unsigned, so that indexing needs no test for a negative
                if parents[neighbor] != root and is_core[neighbor]:
                    other = find_root(parents, parents[neighbor])
                    parents[neighbor] = parents[max(root, other)] = min(root, other)
                    root = min(root, other)
