"""Where the values of a column of quantities lie. The extents of partitions merge into that of the whole."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers

END_VALUES = 6  # kept at each end: enough for five stray codes and the first ordinary value
SAMPLE_SIZE = 1000
LONGEST_SORTED = 4000  # up to here, one sort is quicker than a pass for each figure
_GOLDEN_STEPS = np.arange(SAMPLE_SIZE) * (5**0.5 - 1) / 2 % 1
_EVEN = (np.arange(SAMPLE_SIZE) + 0.5) / SAMPLE_SIZE
_WRAP = 2**64


@dataclass(frozen=True)
class Extent:
    """Dates and times are in nanoseconds."""

    # The lowest and highest distinct values, in order. In a long column, only two at each end are sure.
    ends: tuple[Any, ...]
    count: int
    low_count: int
    high_count: int
    is_whole: bool
    # All the values in order, or `SAMPLE_SIZE` that stand for them. It serves notices, and decides no kind.
    sample: NDArray[Any] = field(compare=False, repr=False)
    # The sums of the values and of their squares, modulo 2^64, if they could be part of a running number.
    sums: tuple[int, int] | None = field(compare=False)

    @property
    def low(self) -> Any:
        return self.ends[0]

    @property
    def high(self) -> Any:
        return self.ends[-1]

    @property
    def is_running(self) -> bool:
        """Whether each whole number from the lowest to the highest occurs once, in any order."""
        if self.sums is None or self.high - self.low + 1 != self.count:
            return False
        before, last = int(self.low) - 1, int(self.high)
        total = (last * (last + 1) - before * (before + 1)) // 2
        squares = (last * (last + 1) * (2 * last + 1) - before * (before + 1) * (2 * before + 1)) // 6
        return self.sums == (total % _WRAP, squares % _WRAP)

    def merge(self, other: "Extent") -> "Extent":
        parts, ends = (self, other), sorted({*self.ends, *other.ends})
        sample = np.concatenate([part.sample for part in parts])
        rows = np.concatenate([np.full(len(part.sample), part.count / len(part.sample)) for part in parts])
        sums = None
        if self.sums and other.sums:
            sums = (self.sums[0] + other.sums[0]) % _WRAP, (self.sums[1] + other.sums[1]) % _WRAP
        return Extent(
            tuple(ends[:END_VALUES] + ends[END_VALUES:][-END_VALUES:]),
            self.count + other.count,
            sum(part.low_count for part in parts if part.low == ends[0]),
            sum(part.high_count for part in parts if part.high == ends[-1]),
            self.is_whole and other.is_whole,
            _weighted_sample(sample, rows),
            sums,
        )


def extent_of(known: NDArray[Any], tick: int, counts: Integers | None = None) -> Extent | None:
    """From values without gaps. With `counts`, each stands for that many rows."""
    if not len(known):
        return None
    is_sorted = counts is not None or len(known) <= LONGEST_SORTED
    ordered = _sorted(known) if is_sorted else None
    low, high = (known.min(), known.max()) if ordered is None else (ordered[0], ordered[-1])
    if low == -np.inf or high == np.inf:  # encoding reports these, with their row
        is_finite = np.isfinite(known)
        return extent_of(known[is_finite], tick, None if counts is None else counts[is_finite])
    count = len(known) if counts is None else int(counts.sum())
    if ordered is None:
        sample = _sorted(known[scattered_rows(count, SAMPLE_SIZE)])
        ordered, low_count, high_count = _with_outer_values(sample, known, low, high)
    elif counts is None:
        sample = ordered if count <= SAMPLE_SIZE else ordered[(_EVEN * count).astype(np.intp)]
        low_count, high_count = ordered.searchsorted(low, "right"), count - ordered.searchsorted(high)
    else:
        sample = _weighted_sample(known, counts)
        low_count, high_count = counts[known == low].sum(), counts[known == high].sum()
    higher = ordered[1:][ordered[1:] != ordered[:-1]]
    ends = ordered[:1].tolist() + higher[: END_VALUES - 1].tolist()
    ends += higher[END_VALUES - 1 :][-END_VALUES:].tolist()
    is_whole = known.dtype.kind != "f" or (
        all(map(float.is_integer, ends)) and bool((np.rint(known) == known).all())
    )
    could_run = is_whole and low_count == high_count == 1 and len(known) == count <= ends[-1] - ends[0] + 1
    sums = _sums(known) if could_run and tick == 1 and -(2**63) <= ends[0] <= ends[-1] < 2**63 else None
    if tick != 1:
        ends, sample = [end * tick for end in ends], sample * float(tick)
    return Extent(tuple(ends), count, int(low_count), int(high_count), is_whole, sample, sums)


def scattered_rows(rows: int, size: int) -> Integers:
    """Up to `size` positions from all over a column. Even steps could fall in with a pattern that repeats."""
    return np.arange(rows) if rows <= size else (_GOLDEN_STEPS[:size] * rows).astype(np.int64)


def _sorted(values: NDArray[Any]) -> NDArray[Any]:
    """In a type that NumPy sorts with vector instructions, and whose items become Python's own numbers."""
    is_usual = values.itemsize in (4, 8)
    ordered = values.copy() if is_usual else values.astype(float if values.dtype.kind == "f" else np.int32)
    ordered.sort()
    return ordered


def _with_outer_values(
    sample: NDArray[Any], known: NDArray[Any], low: Any, high: Any
) -> tuple[NDArray[Any], Any, Any]:
    """The sample with the column's two lowest and two highest values, and the rows at each end."""
    is_low, is_high = known == low, known == high
    inner = known[~(is_low | is_high)]
    outer = np.array([low, high, inner.min(), inner.max()] if len(inner) else [low, high], sample.dtype)
    return _sorted(np.concatenate([sample, outer])), np.count_nonzero(is_low), np.count_nonzero(is_high)


def _weighted_sample(values: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    order = values.argsort()
    totals = rows[order].cumsum()
    ranks = np.arange(totals[-1]) if totals[-1] <= SAMPLE_SIZE else _EVEN * totals[-1]
    sample: NDArray[Any] = values[order[totals.searchsorted(ranks, "right")]]
    return sample


def _sums(whole: NDArray[Any]) -> tuple[int, int]:
    bits = whole.astype(np.int64, copy=False).view(np.uint64)
    return int(bits.sum()), int(bits.dot(bits))
