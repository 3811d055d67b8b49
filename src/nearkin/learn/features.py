"""An index's columns as plain numbers, to describe clusters by, and its rows with each column shuffled."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.inputs.arrays import as_dense, as_matrix, blocks, is_sparse
from nearkin.learn.distances import draw
from nearkin.learn.statements import MOST_STATEMENTS, Feature
from nearkin.search.index import Index
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.frames import read_columns

MOST_ARRAY_COLUMNS = 64
CELLS_TO_RANK_COLUMNS = 10_000_000


def features_of(index: Index, labels: Integers) -> list[Feature]:
    """The columns that were compared; of a wide array, those that differ most between the clusters."""
    fitted, rows = index.fitted, index.rows(slice(None))
    if table := fitted.table:
        return [
            _feature(name, fitted.encoded(rows, position), table.schema[name].is_ordered, table.columns[name])
            for position, name in enumerate(rows.names)
        ]
    kept = _telling_columns(rows.values, labels)
    values = np.vstack(
        [as_dense(block)[:, kept] for _, block in blocks(rows.values, to_densify=True)], dtype=float
    )
    return [Feature(f"column {rows.names[at]}", values[:, i], True, float) for i, at in enumerate(kept)]


def _feature(name: Hashable, slots: Floats, is_ordered: bool, column: FittedColumn) -> Feature:
    """A cell of several slots is known by its first."""
    return Feature(
        name,
        slots[0],
        is_ordered,
        lambda value: column.decode(*slots[:, (slots[0] == value).argmax()].tolist()),
    )


def _telling_columns(values: Any, labels: Integers) -> Integers:
    count, width = values.shape
    if width <= MOST_ARRAY_COLUMNS:
        return np.arange(width)
    rows = draw(count, max(200, CELLS_TO_RANK_COLUMNS // width), np.random.default_rng(0))
    sample, labels = as_dense(values[rows]).astype(np.float64), labels[rows]
    sample = np.nan_to_num(sample - np.nan_to_num(sample).mean(axis=0))
    sample /= np.maximum(abs(sample).mean(axis=0), np.finfo(float).tiny)
    clusters, sizes = np.unique(labels, return_counts=True)
    largest = clusters[np.argsort(-sizes, kind="stable")[:MOST_ARRAY_COLUMNS]]
    shifts = [abs(sample[labels == cluster].mean(axis=0)) for cluster in largest]
    return np.unique(np.argsort(shifts, axis=1)[:, -MOST_STATEMENTS:])


def shuffled(X: Any, index: Index, rows: Integers, rng: np.random.Generator) -> Any:
    """Some rows of what `index` was built from, with each column in an order of its own."""
    if index.schema is not None:
        columns = read_columns(X)
        # Unused columns keep their places, since weights may name or count them.
        return {
            name: columns[name].take(rng.permutation(rows)).to_numpy() if kind.weight else np.zeros(len(rows))
            for name, kind in index.schema.items()
        }
    sample = as_matrix(X, "X")[rows]
    if not is_sparse(sample):
        return rng.permuted(as_dense(sample), axis=0)
    sample = sample.tocsc()
    for column in np.flatnonzero(np.diff(sample.indptr)):
        places = sample.indices[sample.indptr[column] : sample.indptr[column + 1]]
        places[:] = rng.choice(len(rows), len(places), replace=False)
    return sample.tocsr()
