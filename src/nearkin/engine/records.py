"""The forms that records take: an array, compressed rows, or blocks that are made when needed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nearkin.base.arrays import Floats, Integers, Selection
from nearkin.base.caching import cached_property
from nearkin.base.forks import ProcessLocks
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.panels import transposing
from nearkin.formula.formula import Formula, as_tuple

Lists = tuple[Integers, Integers, Floats]  # as in CSR: where each list starts, positions, and values
Records: TypeAlias = "NDArray[Any] | SparseRecords | LazyRecords"
ENTRIES_IN_CACHE = 2**15  # summed at a time: more need fewer NumPy calls, until they outgrow the cache


@dataclass(frozen=True)
class LazyRecords:
    """Records that are made a block at a time, and so are never all in memory."""

    count: int
    row_bytes: int
    make: Callable[[Selection], NDArray[Any]]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: Selection) -> NDArray[Any]:
        return self.make(rows)


class SparseRecords:
    """A canonical CSR array of float64 values, with dense notes."""

    def __init__(self, matrix: Any, notes: Floats) -> None:
        self.matrix, self.notes = matrix, notes
        self._inverted: Lists | None = None
        self._summaries: dict[Formula, Floats] = {}
        self._preparing = ProcessLocks()

    def __len__(self) -> int:
        return len(self.notes)

    def __getitem__(self, rows: Selection) -> SparseRecords:
        is_all = isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1)
        return self if is_all else SparseRecords(self.matrix[rows], self.notes[rows])

    @cached_property
    def lists(self) -> Lists:
        return _lists(self.matrix)

    @cached_property
    def used_columns(self) -> Integers | None:
        """The columns that store a value, if a list for every column would dwarf the values. Else None."""
        return np.unique(self.matrix.indices) if self.matrix.shape[1] > 4 * self.matrix.nnz else None

    def list_numbers(self, columns: Integers) -> Integers:
        """Which of the inverted lists holds each column. The last list is empty."""
        if self.used_columns is None:
            return columns
        places = np.searchsorted(self.used_columns, columns)
        return np.where(np.append(self.used_columns, -1)[places] == columns, places, len(self.used_columns))

    def as_reference(self, formula: Formula, spare: int) -> tuple[Lists, Floats]:
        """The inverted index, and the summary padded by `spare` records. Both are made once, and shared."""
        with self._preparing.own:
            if self._inverted is None:
                matrix = self.matrix
                count = matrix.shape[1] if self.used_columns is None else len(self.used_columns) + 1
                parts = matrix.data, self.list_numbers(matrix.indices), matrix.indptr
                self._inverted = _lists(type(matrix)(parts, shape=(len(self), count)).tocsc())
            if formula not in self._summaries:
                self._summaries[formula] = np.pad(self.summary(formula, as_query=False), ((0, 0), (0, spare)))
        return self._inverted, self._summaries[formula]

    def summary(self, formula: Formula, *, as_query: bool) -> Floats:
        """A column for each record: its totals against a record of zeros, and then its notes."""
        (sweep,), starts = formula.tallies[0].sweeps, self.lists[0]
        summary = np.zeros((len(formula.tallies[0].folds) + self.notes.shape[1], len(self)))
        summary[len(summary) - self.notes.shape[1] :] = self.notes.T
        height = 1 + ENTRIES_IN_CACHE * len(self) // (1 + self.matrix.nnz)
        for top in range(0, len(self), height):
            edges = starts[top : top + height + 1]
            values, columns = (part[edges[0] : edges[-1]] for part in (self.matrix.data, self.matrix.indices))
            cells = (values, np.zeros_like(values)) if as_query else (np.zeros_like(values), values)
            with np.errstate(all="ignore"):
                terms = as_tuple(sweep.term(*cells, *(numbers[columns] for numbers in sweep.coefficients)))
            count = len(edges) - 1
            owners = np.arange(count).repeat(np.diff(edges))
            for totals, term in zip(summary, terms, strict=False):
                # Summed in column order, as the kernel sums, so that equal rows cancel exactly.
                totals[top : top + count] = np.bincount(owners, np.broadcast_to(term, owners.shape), count)
        return summary


def _lists(matrix: Any) -> Lists:
    """The arrays of a CSR or CSC matrix, never empty, so that a kernel may always read the first entry."""
    entries = (matrix.indices, matrix.data) if matrix.nnz else ([0], [0])
    starts, positions = (np.ascontiguousarray(each, np.int64) for each in (matrix.indptr, entries[0]))
    return starts, positions, np.ascontiguousarray(entries[1], np.float64)


def in_row_order(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """The array itself if kernels can read it; otherwise a copy that they can."""
    if array.dtype == dtype:
        if array.strides[1] == array.itemsize:
            return array
        # The kernel transposes faster than NumPy, but a small array would not repay compiling it.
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
