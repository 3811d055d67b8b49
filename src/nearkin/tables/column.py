"""One column as NumPy arrays, whichever library it came from."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault

Content = Literal[
    "numbers", "booleans", "text", "categories", "dates", "zoned dates", "durations", "times", "objects"
]
TEMPORAL = ("dates", "zoned dates", "durations", "times")
QUANTITIES = ("numbers", *TEMPORAL)
DAY = 86_400 * 10**9
MOST_ROUNDING = 1e-4  # of a range of decimals: more accepts more columns, and blurs their distances more
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": DAY // 24, "D": DAY}
_EPOCH = dt.datetime(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells, in one of two forms.

    With `levels`, `values` are positions in it and -1 is a gap. Without, `values` are the quantities:
    floats with NaN for a gap, or integers with `gaps`. Dates and times count ticks of `tick` nanoseconds.
    "objects" are cells that cannot be compared, such as lists; only their number is kept.
    """

    content: Content
    values: NDArray[Any]
    levels: Sequence[Any] | None = None
    gaps: NDArray[np.bool_] | None = None
    tick: int = 1
    # Where the order of `levels` comes from, if they have one.
    order: Literal["dtype", "enum"] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def missing(self) -> NDArray[np.bool_]:
        """Which rows are gaps."""
        if self.levels is not None or self.values.dtype.kind == "f":
            return np.asarray(np.isnan(self.values) if self.levels is None else self.values < 0)
        return np.zeros(len(self), bool) if self.gaps is None else self.gaps

    @cached_property
    def factorized(self) -> tuple[Sequence[Any], NDArray[Any]]:
        """The distinct values, and each row's position among them (-1 for a gap)."""
        if self.levels is not None:
            return self.levels, self.values
        is_known = ~self.missing()
        codes = np.full(len(self), -1, np.intp)
        distinct, codes[is_known] = np.unique(self.values[is_known], return_inverse=True)
        if self.content == "numbers":
            return distinct.tolist(), codes
        return [readable(ticks * self.tick, self.content) for ticks in distinct.tolist()], codes

    def take(self, codes: NDArray[Any]) -> "Column":
        """The rows at these positions, with a gap for each -1."""
        if self.levels is not None:
            return replace(self, values=np.append(self.values, -1)[codes])
        if self.values.dtype.kind == "f":
            return replace(self, values=np.append(self.values, np.nan)[codes])
        values = np.append(self.values, np.zeros(1, self.values.dtype))[codes]
        return replace(self, values=values, gaps=np.append(self.missing(), True)[codes])

    def by_type(self) -> list["Column"]:
        """Of text mixed with numbers or dates, a column for each type, with gaps for the other cells."""
        if self.content != "text" or len(types := dict.fromkeys(map(type, self.levels or ()))) < 2:
            return [self]
        assert self.levels is not None
        parts = ([level if type(level) is cls else None for level in self.levels] for cls in types)
        return [from_objects(cells).take(self.values) for cells in parts]

    def to_numpy(self) -> NDArray[Any]:
        """Numbers as they are, where there is no gap; anything else as objects, with None for a gap."""
        if self.content == "numbers" and not self.missing().any():
            return self.values
        levels, codes = self.factorized
        objects: NDArray[Any] = np.fromiter([*levels, None], object, len(levels) + 1)[codes]
        return objects


