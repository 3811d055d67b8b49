"""Quantities whose differences mean something: numbers and dates, encoded without rounding those away."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER, Floats, power_of_two_below
from nearkin.base.faults import Fault
from nearkin.base.wording import correct_or
from nearkin.tables.column import QUANTITIES, TEMPORAL, Column, Content, from_objects, readable
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.flattening import remarks_on_range
from nearkin.tables.kind import Kind, Remark
from nearkin.tables.levels import as_number
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.text.columns import as_quantities
from nearkin.tables.text.spelling import Spelling

_SECONDS = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*)?(?:e[-+]?[0-9]{1,2})?s")


@dataclass(frozen=True, repr=False)
class Interval(Kind):
    """Quantities whose differences mean something, such as temperatures and dates.

    Parameters
    ----------
    weight : float
    range : (low, high), optional
        The two values that are at distance 1. By default the lowest and highest observed.

    Examples
    --------
    >>> Interval(range=(-20, 40))
    Interval(range=(-20, 40))
    """

    weight: float = 1
    range: tuple[Any, Any] | None = None

    takes, is_ordered = "quantities", True
    text_forms = ("interval:LOW,HIGH",)
    file_settings = "weight, range = [0, 100]"

    @classmethod
    def from_details(cls, details: str) -> Self | None:
        ends = [end.strip() if (number := as_number(end)) is None else number for end in details.split(",")]
        return cls(range=(ends[0], ends[1])) if len(ends) == 2 else None

    @property
    def named_values(self) -> tuple[Any, ...]:
        return self.range or ()

    def fit(self, column: ColumnProfile) -> FittedColumn:
        return Quantities.scaled(column, self.range)

    def fit_as_number(self, column: ColumnProfile) -> FittedColumn | None:
        return None if column.content in TEMPORAL else Quantities.as_they_are(column)

    def remarks(self, column: ColumnProfile, is_inferred: bool) -> Iterator[Remark]:
        return iter(()) if self.range else remarks_on_range(column, self.name)


def range_ends(column: ColumnProfile, given: tuple[Any, Any] | None) -> tuple[Any, Any] | None:
    """The declared range, or else the observed one, in the units of the column's extent."""
    if not given:
        return (column.extent.low, column.extent.high) if column.extent else None
    low: Any
    high: Any
    if column.content == "durations" and all(_SECONDS.fullmatch(str(end)) for end in given):
        low, high = (round(Fraction(end[:-1]) * 10**9) for end in given)
    else:
        try:
            ends = as_quantities(from_objects(given), Spelling(column.content))
        except Fault as fault:
            raise Fault("in its range, ", *fault.problem) from None
        low, high = (
            (math.nan,) * 2 if ends.missing().any() else (end * ends.tick for end in ends.values.tolist())
        )
    if not -math.inf < low < high < math.inf:
        raise Fault(f"range must be (low, high), finite and with low below high, not {given}")
    return low, high


