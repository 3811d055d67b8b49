"""Where each strategy cuts one column. A value equal to a cut belongs to the bin above it."""

import itertools
import math
from decimal import Decimal
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.preprocessing.partition import evenest_partition, tightest_partition
from nearkin.preprocessing.purity import ClassRuns
from nearkin.tables.column import DAY

UNSUPERVISED = ("uniform", "quantile", "kmeans")
SUPERVISED = ("entropy", "gini", "mdlp")


def find_cuts(values: Floats, strategy: str, n_bins: int, classes: Integers | None = None) -> Floats:
    """The cuts of any strategy but `uniform`. A gap is NaN, and an unknown class is -1."""
    if strategy in SUPERVISED:
        assert classes is not None
        return _by_class(values, classes, strategy, n_bins)
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, ordered.dtype.type(np.nan))]
    return _between(ordered, _by_value(ordered, strategy, min(n_bins, len(ordered))))


def _by_value(ordered: Floats, strategy: str, n_bins: int) -> Integers:
    """The rows before which to cut, for `quantile` and `kmeans`."""
    even = np.arange(1, n_bins) * len(ordered) // n_bins
    if n_bins == 1 or (strategy == "quantile" and (ordered[even - 1] < ordered[even]).all()):
        return even
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    if len(starts) - 1 <= n_bins:
        return starts[1:-1]
    if strategy == "quantile":
        return starts[evenest_partition(starts, n_bins)[1:-1]]
    distinct = ordered[starts[:-1]].astype(np.float64, copy=False)
    return starts[tightest_partition(distinct, np.diff(starts), n_bins)[1:-1]]


def _by_class(values: Floats, classes: Integers, strategy: str, n_bins: int) -> Floats:
    known = ~np.isnan(values) & (classes >= 0)
    if not known.all():
        values, classes = values[known], classes[known]
    if len(values) < 2:
        return np.empty(0)
    order = np.argsort(values)
    ordered = values[order]
    runs = ClassRuns(ordered, classes[order], gini=strategy == "gini")
    return _between(ordered, runs.mdlp() if strategy == "mdlp" else runs.purest(n_bins))


def _between(ordered: Floats, rows: Integers) -> Floats:
    """Cuts halfway between each of these rows and the one before it."""
    precision = np.finfo(ordered.dtype)
    return _midpoints(ordered[rows - 1], ordered[rows], precision.precision, float(precision.eps))


@jit
def _midpoints(below: Floats, above: Floats, digits: int, epsilon: float) -> Floats:
    cuts, stored = np.empty(len(below)), np.empty_like(below)
    for i in range(len(below)):
        low, high = np.float64(below[i]), np.float64(above[i])
        size, middle = max(-low, high), low / 2 + high / 2
        # Between 42.3 and 42.4 the cut is 42.35, not the 42.349999999999994 that binary makes of it.
        power = 10.0 ** min(22, max(0, digits - 1 - math.floor(math.log10(size))))
        decimal = np.rint(middle * power) / power
        cuts[i] = stored[i] = decimal if abs(decimal - middle) <= epsilon * size else middle
        if not low < stored[i] <= high:  # neighbouring floats have nothing between them
            cuts[i] = high
    return cuts


def equal_widths(low: float, high: float, n_bins: int, *, single: bool) -> list[float]:
    """The cuts of the `uniform` strategy, worked out on the decimals that a column's ends print as.

    In binary, three tenths of the way from 0 to 1 is a little more than 0.3, which would put 0.3 in the
    wrong bin. `single` says that the column is float32.
    """
    dtype = np.float32 if single else float
    a, b = Decimal(str(dtype(low))).as_integer_ratio()
    c, d = Decimal(str(dtype(high))).as_integer_ratio()
    start, step, scale = a * d * n_bins, c * b - a * d, b * d * n_bins
    cuts = [(start + step * i) / scale for i in range(1, n_bins)]
    if high - low > n_bins * (1e-6 * max(high, -low) + 1e-44):
        return cuts
    # A range of only a few floats has no room for them all.
    stored = np.array([low, *cuts], dtype)
    return list(itertools.compress(cuts, stored[1:] > stored[:-1]))


def at_midnight(cuts: list[float], values: Floats, encoding: Any) -> list[float]:
    """If no date has a time of day, move each cut up to the start of a day."""
    day = DAY / encoding.unit
    if encoding.origin % DAY or (values % day > 0).any():
        return cuts
    return sorted({math.ceil(cut / day) * day for cut in cuts})