def readable(nanoseconds: int, content: Content) -> Any:
    """A date, duration or time of day from its count of nanoseconds."""
    try:
        duration = dt.timedelta(microseconds=nanoseconds // 1000)
        moment = _EPOCH if content == "durations" else _EPOCH + duration
    except OverflowError:
        return np.array(nanoseconds // 10**9, "m8[s]" if content == "durations" else "M8[s]")[()]
    if content == "durations":
        return duration
    if content == "times":
        return moment.time()
    if content == "zoned dates":
        return moment.replace(tzinfo=dt.UTC)
    return moment if nanoseconds % DAY else moment.date()


def incomparable(rows: int) -> Column:
    return Column("objects", np.zeros(rows, np.int8), ["a list or other object"])


def from_array(
    values: NDArray[Any], gaps: NDArray[np.bool_] | None = None, content: Content | None = None
) -> Column:
    """A column from a 1-D array. `content` tells zoned dates and times of day from dates and durations."""
    code = values.dtype.kind
    if isinstance(values, np.ma.MaskedArray):
        values, gaps = values.data, np.ma.getmaskarray(values)
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    if gaps is not None and not gaps.any():
        gaps = None
    if code == "f":
        return Column("numbers", values if gaps is None else np.where(gaps, np.nan, values))
    if code in "iu":
        return Column("numbers", values, gaps=gaps)
    if code == "b":
        codes = values.astype(np.int8)
        return Column("booleans", codes if gaps is None else np.where(gaps, -1, codes), (False, True))
    if code in "Mm":
        unit, multiple = np.datetime_data(values.dtype)
        if unit not in _NANOSECONDS or multiple != 1:
            unit = "ns" if unit in ("ns", "ps", "fs", "as") else "us"
            values = values.astype(f"{code}8[{unit}]")
        gaps = np.isnat(values) if gaps is None else gaps | np.isnat(values)
        content = content or ("dates" if code == "M" else "durations")
        return Column(content, values.view(np.int64), None, gaps if gaps.any() else None, _NANOSECONDS[unit])
    return from_objects((values if gaps is None else np.where(gaps, None, values.astype(object))).tolist())  # type: ignore[call-overload]


def from_objects(cells: Sequence[Any]) -> Column:
    """A column from Python objects, of the type that they all share. A mixture counts as text."""
    types = set(map(type, cells))
    if types <= {float, np.float64}:
        return Column("numbers", np.array(cells, np.float64))
    if types == {int}:
        return _from_numbers(cells)
    try:
        distinct = list(dict.fromkeys(cells))
    except TypeError:
        return incomparable(len(cells))
    levels = distinct if types == {str} else [cell for cell in distinct if not is_gap(cell)]
    position = dict(zip(levels, range(len(levels)), strict=True))
    return from_codes(np.array([position.get(cell, -1) for cell in cells], np.intp), levels)


def from_codes(codes: NDArray[Any], levels: Sequence[Any]) -> Column:
    """A column from distinct Python objects, none a gap, and each row's position among them."""
    contents = {_content_of(cls) for cls in set(map(type, levels))}
    if "objects" in contents:
        return incomparable(len(codes))
    if contents == {"booleans"}:
        return from_array(np.array(levels, bool)).take(codes)
    if contents in ({"numbers"}, {"numbers", "booleans"}):
        return _from_numbers(levels).take(codes)
    if len(contents) == 1 and (content := contents.pop()) in TEMPORAL:
        zoned = {getattr(level, "tzinfo", None) is not None for level in levels}
        if zoned == {False} or (zoned == {True} and content == "dates"):  # others are read as they print
            content = "zoned dates" if content == "dates" and True in zoned else content
            return from_array(np.array(list(map(_as_numpy_time, levels))), content=content).take(codes)
    return Column("text", codes, levels)


def is_gap(cell: Any) -> bool:
    """Whether a cell is None, or the NaN, NaT or NA of some library."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _content_of(cls: type) -> Content:
    contents: tuple[tuple[Any, Content], ...] = (
        (str, "text"),
        (bool | np.bool_, "booleans"),
        (dt.timedelta | np.timedelta64, "durations"),
        (Real | Decimal, "numbers"),
        (dt.date | np.datetime64, "dates"),
        (dt.time, "times"),
        (complex | np.complexfloating, "objects"),
    )
    return next((content for bases, content in contents if issubclass(cls, bases)), "text")


def _from_numbers(numbers: Sequence[Any]) -> Column:
    types = set(map(type, numbers))
    if all(issubclass(cls, Integral) for cls in types):
        # No array holds larger ones exactly, so they can only serve as labels.
        return _from_integers(numbers) or _as_labels([str(number) for number in numbers])
    if any(isinstance(x, Integral) and (abs(int(x)) >= 2**1023 or float(x) != int(x)) for x in numbers):
        return _as_labels(numbers)
    floats = np.array(numbers, np.float64)
    is_decimal = any(issubclass(cls, Decimal | Fraction) for cls in types) and np.isfinite(floats).all()
    if is_decimal and may_be_blurred(floats):
        return _from_long_decimals(numbers, floats)
    return Column("numbers", floats)


def may_be_blurred(floats: NDArray[Any]) -> bool:
    """Whether rounding decimals to these floats may have changed their differences noticeably."""
    return bool(np.fmax.reduce(abs(floats), initial=0) >= LARGEST_EXACT_INTEGER or _are_crowded(floats))


def _are_crowded(floats: NDArray[Any]) -> bool:
    low, high = (end.reduce(floats, initial=np.nan) for end in (np.fmin, np.fmax))
    return len(floats) > 1 and bool(np.spacing(max(-low, high)) > MOST_ROUNDING * (high - low))


def _from_long_decimals(numbers: Sequence[Any], floats: NDArray[Any]) -> Column:
    """Whole ones are kept exactly. Others are refused, if their floats cannot stand for them."""
    whole = list(map(int, numbers))
    if whole == list(numbers) and (integers := _from_integers(whole)):
        return integers
    if _are_crowded(floats):
        if whole == list(numbers):
            return _from_numbers(whole)
        for number in (number for number in numbers if Decimal(repr(float(number))) != number):
            problem = f"{number} has too many digits for float64 to tell the column's values apart"
            raise Fault(problem, remedy="subtract an offset, or round them")
    return Column("numbers", floats)


def _from_integers(numbers: Sequence[Any]) -> Column | None:
    """None unless some dtype holds them all exactly."""
    low, high = int(min(numbers)), int(max(numbers))
    if low >= -(2**63) and high < 2**63:
        return Column("numbers", np.array(numbers, np.int64))
    if low >= 0 and high < 2**64:
        return Column("numbers", np.array(numbers, np.uint64))
    is_exact = max(-low, high) < 2**1023 and all(float(number) == int(number) for number in numbers)
    return Column("numbers", np.array(numbers, np.float64)) if is_exact else None


def _as_labels(levels: Sequence[Any]) -> Column:
    return Column("text", np.arange(len(levels)), levels)


def _as_numpy_time(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value
    if hasattr(value, "to_numpy"):  # pandas' scalars, which carry nanoseconds
        return value.to_numpy()
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, tzinfo=None) - _EPOCH
    if isinstance(value, dt.timedelta):
        return np.timedelta64(value)
    if getattr(value, "tzinfo", None) is not None:
        value = value.astimezone(dt.UTC).replace(tzinfo=None)
    return np.datetime64(value)