def _origin_and_unit(content: Content, low: Any, high: Any) -> tuple[int, float]:
    """From where and in what steps to count values with these ends, so that float64 keeps them apart."""
    if content != "numbers":
        # The finest unit, in nanoseconds, that holds the whole range and queries well outside it.
        return low, next((unit for unit in (1, 10**3, 10**6) if (high - low) // unit < 2**50), 10**9)
    if isinstance(low, int) and max(-low, high) > LARGEST_EXACT_INTEGER:
        return low, 1
    if high - low and not 2.0**-900 <= high - low <= 2.0**900:
        return 0, 2.0**200 if high - low > 1 else 2.0**-200
    return 0, 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Quantities(FittedColumn):
    """Encoded as ``(value - origin) / unit``.

    Ordinary numbers have origin 0 and unit 1, so that equal differences stay exactly equal.
    """

    content: Content = "numbers"
    is_whole: bool = False
    origin: int = 0
    unit: float = 1

    takes_quantities = True
    is_exact: ClassVar[bool] = True  # an integer that float64 would round is refused

    @classmethod
    def as_they_are(cls, column: ColumnProfile) -> Self:
        content = column.content if column.content in QUANTITIES else "numbers"
        return cls(content=content, is_whole=bool(column.extent and column.extent.is_whole))

    @classmethod
    def scaled(cls, column: ColumnProfile, given: tuple[Any, Any] | None = None) -> Self:
        """With the span of the given range, or else of the observed one."""
        if not (ends := range_ends(column, given)):
            return cls.as_they_are(column)
        origin, unit = _origin_and_unit(column.content, *(range_ends(column, None) or ends))
        low, high = ends
        span = high / unit - low / unit if isinstance(low, float) else (high - low) / unit
        if span == math.inf:
            raise Fault(f"the range {given} is too wide")
        return replace(cls.as_they_are(column), origin=origin, unit=unit, span=span).with_moderate_span()

    def with_moderate_span(self) -> Self:
        """In a unit that keeps a weight over the span from overflowing. A power of two changes no bit."""
        if not self.span or 1e-100 < self.span < 1e100:
            return self
        factor = min(max(float(power_of_two_below(self.span)), 2.0**-800), 2.0**800)
        return replace(self, unit=self.unit * factor, span=self.span / factor)

    def encode(self, column: Column) -> Floats:
        if column.values.dtype.kind != "f":
            return self._from_integers(column) if len(column) else np.empty(0)
        values = column.values.astype(np.float64, copy=False)
        if self.origin:
            values = values - float(self.origin) - (self.origin - int(float(self.origin)))
        return values if self.unit == 1 else values / self.unit

    def _from_integers(self, column: Column) -> Floats:
        values = column.values
        if column.gaps is not None:  # a gap stands in as some other cell, so that it raises no fault
            values = np.where(column.gaps, values[column.gaps.argmin()], values)
        is_plain = self.origin == 0 and column.tick == 1 and self.unit == 1
        out = values.astype(np.float64) if is_plain else self._from_origin(values, column.tick)
        may_round = values.itemsize == 8 if is_plain else self.content == "numbers" and self.unit == 1
        if self.is_exact and may_round and np.abs(out).max() >= LARGEST_EXACT_INTEGER:
            for row in np.flatnonzero((np.abs(out) >= LARGEST_EXACT_INTEGER) & ~column.missing()).tolist():
                if int(out[row]) + self.origin != int(values[row]):
                    problem = f"{values[row]} is too large to be subtracted exactly"
                    raise Fault(problem, remedy=correct_or("nominal"), row=row)
        if column.gaps is not None:
            out[column.gaps] = np.nan
        return out

    def _from_origin(self, ticks: NDArray[Any], tick: int) -> Floats:
        """Whole ticks are subtracted as integers, each the way round that cannot wrap."""
        limits, out = np.iinfo(ticks.dtype), np.empty(len(ticks))
        start = min(max(self.origin // tick, limits.min), limits.max)  # the tick nearest below the origin
        steps = ticks.astype(np.uint64) - np.uint64(start % 2**64)
        is_before = ticks < start
        np.negative(steps, out=steps, where=is_before)
        if tick < self.unit and self.content != "numbers":
            whole, part = np.divmod(steps, int(self.unit) // tick)
            out[:] = whole + part * (tick / self.unit)
        else:
            np.multiply(steps, tick / self.unit, out=out)
        np.negative(out, out=out, where=is_before)
        out -= (self.origin - start * tick) / self.unit
        return out

    def decode(self, *slots: float) -> Any:
        if self.content != "numbers":
            return readable(round(slots[0]) * int(self.unit) + self.origin, self.content)
        value = slots[0] * self.unit
        is_integer = self.is_whole and value.is_integer() and abs(value) < 2**64
        return self.origin + (int(value) if is_integer else value)
