"""The user's own rows, kept for describing clusters and for shuffling."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers
from nearkin.inputs.arrays import as_dense, as_matrix, is_sparse
from nearkin.learn.checks import silenced
from nearkin.learn.distances import draw
from nearkin.learn.traits import MOST_TRAITS, Feature
from nearkin.search.index import Index
from nearkin.tables.encoding import TableEncoder
from nearkin.tables.frames import read_columns
from nearkin.tables.kinds import Interval, Ordinal, Ratio

MOST_ARRAY_COLUMNS = 64
CELLS_TO_RANK_COLUMNS = 10_000_000


class Source:
    """The table or array that an index was built from."""

    def __init__(self, X: Any, index: Index) -> None:
        self.index = index
        # The columns as they are now: people add the labels to their table before they describe it.
        self.columns = None if index.schema is None else read_columns(dict(X) if isinstance(X, dict) else X)

    @cached_property
    def _ids(self) -> NDArray[Any] | None:
        name = self.index.schema.id_column if self.index.schema else None
        return None if self.columns is None or name not in self.columns else self.columns[name].to_numpy()

    def id_of(self, row: int) -> Any:
        """What the table's id column calls a row, or None."""
        return None if self._ids is None else self._ids[row]

    def features(self, labels: Integers) -> list[Feature]:
        """The columns that were compared; of a wide array, those that differ most between the clusters."""
        if self.columns is not None:
            with silenced():
                encoder, (values,) = TableEncoder.fit_encode([self.columns], self.index.schema)
            return [
                Feature(
                    column.name, cells, isinstance(column.kind, Interval | Ratio | Ordinal), column.decode
                )
                for column, cells in zip(encoder.columns, values.T, strict=True)
            ]
        rows = self.index.rows(slice(None))
        kept = _telling_columns(rows.values, labels)
        step = max(1, CELLS_TO_RANK_COLUMNS // len(rows.names))
        blocks = [as_dense(rows.values[first : first + step])[:, kept] for first in range(0, rows.size, step)]
        values = np.vstack(blocks, dtype=np.float64)
        return [Feature(f"column {rows.names[at]}", values[:, i], True, float) for i, at in enumerate(kept)]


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
    return np.unique(np.argsort(shifts, axis=1)[:, -MOST_TRAITS:])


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
