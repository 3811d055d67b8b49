"""Compares tables by Gower's coefficient."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.threads import Work
from nearkin.catalogue.registry import GOWER
from nearkin.fitted.comparer import Comparer, Inputs, Variant
from nearkin.fitted.gower import GowerLayout
from nearkin.fitted.plan import Plan
from nearkin.inputs.arrays import is_sparse
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import BadCell, Rows
from nearkin.tables.encoding import TableEncoder
from nearkin.tables.schema import Schema


class GowerComparer(Comparer):
    name, measure = GOWER.name, GOWER

    def __init__(self, encoder: TableEncoder, *, as_similarity: bool, missing: str | None) -> None:
        super().__init__()
        self.encoder, self.layout = encoder, GowerLayout(encoder.columns)
        self.as_similarity, self.missing = as_similarity, missing or "skip"
        self.names = [column.name for column in encoder.columns]

    @property
    def schema(self) -> Schema:
        return self.encoder.schema

    @classmethod
    def learn(
        cls, inputs: Inputs, schema: Any, params: dict[str, Any], *, as_similarity: bool, missing: str | None
    ) -> tuple[GowerComparer, list[Rows]]:
        if params:
            raise TypeError(
                f"gower has no parameter {next(iter(params))!r}; weights and ranges belong to the columns, "
                "as in schema={'mass': nearkin.Interval(weight=2)}"
            )
        labels, tables = [label for label, _ in inputs], [_as_table(given, label) for label, given in inputs]
        if isinstance(schema, TableEncoder):
            encoder = schema
            encoded = [schema.encode(table, label=label) for label, table in zip(labels, tables, strict=True)]
        else:
            encoder, encoded = TableEncoder.fit_encode(tables, schema, labels=labels)
        comparer = cls(encoder, as_similarity=as_similarity, missing=missing)
        return comparer, [comparer._rows(encoded.pop(0), label, given) for label, given in inputs]

    def read(self, given: Any, label: str, work: Work) -> Rows:
        return self._rows(
            self.encoder.encode(_as_table(given, label), partial=True, label=label), label, given
        )

    def _rows(self, values: Floats, label: str, given: Any) -> Rows:
        is_single = isinstance(given, np.ndarray) and given.dtype == np.float32
        has_gaps = bool(np.isnan(values.min(initial=0)))
        rows = Rows(self.layout.records(values), label, self.names, "float64", has_gaps, is_single)
        if has_gaps and self.missing == "raise":
            row, column = np.argwhere(np.isnan(values))[0]
            raise rows.locate(
                BadCell(row, column, 'the value is missing; fill it in, or pass missing="skip"')
            )
        if has_gaps and self.missing == "propagate":
            rows.values[np.isnan(values).any(axis=1)] = self.layout.records(np.full_like(values[:1], np.nan))
        return rows

    def _make_plan(self, variant: Variant) -> Plan:
        _, has_gaps, min_overlap, _ = variant
        return self.layout.plan(has_gaps=has_gaps, min_overlap=min_overlap, as_similarity=self.as_similarity)

    def known_weight(self, rows: Rows) -> Floats:
        return np.array(rows.values[:, -1])

    def cells(self, row: Rows) -> dict[Hashable, Any]:
        return self.layout.cells(row.values[0])

    def terms(self, x: Rows, y: Rows) -> dict[Hashable, float]:
        return self.layout.terms(x.values[0], y.values[0])


def _as_table(given: Any, label: str) -> Any:
    if is_sparse(given):
        raise TypeError(
            f"{label} is sparse, but gower is for tables; use cityblock or jaccard, or call .toarray()"
        )
    if isinstance(given, np.ndarray | list | tuple) and len(given) and np.isscalar(given[0]):
        raise ValueError(
            f"{label} is 1-D, but must hold one record per row; for two vectors use nearkin.distance(u, v)"
        )
    return given.toarray() if isinstance(given, Bits) else given
