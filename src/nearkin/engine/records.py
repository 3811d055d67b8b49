"""The forms that records take: an array, compressed rows, or blocks that are encoded when needed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nearkin.engine.codegen.panels import transposing
from nearkin.engine.formula import Floats, Formula, Integers
from nearkin.engine.kernel import kernel

Selection: TypeAlias = "slice | Integers"
Records: TypeAlias = "NDArray[Any] | SparseRecords | LazyRecords"


@dataclass(frozen=True)
class LazyRecords:
    """Records that are never all in memory."""

    count: int
    row_bytes: int
    encode: Callable[[Selection], NDArray[Any]]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: Selection) -> NDArray[Any]:
        return self.encode(rows)


class SparseRecords:
    """A canonical CSR array of float64 values, with dense notes."""

    def __init__(self, matrix: Any, notes: Floats) -> None:
        self.matrix, self.notes = matrix, notes
        self._summaries: dict[tuple[Formula, bool], Floats] = {}

    def __len__(self) -> int:
        return len(self.notes)

    def __getitem__(self, rows: Selection) -> SparseRecords:
        is_all = isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1)
        return self if is_all else SparseRecords(self.matrix[rows], self.notes[rows])

    @functools.cached_property
    def lists(self) -> tuple[Integers, Integers, Floats]:
        return _lists(self.matrix)

    @functools.cached_property
    def used_columns(self) -> Integers | None:
        """None if there are few enough columns to keep a list for each."""
        return np.unique(self.lists[1][:-1]) if self.matrix.shape[1] > 4 * self.matrix.nnz else None

    def list_numbers(self, columns: Integers) -> Integers:
        """Which list of `inverted` holds each column. The last list is empty."""
        if self.used_columns is None:
            return columns
        places = np.searchsorted(self.used_columns, columns)
        return np.where(np.append(self.used_columns, -1)[places] == columns, places, len(self.used_columns))

    @functools.cached_property
    def inverted(self) -> tuple[Integers, Integers, Floats]:
        starts, columns, values = self.lists
        count = self.matrix.shape[1] if self.used_columns is None else len(self.used_columns) + 1
        parts = values[:-1], self.list_numbers(columns[:-1]), starts
        return _lists(type(self.matrix)(parts, shape=(len(self), count)).tocsc())

    def summary(self, formula: Formula, *, as_query: bool, spare: int = 0) -> Floats:
        """Rows of what each record totals against an empty one, then of its notes."""
        if (formula, as_query) not in self._summaries:
            (sweep,) = formula.tallies[0].sweeps
            starts, columns, values = self.lists
            cells = (values[:-1], np.zeros(len(values) - 1))[:: 1 if as_query else -1]
            with np.errstate(all="ignore"):
                terms = sweep.term(*cells, *(numbers[columns[:-1]] for numbers in sweep.coefficients))
            owners = np.repeat(np.arange(len(self)), np.diff(starts))
            terms = terms if isinstance(terms, tuple) else (terms,)
            totals = [np.bincount(owners, np.broadcast_to(term, owners.shape), len(self)) for term in terms]
            summary = np.pad(np.vstack([*totals, self.notes.T], dtype=np.float64), ((0, 0), (0, spare)))
            self._summaries[formula, as_query] = np.ascontiguousarray(summary)
        return self._summaries[formula, as_query]


def _lists(matrix: Any) -> tuple[Integers, Integers, Floats]:
    positions = np.concatenate([matrix.indices, [0]], dtype=np.int64)
    return matrix.indptr.astype(np.int64), positions, np.append(matrix.data, 0.0)


def in_row_order(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """The array itself if kernels can read it; otherwise a copy that they can."""
    if array.dtype == dtype:
        if array.strides[1] == array.itemsize:
            return array
        if array.strides[0] == array.itemsize and array.size > 20_000:
            copy = np.empty(array.shape, dtype)
            kernel(transposing, copy.dtype.name)(array.T, copy)
            return copy
    return np.array(array, dtype, order="C")


def aligned_empty(rows: int, width: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line."""
    size = rows * width * np.dtype(dtype).itemsize
    space = np.empty(size + 64, np.uint8)
    return space[-space.ctypes.data % 64 :][:size].view(dtype).reshape(rows, width)
