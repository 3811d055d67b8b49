"""A measure whose terms come from the kinds of a table's columns, as Gower's do."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault, TypeFault
from nearkin.base.threads import Work
from nearkin.base.wording import Argument, Phrase
from nearkin.catalogue.averaging import AveragingMean
from nearkin.catalogue.gower import WeightedMean
from nearkin.catalogue.histograms import Histogram, histogram
from nearkin.catalogue.measure import Measure
from nearkin.fitted.fitted import Fitted, Inputs, Request, Variant
from nearkin.fitted.plan import Plan
from nearkin.inputs.arrays import is_sparse
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import Rows
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.frames import is_table
from nearkin.tables.table_profile import Profiling, read_together

ROWS_WORTH_THREADS = 20_000  # with fewer, the threads would mostly wait for the GIL


@dataclass(frozen=True, eq=False)
class FittedMixed(Fitted):
    measure: Measure = field()
    table: FittedTable = field()
    # With missing="average": the known values of each column in which the reference has gaps, by position.
    known: dict[int, Histogram] = field(default_factory=dict)

    @cached_property
    def mean(self) -> WeightedMean:
        assert self.measure.on_columns is not None
        columns = list(self.table.columns.values())
        if self.known:
            return AveragingMean(columns, self.table.weights, self.known)
        mean: WeightedMean = self.measure.on_columns(columns, self.table.weights)
        return mean

    @cached_property
    def symmetric(self) -> Fitted:
        return replace(self, missing="skip", known={}) if self.known else self

    def histograms(
        self, rows: Rows, work: Work, positions: Sequence[int] | None = None
    ) -> dict[int, Histogram]:
        """Of the columns at these positions, by default those in which the rows have gaps."""
        if positions is None:
            positions = self.mean.with_gaps(rows.values) if rows.has_gaps else []
        columns, work = (
            list(self.table.columns.values()),
            work.part(0) if rows.size > ROWS_WORTH_THREADS else Work(1),
        )
        found = work.map(
            lambda position: histogram(columns[position], self.encoded(rows, position)), positions
        )
        return dict(zip(positions, found, strict=True))

    def read(self, given: Any, label: str, work: Work) -> Rows:
        return self.accept(self.table.encode(_as_table(given, label), label, partial=True), label, given)

    def accept(self, values: Floats, label: str, given: Any) -> Rows:
        """Make rows of the encoded cells of `given`."""
        is_single = isinstance(given, np.ndarray) and given.dtype == np.float32
        has_gaps = bool(np.isnan(values.min(initial=0)))
        if has_gaps and self.missing == "propagate":
            values[np.isnan(values).any(axis=1)] = np.nan
        records, names = self.mean.records(values), list(self.table.columns)
        rows = Rows(records, label, names, "float64", has_gaps, is_single)
        if has_gaps and self.missing == "raise":
            row, column = np.argwhere(np.isnan(rows.values[:, self.mean.first_slots]))[0].tolist()
            remedy = ("fill it in, or pass ", Argument("missing", "skip"))
            raise rows.locate(Fault("the value is missing", remedy=remedy, row=row, column=column))
        return rows

    def _make_plan(self, variant: Variant) -> Plan:
        rule, counting, boxes = self.mean.formulas(variant.has_gaps, variant.min_overlap, self.as_similarity)
        with_extras = self.mean.with_extras if isinstance(self.mean, AveragingMean) else None
        return Plan(rule, None, "mixed", counting=counting, boxes=boxes, with_extras=with_extras)

    def known_weight(self, rows: Rows) -> Floats:
        return self.mean.known_weight(rows.values)

    def encoded(self, rows: Rows, position: int) -> Floats:
        return np.asarray(rows.values[:, self.mean.slots[position]].T)

    def cells(self, row: Rows) -> dict[Hashable, Any]:
        cells = {}
        for (name, column), slots in zip(self.table.columns.items(), self.mean.slots, strict=True):
            cell = row.values[0, slots].tolist()
            cells[name] = column.decode(*cell) if cell[0] == cell[0] else None
        return cells

    def terms(self, x: Rows, y: Rows) -> dict[Hashable, float]:
        by_position = self.mean.terms(x.values[0], y.values[0])
        return {x.names[position]: term for position, term in by_position.items()}


def fit_mixed(
    inputs: Inputs, measure: Measure, request: Request, profiling: Profiling | None
) -> tuple[FittedMixed, list[Rows]]:
    if request.params:
        remedy = ("weights and ranges belong to the columns, as in ", Phrase.COLUMN_WEIGHT)
        raise TypeFault(f"{measure.name} has no parameter {next(iter(request.params))!r}", remedy=remedy)
    tables = read_together([(label, _as_table(given, label)) for label, given in inputs])
    table = FittedTable.fit(tables, request.schema, profiling)
    missing = request.missing or ("average" if request.is_search else "skip")
    fitted = FittedMixed(missing, request.as_similarity, measure, table)
    encoded = (table.encode(cells, label) for label, cells in tables)
    return fitted, [fitted.accept(values, *given) for values, given in zip(encoded, inputs, strict=True)]


def _as_table(given: Any, label: str) -> Any:
    if is_sparse(given):
        raise TypeError(
            f"{label} is sparse, but gower is for tables; use cityblock or jaccard, or call .toarray()"
        )
    is_sequence = isinstance(given, np.ndarray | list | tuple) and not is_table(given)
    if is_sequence and len(given) and np.isscalar(given[0]):
        raise ValueError(
            f"{label} is 1-D, but must hold one record per row; for two vectors use nearkin.distance(u, v)"
        )
    return given.toarray() if isinstance(given, Bits) else given
