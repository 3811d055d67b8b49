"""What every way of comparing rows offers, once it has learned from its data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.threads import Work
from nearkin.fitted.plan import Plan
from nearkin.inputs.arrays import as_floats, blocks
from nearkin.inputs.columns import ColumnChoice
from nearkin.inputs.rows import Rows

if TYPE_CHECKING:
    from nearkin.catalogue.measure import Measure
    from nearkin.tables.schema import Schema

Inputs = Sequence[tuple[str, Any]]  # each argument's name and value


class Variant(NamedTuple):
    """What a plan is specialised for."""

    form: str
    has_gaps: bool
    min_overlap: float
    is_single: bool  # the result is float32


class Comparer(ABC):
    """It pickles, and may be shared between threads."""

    name: str
    measure: Measure | None = None
    is_symmetric = True

    def __init__(self) -> None:
        self._plans: dict[Variant, Plan] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_plans": {}}

    def plan(self, x: Rows, y: Rows, min_overlap: float = 0.0, *, in_float64: bool = False) -> Plan:
        form = x.form if x.form == y.form else "sparse" if "sparse" in (x.form, y.form) else "float64"
        if in_float64 and form == "float32":
            form = "float64"
        is_single = x.is_single and y.is_single and not in_float64
        variant = Variant(form, x.has_gaps or y.has_gaps, min_overlap, is_single)
        plan = self._plans.get(variant)
        if plan is None:
            plan = self._make_plan(variant)
            plan = self._plans[variant] = plan.rounded_to_single() if is_single else plan
        return plan

    @property
    @abstractmethod
    def schema(self) -> Schema | None:
        """None for arrays."""

    @abstractmethod
    def _make_plan(self, variant: Variant) -> Plan: ...

    @abstractmethod
    def read(self, given: Any, label: str, work: Work) -> Rows:
        """Accept further rows, such as queries, on what has been learned."""

    @abstractmethod
    def known_weight(self, rows: Rows) -> Floats:
        """For each row, the weight of the columns that it has values for."""

    @abstractmethod
    def cells(self, row: Rows) -> dict[Hashable, Any]:
        """The values of a single row, by column."""

    @abstractmethod
    def terms(self, x: Rows, y: Rows) -> dict[Hashable, float] | None:
        """For two single rows, in what proportions the compared columns make up their distance."""


class NumericComparer(Comparer):
    """One whose columns must all be numbers."""

    choice: ColumnChoice

    @property
    def schema(self) -> Schema | None:
        return self.choice.encoder.schema if self.choice.encoder else None

    def known_weight(self, rows: Rows) -> Floats:
        if not rows.has_gaps:
            return np.full(rows.size, self.choice.total_weight)
        weights = np.ones(len(rows.names)) if self.choice.weights is None else self.choice.weights
        known = (np.isfinite(as_floats(block, float)) for _, block in blocks(rows.values, to_densify=True))
        return np.concatenate([np.empty(0), *(flags @ weights for flags in known)])

    def cells(self, row: Rows) -> dict[Hashable, Any]:
        return self.choice.cells(row.values)
