"""Which columns of the input are compared, and with what weights, when all must be numbers."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault
from nearkin.base.wording import TableName, quote, suggestion
from nearkin.fitted.fitted import Inputs
from nearkin.inputs.arrays import as_matrix, is_sparse, per_column
from nearkin.inputs.bits import Bits
from nearkin.tables.frames import Columns, is_table, measurements, read_columns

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
            given = _narrowed(values, self.table, cells)
        elif isinstance(given, dict) and is_table(given):
            if unknown := [name for name in given if name not in range(self.count)]:
                raise ValueError(f"{label} has column {unknown[0]!r}, but an array's are numbered from 0")
            given = np.column_stack(np.broadcast_arrays(*(given.get(k, np.nan) for k in range(self.count))))
        return self.without_dropped(as_matrix(given, label), label, "the reference")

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
        w = _weights_by_name(w, range(count), None)[0] if isinstance(w, Mapping) else w
        columns = _plain(count) if w is None else NumericColumns(count, _weights(w, range(count)))
        return columns, [columns.without_dropped(matrix, label, inputs[0][0]) for label, matrix in inputs]
    if w is not None and is_table(inputs[0][1]):
        w, schema = _weights_by_name(w, list(read_columns(inputs[0][1])), schema)
    found = [measurements(given) for _, given in inputs] if schema is None else [None]
    if (first := found[0]) and all(each and each[0] == first[0] for each in found):
        columns = NumericColumns(len(first[0]), _weights(w, first[0]), first[0])
        return columns, [each[1][:, columns.kept] for each in found if each]
    from nearkin.tables.fitted_table import FittedTable  # a call on arrays need not load it

    tables = [pair for pair in inputs if is_table(pair[1])] or inputs
    table = FittedTable.fit(tables, schema, profiling, as_numbers_for=measure)
    names = tuple(table.columns)
    columns = NumericColumns(len(names), _weights(w, names, table.weights), names, table)
    return columns, [columns.matrix(given, label, missing, partial=False) for label, given in inputs]


def _weights(w: Any, names: Sequence[Hashable], of_kinds: Floats | None = None) -> Floats | None:
    if w is None:
        return None if of_kinds is None or (of_kinds == 1).all() else of_kinds
    weights = per_column("w", [w.get(name, 1) for name in names] if isinstance(w, dict) else w, len(names))
    if not weights.any():
        raise ValueError("w is all zero, which leaves no column to compare")
    return weights if of_kinds is None else of_kinds * weights


def _narrowed(values: Floats, table: FittedTable, cells: Columns) -> NDArray[Any]:
    """As bits if all columns are yes or no without gaps, and as float32 if all were given so."""
    are_labels = all(table.schema[name].takes != "quantities" for name in table.columns)
    if are_labels and ((bits := values.astype(bool)) == values).all():
        return bits
    is_single = all(cells[name].values.dtype == np.float32 for name in table.columns if name in cells)
    return values.astype(np.float32) if is_single else values


def _weights_by_name(w: Any, names: Sequence[Hashable], schema: Any) -> tuple[Any, Any]:
    """Weights for a table's columns as a dict, and the schema without those that have none."""
    is_labelled = isinstance(w, Mapping) or any(isinstance(name, str) for name in getattr(w, "keys", list)())
    if not is_labelled and np.shape(w) != (len(names),):
        return w, schema  # one for each column that is used
    pairs = w.items() if is_labelled else zip(names, per_column("w", w, len(names)).tolist(), strict=True)
    by_name = dict(pairs)
    if unknown := [name for name in by_name if name not in names]:
        remedy = suggestion(unknown[0], names)
        raise ValueError(f"w names the column {quote(unknown[0])}, which the table lacks; {remedy}")
    unused = [name for name, weight in by_name.items() if weight == 0]
    if 0 < len(unused) < len(names) and (schema is None or type(schema) is dict):
        schema = (schema or {}) | dict.fromkeys(unused, "ignore")
    return by_name, schema


_plain = functools.lru_cache(64)(NumericColumns)
