"""Values on a circle, such as hours, weekdays or compass angles."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.formula.terms import Term
from nearkin.formula.trace import Value, larger, smaller
from nearkin.tables.column import DAY, Column, readable
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.kind import Kind
from nearkin.tables.levels import as_number
from nearkin.tables.profile import ColumnProfile

HOUR = DAY // 24
MOST_TURNS = 2**20  # values that lie further from 0 are moved, since float64 would round their differences


@dataclass(frozen=True, repr=False)
class Cyclic(Kind):
    """Values on a circle: the dissimilarity is the short way round, over half the period.

    Parameters
    ----------
    period : float
        The length of the circle, such as 24 or 360. Times of day count as hours.
    weight : float

    Examples
    --------
    >>> import nearkin as nk
    >>> nk.pairwise_distances({"hour": [23, 2, 11]}, metric="gower", schema={"hour": Cyclic(24)})[0]
    array([0.  , 0.25, 1.  ])
    """

    period: float
    weight: float = 1

    takes, is_ordered = "quantities", True
    text_forms = ("cyclic:PERIOD",)
    file_settings = "period = 24, weight"

    def __post_init__(self) -> None:
        super().__post_init__()
        period: object = self.period
        if isinstance(period, bool) or not isinstance(period, Real) or not 1e-100 < float(period) < 1e100:
            raise ValueError(f"period must be a number above 0, such as 24, not {period!r}")

    @classmethod
    def from_details(cls, details: str) -> Self | None:
        return None if (period := as_number(details)) is None else cls(period)

    def fit(self, column: ColumnProfile) -> FittedColumn:
        if column.content not in ("numbers", "times"):
            problem = f"it holds {column.content}, and cyclic is for numbers and times of day"
            raise Fault(problem, remedy="take the hour, weekday or month from it first")
        # Months from 1 to 12 and angles from -180 to 180 fit in one turn, so they stay as they are.
        extent, period, is_time = column.extent, float(self.period), column.content == "times"
        fits_a_turn = extent and extent.high - extent.low <= period and abs(extent.low) < MOST_TURNS * period
        start = extent.low if extent and fits_a_turn and not is_time else 0
        return Circle(span=period / 2, start=start, is_time=is_time)


def _short_way(x: Value, y: Value, period: Value) -> Value:
    apart = abs(x - y)
    return larger(smaller(apart, period - apart), 0)


def _short_way_to_arc(x: Value, low: Value, high: Value, period: Value) -> Value:
    to_an_end = smaller(_short_way(x, low, period), _short_way(x, high, period))
    return np.where((x < low) | (x > high), to_an_end, 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Circle(FittedColumn):
    """Each value, moved by whole turns to lie within one turn from `start`."""

    start: float
    is_time: bool

    takes_quantities = True
    term = Term(_short_way, _short_way_to_arc)

    @property
    def coefficients(self) -> tuple[float, ...]:
        return (2 * self.span,)

    def encode(self, column: Column) -> Floats:
        values, period = column.values, 2 * self.span
        if self.is_time:
            values = values / (HOUR / column.tick)
        # Whole numbers are divided as such, since large ones would be rounded as floats.
        is_whole = values.dtype.kind in "iu" and values.itemsize == 8 and period % 1 == 0 and period < 2**53
        within_a_turn = values % int(period) if is_whole else values.astype(np.float64) % period
        moved = self.start + (within_a_turn - self.start) % period
        offsets = values.astype(np.float64) - self.start
        stays = (offsets >= 0) & (offsets <= period)
        return np.where(column.missing(), np.nan, np.where(stays, values, moved))

    def decode(self, *slots: float) -> Any:
        if self.is_time:
            return readable(round(slots[0] * HOUR / 1000) * 1000, "times")
        return int(slots[0]) if slots[0].is_integer() else slots[0]
