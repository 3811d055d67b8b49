"""Which columns of the input are compared, and with what weights, when all must be numbers."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault
from nearkin.base.wording import TableName
from nearkin.fitted.by_column import weights_by_name, weights_in_order
from nearkin.fitted.fitted import Inputs
from nearkin.inputs.arrays import are_bits, as_matrix, is_sparse
from nearkin.inputs.bits import Bits
from nearkin.tables.frames import is_table, measurements, read_columns

if TYPE_CHECKING:
    from nearkin.tables.fitted_table import FittedTable
    from nearkin.tables.table_profile import Profiling


@dataclass(frozen=True, eq=False)
class NumericColumns:
    """Columns of weight 0 are dropped first, so nothing that they hold matters."""

    count: int  # before any are dropped
    given_weights: Floats | None = None
    headers: Sequence[Hashable] | None = None  # None for an array
    fitted_table: FittedTable | None = None  # None for an array, and for a table of plain measurements

    @property
    def is_plain(self) -> bool:
        return self.given_weights is None and self.headers is None

    @cached_property
    def table(self) -> FittedTable | None:
        if self.fitted_table or self.headers is None:
            return self.fitted_table
        from nearkin.tables.fitted_table import FittedTable

        empty = {name: np.empty(0) for name in self.headers}
        return FittedTable.fit([("X", empty)], dict.fromkeys(empty, "interval"), as_numbers_for="")

    @cached_property
    def kept(self) -> Any:
        weights = self.given_weights
        return slice(None) if weights is None or weights.all() else np.flatnonzero(weights)

    @cached_property
    def names(self) -> Sequence[Hashable]:
        names = range(self.count) if self.headers is None else self.headers
        return names if isinstance(self.kept, slice) else [names[position] for position in self.kept.tolist()]

    @cached_property
    def weights(self) -> Floats | None:
        """Of the kept columns, or None if they are all 1."""
        weights = None if self.given_weights is None else self.given_weights[self.kept]
        return None if weights is None or (weights == 1).all() else weights

    @property
    def total_weight(self) -> float:
        return float(self.count if self.given_weights is None else self.given_weights.sum())

    def matrix(self, given: Any, label: str, missing: str, *, partial: bool = True) -> Any:
        if self.table and not (isinstance(given, Bits) or is_sparse(given)):
            table = given if is_table(given) else as_matrix(given, label)
            cells = self.table.read(table, label, partial=partial)
            is_strict = missing != "propagate" and isinstance(self.kept, slice)
            values = self.table.encode(cells, label, partial=partial, finite=is_strict)
            dtypes = {cells[name].values.dtype for name in self.table.columns if name in cells}
            given = values.astype(np.float32) if dtypes == {np.dtype(np.float32)} else values
        elif isinstance(given, dict) and is_table(given):
            if unknown := [name for name in given if name not in range(self.count)]:
                raise ValueError(f"{label} has column {unknown[0]!r}, but an array's are numbered from 0")
            given = np.column_stack(np.broadcast_arrays(*(given.get(k, np.nan) for k in range(self.count))))
        return self.without_dropped(as_matrix(given, label), label, "the reference")

    @cached_property
    def are_yes_or_no(self) -> bool:
        table = self.fitted_table
        return table is not None and all(table.schema[name].takes != "quantities" for name in table.columns)

    def narrowed(self, matrix: Any) -> Any:
        """As bits, if these are a table's yes/no columns and hold nothing else."""
        if self.are_yes_or_no and isinstance(matrix, np.ndarray) and are_bits(matrix).all():
            return matrix.astype(bool)
        return matrix

    def without_dropped(self, matrix: Any, label: str, other: str) -> Any:
        if matrix.shape[1] != self.count:
            expected = f"{other} has {self.count} columns, but "
            raise Fault(expected, TableName(label), f" has {matrix.shape[1]}")
        if isinstance(self.kept, slice):
            return matrix
        return (matrix.toarray() if isinstance(matrix, Bits) else matrix)[:, self.kept]


def choose_columns(
    inputs: Inputs, schema: Any, w: Any, measure: str, missing: str, profiling: Profiling | None
) -> tuple[NumericColumns, list[Any]]:
    """The columns of these inputs, and each one's matrix."""
    if schema is None and not any(type(given) is not np.ndarray and is_table(given) for _, given in inputs):
        inputs = [(label, as_matrix(given, label)) for label, given in inputs]
        count = inputs[0][1].shape[1]
        w = weights_by_name(w, range(count)) if isinstance(w, Mapping) else w
        columns = _plain(count) if w is None else NumericColumns(count, weights_in_order(w, range(count)))
        return columns, [columns.without_dropped(matrix, label, inputs[0][0]) for label, matrix in inputs]
    if w is not None and is_table(inputs[0][1]):
        w = weights_by_name(w, headers := list(read_columns(inputs[0][1])))
        schema = _without_unweighted(schema, w, len(headers))
    found = [measurements(given) for _, given in inputs] if schema is None else [None]
    if (first := found[0]) and all(each and each[0] == first[0] for each in found):
        columns = NumericColumns(len(first[0]), weights_in_order(w, first[0]), first[0])
        return columns, [each[1][:, columns.kept] for each in found if each]
    from nearkin.tables.fitted_table import FittedTable  # a call on arrays need not load it

    tables = [pair for pair in inputs if is_table(pair[1])] or inputs
    table = FittedTable.fit(tables, schema, profiling, as_numbers_for=measure)
    names = tuple(table.columns)
    columns = NumericColumns(len(names), weights_in_order(w, names, table.weights), names, table)
    return columns, [columns.matrix(given, label, missing, partial=False) for label, given in inputs]


def _without_unweighted(schema: Any, w: Any, count: int) -> Any:
    """The schema, with the columns of weight 0 ignored, so that nothing is read or kept of them."""
    from nearkin.tables.schema import with_kinds

    unused = [name for name, weight in w.items() if weight == 0] if isinstance(w, dict) else []
    return with_kinds(schema, dict.fromkeys(unused, "ignore")) if 0 < len(unused) < count else schema


_plain = functools.lru_cache(64)(NumericColumns)
