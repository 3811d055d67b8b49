"""Quantities with a true zero, which may be compared by their logarithms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.wording import Declaration, correct_or
from nearkin.tables.column import TEMPORAL, Column
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.flattening import remarks_on_range
from nearkin.tables.kind import Kind, Remark
from nearkin.tables.kinds.interval import Interval, Quantities, range_ends
from nearkin.tables.profile import ColumnProfile


@dataclass(frozen=True, repr=False)
class Ratio(Kind):
    """Quantities with a true zero, such as masses and prices, whose ratios mean something too.

    Parameters
    ----------
    weight : float
    range : (low, high), optional
        The two values that are at distance 1. By default the lowest and highest observed.
    log : bool
        Compare logarithms, so that 1 is as far from 10 as 10 is from 100.

    Examples
    --------
    >>> Ratio(log=True, weight=2)
    Ratio(weight=2, log=True)
    """

    weight: float = 1
    range: tuple[Any, Any] | None = None
    log: bool = False

    takes, is_ordered = "quantities", True
    text_forms = ("ratio:LOW,HIGH", "ratio:log")
    file_settings = "weight, range = [0, 100], log = true"

    @classmethod
    def from_details(cls, details: str) -> Self | None:
        items = details.split(",")
        ends = [item for item in items if item.strip() != "log"]
        interval = Interval.from_details(",".join(ends)) if ends else Interval()
        return cls(range=interval.range, log=len(ends) < len(items)) if interval else None

    @property
    def named_values(self) -> tuple[Any, ...]:
        return self.range or ()

    def fit(self, column: ColumnProfile) -> FittedColumn:
        if column.content in TEMPORAL and column.content != "durations":
            problem = f"{column.content} have no true zero, so their ratios and logarithms mean nothing"
            raise Fault(problem, remedy=Declaration("interval"))
        if not self.log:
            return Quantities.scaled(column, self.range)
        low, high = range_ends(column, self.range) or (0, 0)
        if self.range and low <= 0:
            raise Fault(f"the range of a logarithmic column must be positive, not {self.range}")
        # Encoding reports a value that is not positive, with its row.
        span = float(np.log(float(high)) - np.log(float(low))) if low > 0 else 0.0
        return replace(Logarithms.as_they_are(column), span=span)

    def fit_as_number(self, column: ColumnProfile) -> FittedColumn | None:
        encoding = Logarithms if self.log else Quantities
        return None if column.content in TEMPORAL else encoding.as_they_are(column)

    def remarks(self, column: ColumnProfile, is_inferred: bool) -> Iterator[Remark]:
        return iter(()) if self.range or self.log else remarks_on_range(column, self.name, offers_log=True)


class Logarithms(Quantities):
    is_exact = False

    def encode(self, column: Column) -> Floats:
        values = super().encode(column)
        if (values <= 0).any():
            row = int((values <= 0).argmax())
            raise Fault(f"{values[row]:g} has no logarithm", remedy=correct_or("ratio"), row=row)
        return np.log(values)

    def decode(self, *slots: float) -> Any:
        return super().decode(float(f"{math.exp(slots[0]):.13g}"))
