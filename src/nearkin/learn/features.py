"""An index's columns as plain numbers, by which its clusters are described."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.inputs.arrays import as_dense, blocks
from nearkin.learn.distances import random_positions
from nearkin.learn.statements import MOST_STATEMENTS, Feature
from nearkin.search.index import Index
from nearkin.tables.fitted_column import FittedColumn

MOST_ARRAY_COLUMNS = 64  # larger may find better statements about wide arrays, but costs a sort a column
CELLS_TO_RANK_COLUMNS = 10_000_000  # a larger sample picks those columns more surely, and takes more memory


def features_of(index: Index, labels: Integers) -> list[Feature]:
    """The columns that were compared; of a wide array, those that differ most between the clusters."""
    fitted, rows = index.fitted, index.rows(slice(None))
    if table := fitted.table:
        return [
            _feature(name, fitted.encoded(rows, position), table.schema[name].is_ordered, table.columns[name])
            for position, name in enumerate(rows.names)
        ]
    kept = _telling_columns(rows.values, labels)
    parts = [as_dense(block)[:, kept] for _, block in blocks(rows.values, to_densify=True)]
    values = np.vstack(parts, dtype=float)
    return [Feature(f"column {rows.names[at]}", values[:, i], True, float) for i, at in enumerate(kept)]


def _feature(name: Hashable, slots: Floats, is_ordered: bool, column: FittedColumn) -> Feature:
    """A column that is encoded as several numbers is described by the first of them."""

    def decode(value: float) -> Any:
        return column.decode(*slots[:, (slots[0] == value).argmax()].tolist())

    return Feature(name, slots[0], is_ordered, decode)


def _telling_columns(values: Any, labels: Integers) -> Integers:
    """For each of the largest clusters, the columns in which its mean is furthest from the overall mean."""
    count, width = values.shape
    if width <= MOST_ARRAY_COLUMNS:
        return np.arange(width)
    rows = random_positions(count, max(200, CELLS_TO_RANK_COLUMNS // width), np.random.default_rng(0))
    sample, labels = as_dense(values[rows]).astype(np.float64), labels[rows]
    sample = np.nan_to_num(sample - np.nan_to_num(sample).mean(axis=0))
    sample /= np.maximum(abs(sample).mean(axis=0), np.finfo(float).tiny)
    clusters, sizes = np.unique(labels, return_counts=True)
    largest = clusters[np.argsort(-sizes, kind="stable")[:MOST_ARRAY_COLUMNS]]
    shifts = [abs(sample[labels == cluster].mean(axis=0)) for cluster in largest]
    return np.unique(np.argsort(shifts, axis=1)[:, -MOST_STATEMENTS:])
