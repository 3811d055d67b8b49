"""Which columns of the input are compared, and with what weights, when all must be numbers."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.wording import quote, suggestion
from nearkin.inputs.arrays import as_dense, as_matrix, is_sparse, per_column
from nearkin.inputs.bits import Bits
from nearkin.tables.frames import is_table, measurements, read_columns

if TYPE_CHECKING:
    from nearkin.tables.encoding import NumericEncoder


class ColumnChoice:
    """Columns of weight 0 are dropped first, so nothing that they hold matters."""

    def __init__(
        self,
        given_columns: int,
        w: Any = None,
        headers: Sequence[Hashable] | None = None,
        encoder: NumericEncoder | None = None,
    ) -> None:
        self.given_columns, self.headers, self._encoder = given_columns, headers, encoder
        self.is_plain = w is None and headers is None
        self.names: Sequence[Hashable] = range(given_columns) if headers is None else headers
        self.kept: Any = slice(None)
        self.weights: Floats | None = None
        self.total_weight, self.is_weighted = float(given_columns), w is not None
        if w is not None or encoder:
            if isinstance(w, dict):
                w = [w.get(name, 1) for name in self.names]
            of_kinds = encoder.weights if encoder else np.ones(given_columns)
            self._weigh(of_kinds if w is None else of_kinds * per_column("w", w, given_columns))

    @property
    def encoder(self) -> NumericEncoder | None:
        """None for an array. For a table of plain measurements, it is made only if something needs it."""
        if self._encoder is None and self.headers is not None:
            from nearkin.tables.encoding import numeric_matrix

            empty = {name: np.empty(0) for name in self.headers}
            self._encoder = numeric_matrix([empty], dict.fromkeys(empty, "interval"), measure="")
        return self._encoder

    def _weigh(self, weights: Floats) -> None:
        if not weights.any():
            raise ValueError("w is all zero, which leaves no column to compare")
        if not weights.all():
            self.kept = np.flatnonzero(weights)
            self.names = [self.names[position] for position in self.kept.tolist()]
        self.weights = None if (weights[self.kept] == 1).all() else weights[self.kept]
        self.total_weight = float(weights.sum())
        self.is_weighted |= self.weights is not None

    @classmethod
    def of(
        cls, inputs: Sequence[tuple[str, Any]], schema: Any, w: Any, measure: str, missing: str
    ) -> tuple[ColumnChoice, list[Any]]:
        """The choice for these inputs, and each one's matrix."""
        if schema is None and not any(
            type(given) is not np.ndarray and is_table(given) for _, given in inputs
        ):
            inputs = [(label, as_matrix(given, label)) for label, given in inputs]
            columns = inputs[0][1].shape[1]
            w = _weights_by_name(w, range(columns), None)[0] if isinstance(w, Mapping) else w
            choice = _plain(columns) if w is None else cls(columns, w)
            return choice, [choice._kept(matrix, label, inputs[0][0]) for label, matrix in inputs]
        if w is not None and is_table(inputs[0][1]):
            w, schema = _weights_by_name(w, list(read_columns(inputs[0][1])), schema)
        found = [measurements(given) for _, given in inputs] if schema is None else [None]
        if (first := found[0]) and all(each and each[0] == first[0] for each in found):
            choice = cls(len(first[0]), w, first[0])
            return choice, [each[1][:, choice.kept] for each in found if each]
        from nearkin.tables.encoding import NumericEncoder, numeric_matrix

        if not isinstance(schema, NumericEncoder):
            tables = [given for _, given in inputs if is_table(given)] or [given for _, given in inputs]
            schema = numeric_matrix(tables, schema, measure=measure)
        choice = cls(len(schema.names), w, schema.names, schema)
        return choice, [choice.matrix(given, label, missing, partial=False) for label, given in inputs]

    def matrix(self, given: Any, label: str, missing: str, *, partial: bool = True) -> Any:
        if self.encoder and not (isinstance(given, Bits) or is_sparse(given)):
            given = given if is_table(given) else as_matrix(given, label)
            is_strict = missing != "propagate" and isinstance(self.kept, slice)
            given = self.encoder.encode(given, partial=partial, label=label, finite=is_strict)
        elif isinstance(given, dict) and is_table(given):
            if unknown := [name for name in given if name not in range(self.given_columns)]:
                raise ValueError(f"{label} has column {unknown[0]!r}, but an array's are numbered from 0")
            given = np.column_stack(
                np.broadcast_arrays(*(given.get(k, np.nan) for k in range(self.given_columns)))
            )
        return self._kept(as_matrix(given, label), label, "the reference")

    def _kept(self, matrix: Any, label: str, other: str) -> Any:
        if matrix.shape[1] != self.given_columns:
            raise ValueError(f"{other} has {self.given_columns} columns, but {label} has {matrix.shape[1]}")
        if isinstance(self.kept, slice):
            return matrix
        return (matrix.toarray() if isinstance(matrix, Bits) else matrix)[:, self.kept]

    def cells(self, row: Any) -> dict[Hashable, Any]:
        """A single row's values by column; of a sparse row, those that it stores."""
        if is_sparse(row):
            return {
                self.names[k]: value for k, value in zip(row.indices.tolist(), row.data.tolist(), strict=True)
            }
        values = [None if value != value else value for value in as_dense(row)[0].tolist()]
        return dict(zip(self.names, values, strict=True))


def _weights_by_name(w: Any, names: Sequence[Hashable], schema: Any) -> tuple[Any, Any]:
    """Weights for a table's columns as a dict, and the schema without those that have none."""
    is_labelled = isinstance(w, Mapping) or any(isinstance(name, str) for name in getattr(w, "keys", list)())
    if not is_labelled and np.shape(w) != (len(names),):
        return w, schema  # one for each column that is used
    by_name = dict(
        w.items() if is_labelled else zip(names, per_column("w", w, len(names)).tolist(), strict=True)
    )
    if unknown := [name for name in by_name if name not in names]:
        raise ValueError(
            f"w names the column {quote(unknown[0])}, which the table lacks; {suggestion(unknown[0], names)}"
        )
    unused = [name for name, weight in by_name.items() if weight == 0]
    if 0 < len(unused) < len(names) and (schema is None or type(schema) is dict):
        schema = (schema or {}) | dict.fromkeys(unused, "ignore")
    return by_name, schema


_plain = functools.lru_cache(64)(ColumnChoice)
