"""Optimal partitions of sorted values into runs: the evenest, and the tightest (1-D k-means)."""

import math

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.preprocessing.runs import Runs, first_at_least


def evenest_partition(starts: Integers, parts: int) -> Integers:
    """The partition with the least sum of squared sizes, where `starts[p]` rows lie before position p."""
    rows = starts.astype(np.float64)
    return Runs(rows, np.empty(0), np.empty(0)).optimum(*_even_windows(rows, parts))


@jit
def _even_windows(rows: Floats, parts: int) -> tuple[Integers, Integers]:
    """The lowest and highest position of each cut. Beyond them, a quick guess would be more even."""
    size = len(rows) - 1
    # A value with more rows than a fair share needs a run to itself, which lowers the others' share.
    share, last_share = rows[size] / parts, np.inf
    while share < last_share:
        light, heavy = 0.0, 0
        for i in range(size):
            is_heavy = rows[i + 1] - rows[i] > share
            light, heavy = light + (rows[i + 1] - rows[i]) * (not is_heavy), heavy + is_heavy
        share, last_share = light / (parts - heavy), share
    # Counting no value above that share understates every partition's cost by at least `floor`.
    capped, floor = np.zeros(size + 1), 0.0
    aims, settled = np.zeros(parts + 1), 0
    for i in range(size):
        count = rows[i + 1] - rows[i]
        capped[i + 1] = capped[i] + min(count, share)
        if count > share:
            floor += count * count - share * share
            settled = _aim(aims, settled, min(int(capped[i] / share + 0.5), parts - 1), capped[i])
            settled = _aim(aims, settled, min(settled + 1, parts), capped[i + 1])
    _aim(aims, settled, parts, capped[size])
    excess, cut = -floor - capped[size] ** 2 / parts, 0
    for done in range(1, parts + 1):
        near = first_at_least(capped, aims[done], size)
        near -= near > 0 and aims[done] - capped[near - 1] < capped[near] - aims[done]
        last, cut = cut, size if done == parts else min(max(near, cut + 1), size - parts + done)
        excess += (rows[cut] - rows[last]) ** 2
    excess = max(excess, 0.0) + 1e-9 * (floor + capped[size] ** 2 / parts)
    low, high = np.zeros(parts + 1, np.intp), np.zeros(parts + 1, np.intp)
    for done in range(1, parts):
        ideal, stray = capped[size] * done / parts, math.sqrt(excess * done * (parts - done) / parts) + 0.5
        low[done] = max(first_at_least(capped, ideal - stray, size), low[done - 1] + 1)
        high[done] = min(first_at_least(capped, ideal + stray, size), size - parts + done)
    low[parts] = high[parts] = size
    return low, high


@jit
def _aim(aims: Floats, settled: int, cut: int, place: float) -> int:
    """Space the cuts after `settled` evenly, so that `cut` is at `place`. Returns the last cut placed."""
    for done in range(settled + 1, cut + 1):
        aims[done] = aims[settled] + (place - aims[settled]) * (done - settled) / (cut - settled)
    return max(settled, cut)


def tightest_partition(values: Floats, counts: Integers, parts: int) -> Integers:
    """The partition of distinct rising values with the least sum of squares about the runs' means."""
    values = _conditioned(values, counts, parts)
    low = np.arange(parts + 1)
    high = low + len(values) - parts
    low[-1], high[0] = len(values), 0
    return Runs(*_running_totals(values, counts)).optimum(low, high)


def _conditioned(values: Floats, counts: Integers, parts: int) -> Floats:
    """Shift and scale the values so that sums of squares stay precise. The best partition is unchanged."""
    values = _about_one(values)
    steps = np.diff(values)
    if parts < len(values) and steps.max() * 2 * parts > values[-1] - values[0]:
        # No optimal run spans a step wider than `widest`, because cutting there would cost less. Such
        # steps can therefore shrink, so that an outlier does not bury the rest in rounding error.
        rest = np.partition(steps, -parts)[: len(values) - parts].sum()
        widest = rest * math.sqrt(counts.sum())
        if steps.max() > widest:
            values = np.concatenate([[0.0], np.cumsum(np.minimum(steps, widest))])
    return _about_one(values - values[len(values) // 2])


def _about_one(values: Floats) -> Floats:
    exponent = math.frexp(max(-values[0], values[-1]))[1]
    return values * 2.0 ** -max(exponent, -1000)


@jit
def _running_totals(values: Floats, counts: Integers) -> tuple[Floats, Floats, Floats]:
    rows, sums, squares = np.empty(len(values) + 1), np.empty(len(values) + 1), np.empty(len(values) + 1)
    rows[0] = sums[0] = squares[0] = 0.0
    for i in range(len(values)):
        rows[i + 1] = rows[i] + counts[i]
        sums[i + 1] = sums[i] + counts[i] * values[i]
        squares[i + 1] = squares[i] + counts[i] * values[i] * values[i]
    return rows, sums, squares
