"""Encode numbers and dates, without rounding away their differences."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER
from nearkin.base.wording import CellError, declare
from nearkin.tables.column import QUANTITIES, Column, from_objects, readable
from nearkin.tables.encoded import EncodedColumn
from nearkin.tables.kinds import Kind, Ratio
from nearkin.tables.parsing import as_quantities, content_spelled
from nearkin.tables.profile import ColumnProfile


class QuantityColumn(EncodedColumn):
    """A column compared by differences: encoded as ``(value - origin) / unit``, or as its logarithm.

    Ordinary numbers have origin 0 and unit 1, so that equal differences stay exactly equal.
    """

    def __init__(self, name: Hashable, kind: Kind, profile: ColumnProfile, *, as_is: bool = False) -> None:
        super().__init__(name, kind)
        given = None if as_is else getattr(kind, "range", None)
        self.content = profile.content
        if self.content not in QUANTITIES or not profile.count:
            self.content = content_spelled(list(profile.tally or given or ()))
        self.is_log = isinstance(kind, Ratio) and kind.log
        if isinstance(kind, Ratio) and self.content not in ("numbers", "durations"):
            raise ValueError(
                f"{self.content} have no true zero, so their ratios and logarithms mean nothing; "
                f"{declare(name, 'interval')}"
            )
        extent = profile.as_quantities(self.content).extent
        self.is_whole = bool(extent and extent.is_whole)
        self.origin: int = 0
        self.unit: float = 1
        self.is_empty = not profile.count and not given
        if as_is or not (given or extent):
            return
        low, high = self._read_range(given) if given else (extent.low, extent.high)  # type: ignore[union-attr]
        if self.is_log:
            # Encoding reports a value that is not positive, with its row.
            span = float(np.log(float(high)) - np.log(float(low))) if low > 0 else 0.0
        else:
            self._choose_scale(*((extent.low, extent.high) if extent else (low, high)))
            span = high / self.unit - low / self.unit if isinstance(low, float) else (high - low) / self.unit
        if span == math.inf:
            raise ValueError(f"the range {given} is too wide")
        if span > 0:
            self.rule, self.span = "difference", span

    def _read_range(self, given: tuple[Any, Any]) -> tuple[Any, Any]:
        try:
            ends = as_quantities(from_objects(given), self.content)
        except CellError as error:
            raise ValueError(f"in its range, {error.problem}") from None
        low, high = (end * ends.tick for end in ends.values.tolist())
        if ends.missing().any() or not -math.inf < low < high < math.inf:
            raise ValueError(f"range must be (low, high), finite and with low below high, not {given}")
        if self.is_log and low <= 0:
            raise ValueError(f"the range of a logarithmic column must be positive, not {given}")
        return low, high

    def _choose_scale(self, low: Any, high: Any) -> None:
        if self.content != "numbers":
            self.origin = low
            # The finest unit in which float64 holds the whole range, and queries well outside it.
            self.unit = next((u for u in (1, 10**3, 10**6) if (high - low) // u < 2**50), 10**9)
        elif isinstance(low, int) and max(-low, high) > LARGEST_EXACT_INTEGER:
            self.origin = low
        elif high - low > 2.0**900:
            self.unit = 2.0**200
        elif 0 < high - low < 2.0**-900:
            self.unit = 2.0**-200

    def fill(self, column: Column, out: NDArray[np.float64], *, finite: bool = True) -> None:
        if self.is_empty and column.content != "numbers":
            # Nothing was learned, and no row has a value to compare this with.
            out[:] = np.where(column.missing(), np.nan, 0)
            return
        column = as_quantities(column, self.content)
        values = column.values
        if values.dtype.kind == "f":
            out[:] = values
            if finite and np.isinf(out).any():
                row = int(np.isinf(out).argmax())
                raise CellError(row, f"{out[row]} cannot be compared; replace it with a number or a gap")
            if self.origin:
                nearest = float(self.origin)
                out -= nearest
                out -= self.origin - int(nearest)
            if self.unit != 1:
                out /= self.unit
        elif len(values):
            self._fill_integers(column, out)
        if self.is_log:
            if (out <= 0).any():
                row = int((out <= 0).argmax())
                raise CellError(row, f"{out[row]:g} has no logarithm", "ratio")
            np.log(out, out=out)

    def _fill_integers(self, column: Column, out: NDArray[np.float64]) -> None:
        values, tick = column.values, column.tick
        if column.gaps is not None:
            values = np.where(column.gaps, values[column.gaps.argmin()], values)
        if self.origin == 0 and tick == 1 and self.unit == 1:
            out[:] = values
            is_large = values.dtype.itemsize == 8 and np.abs(out).max() >= LARGEST_EXACT_INTEGER
        else:
            # Whole ticks are subtracted as integers, each the way round that cannot wrap.
            limits = np.iinfo(values.dtype)
            start = min(max(self.origin // tick, limits.min), limits.max)
            steps = values.astype(np.uint64) - np.uint64(start % 2**64)
            is_before = values < start
            np.negative(steps, out=steps, where=is_before)
            if tick < self.unit and self.content != "numbers":
                whole, part = np.divmod(steps, int(self.unit) // tick)
                out[:] = whole + part * (tick / self.unit)
            else:
                np.multiply(steps, tick / self.unit, out=out)
            np.negative(out, out=out, where=is_before)
            out -= (self.origin - start * tick) / self.unit
            is_large = self.content == "numbers" and np.abs(out).max() >= LARGEST_EXACT_INTEGER
        if column.gaps is not None:
            out[column.gaps] = np.nan
        if is_large and not self.is_log and self.unit == 1:
            for row in np.flatnonzero(np.abs(out) >= LARGEST_EXACT_INTEGER).tolist():
                if int(out[row]) + self.origin != int(values[row]):
                    raise CellError(row, f"{values[row]} is too large to be subtracted exactly", "nominal")

    def _decode(self, value: float) -> Any:
        if self.is_log:
            value = float(f"{math.exp(value):.13g}")
        if self.content != "numbers":
            return readable(round(value) * int(self.unit) + self.origin, self.content)
        value *= self.unit
        is_integer = self.is_whole and value.is_integer() and abs(value) < 2**64
        return self.origin + (int(value) if is_integer else value)
