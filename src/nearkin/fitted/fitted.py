"""What every fitted measure offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NamedTuple

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.threads import Work
from nearkin.catalogue.measure import Measure
from nearkin.fitted.plan import Plan
from nearkin.inputs.rows import Rows

if TYPE_CHECKING:
    from nearkin.tables.fitted_table import FittedTable
    from nearkin.tables.schema import Schema

Inputs = list[tuple[str, Any]]  # each argument's name and value
Metric = str | Measure | Callable[..., float]


class Request(NamedTuple):
    """How the user asked for rows to be compared."""

    metric: Metric | None  # None for the one that suits the input
    params: dict[str, Any]
    schema: Any = None
    missing: str | None = None
    as_similarity: bool = False
    usual_missing: str = "raise"  # this call's default, where the measure has none of its own
    is_search: bool = False  # distances are from a query to a row, and need not be the same the other way


class Variant(NamedTuple):
    """What a plan is specialised for."""

    form: str
    has_gaps: bool
    min_overlap: float
    is_single: bool  # the result is float32


@dataclass(frozen=True, eq=False)
class Fitted(ABC):
    """A measure with all that it has learned. Its fields are its whole state, and never change."""

    missing: str
    as_similarity: bool

    if TYPE_CHECKING:

        @property
        def measure(self) -> Measure | None:
            """None for a plain function."""

        @property
        def table(self) -> FittedTable | None:
            """None for an array."""

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _plans(self) -> dict[Variant, Plan]:
        return {}

    @property
    def name(self) -> str:
        assert self.measure is not None
        return self.measure.name

    @property
    def schema(self) -> Schema | None:
        return self.table.schema if self.table else None

    @property
    def symmetric(self) -> Fitted:
        """The same measure, with a rule for gaps that treats both rows of a pair alike."""
        return self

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

    @abstractmethod
    def _make_plan(self, variant: Variant) -> Plan: ...

    @abstractmethod
    def read(self, given: Any, label: str, work: Work) -> Rows:
        """Accept further rows, such as queries."""

    @abstractmethod
    def known_weight(self, rows: Rows) -> Floats:
        """For each row, the weight of the columns that it has values for."""

    @abstractmethod
    def encoded(self, rows: Rows, position: int) -> Floats:
        """One column of these rows, with a row for each of its slots."""

    @abstractmethod
    def cells(self, row: Rows) -> dict[Hashable, Any]:
        """The values of a single row, by column."""

    def terms(self, x: Rows, y: Rows) -> dict[Hashable, float] | None:
        """For two single rows, in what proportions the compared columns make up their distance, if any."""
        return None
