"""The cheapest partition of sorted values into runs, by dynamic programming.

Position p lies before value p, and a partition is a rising list of cuts from position 0 to the last.
Costs obey the quadrangle inequality, so each layer of the programme is a divide and conquer. Before it
runs, coarse lower bounds narrow each cut to a window that must hold the optimum, which leaves a few
percent of the positions to visit.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.base.memory import require_memory
from nearkin.base.threads import stop_if_cancelled


class _Choices(NamedTuple):
    """The positions that each cut may take. Those of cut i are `positions[offsets[i] : offsets[i + 1]]`."""

    positions: Integers
    offsets: Integers


@dataclass
class Runs:
    """Totals up to each position. A run costs its sum of squares, or with no `sums` size squared."""

    rows: Floats
    sums: Floats
    squares: Floats

    def optimum(self, low: Integers, high: Integers) -> Integers:
        """The best partition whose cut i lies between `low[i]` and `high[i]`."""
        # More blocks give tighter bounds, which take longer to compute.
        blocks = max(16 * len(low), math.isqrt(len(self.rows) * len(low) // 16))
        width, last_width = (high - low).sum() / len(low), math.inf
        while 8 * blocks < width < 0.7 * last_width:
            low, high = self.narrowed(low, high, blocks)
            width, last_width = (high - low).sum() / len(low), width
        return self.cheapest(self.block_starts(low, high, len(self.rows)))[0]

    def cheapest(self, choices: _Choices) -> tuple[Integers, float]:
        """The best partition among these choices, and its cost."""
        totals, origins = self.sweep(choices.positions, choices, empty=math.inf)
        return choices.positions[_path(origins, len(choices.offsets) - 1)], totals[-1]

    def narrowed(self, low: Integers, high: Integers, blocks: int) -> tuple[Integers, Integers]:
        """Split each window into blocks, and drop those at its ends that cannot hold the optimum.

        Leaving out the values inside the blocks that hold the cuts gives a lower bound on the cost.
        """
        firsts, offsets = choices = self.block_starts(low, high, blocks)
        lasts = np.roll(firsts, -1) - 1
        lasts[offsets[1:] - 1] = high
        known, cost = self.cheapest(choices)
        before = self.sweep(lasts, choices, empty=0.0)[0]
        backwards = _Choices(lasts[::-1].copy(), len(lasts) - offsets[::-1])
        after = self.sweep(firsts[::-1].copy(), backwards, empty=0.0, direction=-1)[0][::-1]
        possible = before + after <= cost * (1 + 1e-9) + 1e-12 * self.squares[-1:].sum()
        low = np.minimum.reduceat(np.where(possible, firsts, len(self.rows)), offsets[:-1])
        high = np.maximum.reduceat(np.where(possible, lasts, 0), offsets[:-1])
        return np.minimum(low, known), np.maximum(high, known)

    def block_starts(self, low: Integers, high: Integers, blocks: int) -> _Choices:
        """Where each window's blocks start: up to 2 * `blocks` places, or all if the window is narrow."""
        room = int(np.minimum(high - low + 1, 2 * blocks + 2).sum())
        require_memory(24 * room, f"finding the best {len(low) - 1:,} bins", 'use fewer, or "uniform"')
        positions, offsets = np.empty(room, np.intp), np.zeros(len(low) + 1, np.intp)
        _block_starts(self.rows, self.squares, low, high, blocks, positions, offsets)
        return _Choices(positions[: offsets[-1]], offsets)

    def sweep(
        self, starts: Integers, ends: _Choices, *, empty: float, direction: int = 1
    ) -> tuple[Floats, Integers]:
        """For each choice, the least cost of the runs up to it, and the previous cut's choice that gives it.

        A run begins at a choice's entry in `starts`, and costs `empty` if it ends no later.
        """
        totals, origins = np.zeros(len(starts)), np.zeros(len(starts), np.intp)
        cut = 1
        while cut < len(ends.offsets) - 1:
            stop_if_cancelled()
            runs = self.rows, self.sums, self.squares
            cut = _sweep(*runs, starts, ends.positions, ends.offsets, cut, empty, direction, totals, origins)
        return totals, origins


@jit
def _block_starts(
    rows: Floats,
    squares: Floats,
    low: Integers,
    high: Integers,
    blocks: int,
    positions: Integers,
    offsets: Integers,
) -> None:
    count = 0
    for cut in range(len(low)):
        start, last = low[cut], high[cut]
        # For a tight bound, each block holds few rows and little of the sum of squares.
        row_step = (rows[last] - rows[start]) / blocks
        square_step = (squares[last] - squares[start]) / blocks if len(squares) else 0.0
        limit = min(len(positions), count + 2 * blocks + 2)
        while start <= last and count < limit:
            positions[count], count, end = start, count + 1, start + 1
            if last - low[cut] > blocks:
                end = first_at_least(rows, rows[start] + row_step, last + 1)
                if square_step > 0:
                    end = first_at_least(squares, squares[start] + square_step, end)
            start = max(end, start + 1)
        offsets[cut + 1] = count


@jit
def _path(origins: Integers, cuts: int) -> Integers:
    chosen = np.empty(cuts, np.intp)
    chosen[cuts - 1] = len(origins) - 1
    for cut in range(cuts - 1, 0, -1):
        chosen[cut - 1] = origins[chosen[cut]]
    return chosen


@jit
def _sweep(
    rows: Floats,
    sums: Floats,
    squares: Floats,
    starts: Integers,
    ends: Integers,
    offsets: Integers,
    cut: int,
    empty: float,
    direction: int,
    totals: Floats,
    origins: Integers,
) -> int:
    """Fill in the cuts from `cut` on, pausing soon so that Ctrl-C works. Returns the next cut to do."""
    pause = offsets[cut] + 1_000_000
    while cut < len(offsets) - 1 and offsets[cut] < pause:
        low, high, step = offsets[cut], offsets[cut + 1], 1
        while 2 * step <= high - low:
            step *= 2
        while step:
            # The best start never moves back, so it lies between those of the neighbours already solved.
            for j in range(low + step - 1, high, 2 * step):
                first = origins[j - step] if j - step >= low else offsets[cut - 1]
                last = origins[j + step] if j + step < high else low - 1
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
                totals[j], origins[j] = least, origin
            step //= 2
        cut += 1
    return cut


@jit
def first_at_least(totals: Floats, wanted: float, last: int) -> int:
    first = 0
    while first < last:
        middle = (first + last) // 2
        first, last = (middle + 1, last) if totals[middle] < wanted else (first, middle)
    return first
