"""Optimal partitions of sorted values into runs: the evenest, and the tightest (1-D k-means).

Position p lies before value p, and a partition is a rising list of positions from 0 to the number
of values. Both costs obey the quadrangle inequality, so each layer of the dynamic programme is a
divide and conquer. Before it runs, coarse lower bounds narrow each cut to a window that must hold
the optimum, which leaves a few percent of the positions to visit.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nearkin.engine.threads import stop_if_cancelled
from nearkin.jit import jit

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


def evenest_partition(counts: Positions, parts: int) -> Positions:
    """The partition with the least sum of squared sizes, where value i occurs `counts[i]` times."""
    rows = np.concatenate([[0.0], np.cumsum(counts)])
    total, done = rows[-1], np.arange(parts + 1)
    low, high = _widest_windows(len(counts), parts)
    ideal = total * done / parts
    guess = done + np.maximum.accumulate(np.clip(np.searchsorted(rows, ideal), low, high) - done)
    # A cut that strays from its ideal place makes the sizes uneven, even if all the others are free.
    excess = ((np.diff(rows[guess]) - total / parts) ** 2).sum()
    stray = np.sqrt(excess * done * (parts - done) / parts) + 0.5
    low = np.maximum(low, np.searchsorted(rows, ideal - stray))
    high = np.minimum(high, np.searchsorted(rows, ideal + stray) - 1)
    return _Runs(rows, np.empty(0), np.empty(0)).optimum(low, high)


def tightest_partition(values: Floats, counts: Positions, parts: int) -> Positions:
    """The partition of distinct rising values with the least sum of squares about the runs' means."""
    values = _conditioned(values, counts, parts)
    runs = _Runs(*_running_totals(values, counts))
    return runs.optimum(*_widest_windows(len(values), parts))


def _widest_windows(size: int, parts: int) -> tuple[Positions, Positions]:
    low = np.arange(parts + 1)
    high = low + size - parts
    low[-1], high[0] = size, 0
    return low, high


def _conditioned(values: Floats, counts: Positions, parts: int) -> Floats:
    """Values with the same optimum, about 1 in size, whose sums of squares keep their precision."""
    values = _about_one(values)
    gaps = np.diff(values)
    if parts < len(values) and gaps.max() * 2 * parts > values[-1] - values[0]:
        # No optimal run spans a gap this wide: cutting at the widest gaps would cost less. So the
        # gap can shrink, and an outlier no longer drowns the rest in rounding error.
        rest = np.partition(gaps, -parts)[: len(values) - parts].sum()
        widest = rest * math.sqrt(counts.sum())
        if gaps.max() > widest:
            values = np.concatenate([[0.0], np.cumsum(np.minimum(gaps, widest))])
    return _about_one(values - values[len(values) // 2])


def _about_one(values: Floats) -> Floats:
    exponent = math.frexp(max(-values[0], values[-1]))[1]
    return values * 2.0 ** -max(exponent, -1000)


@jit
def _running_totals(values: Floats, counts: Positions) -> tuple[Floats, Floats, Floats]:
    rows, sums, squares = np.empty(len(values) + 1), np.empty(len(values) + 1), np.empty(len(values) + 1)
    rows[0] = sums[0] = squares[0] = 0.0
    for i in range(len(values)):
        rows[i + 1] = rows[i] + counts[i]
        sums[i + 1] = sums[i] + counts[i] * values[i]
        squares[i + 1] = squares[i] + counts[i] * values[i] * values[i]
    return rows, sums, squares


@dataclass
class _Runs:
    """Totals before each position. With no `sums`, a run costs the square of its size."""

    rows: Floats
    sums: Floats
    squares: Floats

    def optimum(self, low: Positions, high: Positions) -> Positions:
        """The best partition whose cut i lies between `low[i]` and `high[i]`."""
        blocks = max(32, math.isqrt(len(self.rows) * len(low) // 16))
        width = math.inf
        while 8 * blocks < (high - low).mean() < 0.7 * width:
            width = (high - low).mean()
            low, high = self.narrowed(low, high, blocks)
        return self.cheapest([np.arange(first, last + 1) for first, last in zip(low, high, strict=True)])[0]

    def cheapest(self, choices: list[Positions]) -> tuple[Positions, float]:
        """The best partition that takes cut i from `choices[i]`, and its cost."""
        totals, origins = np.zeros(1), []
        for starts, ends in itertools.pairwise(choices):
            totals, origin = self.extend(totals, starts, ends, empty=math.inf)
            origins.append(origin)
        cuts, chosen = np.zeros(len(choices), np.intp), 0
        for cut in range(len(origins), 0, -1):
            cuts[cut], chosen = choices[cut][chosen], origins[cut - 1][chosen]
        return cuts, totals[0]

    def narrowed(self, low: Positions, high: Positions, blocks: int) -> tuple[Positions, Positions]:
        """Split each window into blocks, and drop those at its ends that cannot hold the optimum.

        Leaving out the values inside the blocks that hold the cuts gives a lower bound on the cost.
        """
        firsts = [self.block_starts(first, last, blocks) for first, last in zip(low, high, strict=True)]
        lasts = [np.append(starts[1:] - 1, last) for starts, last in zip(firsts, high, strict=True)]
        known, cost = self.cheapest(firsts)
        limit = cost * (1 + 1e-9) + 1e-12 * self.squares[-1:].sum()
        before = [np.zeros(1)]
        for starts, ends in zip(lasts[:-1], firsts[1:], strict=True):
            before.append(self.extend(before[-1], starts, ends, empty=0.0)[0])
        low, high, after = known.copy(), known.copy(), np.zeros(1)
        for cut in range(len(low) - 2, 0, -1):
            after = self.extend(after, firsts[cut + 1], lasts[cut], empty=0.0, direction=-1)[0]
            possible = before[cut] + after <= limit
            low[cut] = firsts[cut].min(where=possible, initial=known[cut])
            high[cut] = lasts[cut].max(where=possible, initial=known[cut])
        return low, high

    def block_starts(self, first: int, last: int, blocks: int) -> Positions:
        """Blocks that each hold few rows and little of the sum of squares, for a tight bound."""
        starts = [np.array([first])]
        for totals in (self.rows, self.squares):
            if len(window := totals[first : last + 1]):
                starts.append(first + np.searchsorted(window, np.linspace(window[0], window[-1], blocks)))
        merged = np.sort(np.concatenate(starts))
        return merged[np.diff(merged, prepend=-1) > 0]

    def extend(
        self, totals: Floats, starts: Positions, ends: Positions, *, empty: float, direction: int = 1
    ) -> tuple[Floats, Positions]:
        """For each end, the least of a start's total plus the run between them, and which start."""
        stop_if_cancelled()
        return _extend(self.rows, self.sums, self.squares, totals, starts, ends, empty, direction)


@jit
def _extend(
    rows: Floats,
    sums: Floats,
    squares: Floats,
    totals: Floats,
    starts: Positions,
    ends: Positions,
    empty: float,
    direction: int,
) -> tuple[Floats, Positions]:
    best, origins = np.empty(len(ends)), np.empty(len(ends), np.intp)
    step = 1
    while 2 * step <= len(ends):
        step *= 2
    while step:
        # The best start never moves back, so the ends solved in earlier rounds fence this one in.
        for j in range(step - 1, len(ends), 2 * step):
            first = origins[j - step] if j >= step else 0
            last = origins[j + step] if j + step < len(ends) else len(starts) - 1
            end, least, origin = np.uintp(ends[j]), np.inf, first
            for i in range(first, last + 1):
                start = np.uintp(starts[np.uintp(i)])
                size = direction * (rows[end] - rows[start])
                if size <= 0:
                    cost = empty
                elif len(sums):
                    total = sums[end] - sums[start]
                    cost = direction * (squares[end] - squares[start]) - total * total / size
                else:
                    cost = size * size
                cost += totals[np.uintp(i)]
                if cost < least:
                    least, origin = cost, i
            best[j], origins[j] = least, origin
        step //= 2
    return best, origins
