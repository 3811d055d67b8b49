"""The arithmetic of each scaling method, on a strip of columns with NaN for a gap."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.preprocessing.strips import by_strips, summarise


def mean_and_spread(
    values: Floats, guess: Floats, ddof: float, n_jobs: int | None
) -> tuple[Floats, Floats, Floats]:
    """Each column's mean, the mean's rounding error, and its standard deviation.

    `guess` is any value within each column's range.
    """
    counts, rough, errors, squares = summarise(_moments, 4, values, n_jobs)
    count = counts.sum(axis=0)
    # The patches' means are pooled as offsets from one of them, to stay precise for values far from zero.
    anchor = np.where(counts[0] > 0, rough[0], guess)
    means = rough - anchor + errors
    mean = (counts * means).sum(axis=0) / count
    between = np.where(counts > 0, counts * (means - mean) ** 2, 0)
    rounded = anchor + mean
    return rounded, (anchor - rounded) + mean, np.sqrt((squares + between).sum(axis=0) / (count - ddof))


def _moments(values: Floats) -> tuple[Any, Floats, Floats, Floats]:
    """The count, a rough mean, that mean's rounding error, and the sum of squares about the true mean."""
    count: Any = len(values)
    differences = values.astype(np.float64)
    total = differences.sum(axis=0)
    gaps = np.isnan(values) if np.isnan(total).any() else None
    if gaps is not None:
        count = count - np.count_nonzero(gaps, axis=0)
        np.copyto(differences, 0, where=gaps)
        total = differences.sum(axis=0)
    mean = total / np.maximum(count, 1)
    differences -= mean
    if gaps is not None:
        np.copyto(differences, 0, where=gaps)
    error = differences.sum(axis=0) / np.maximum(count, 1)
    return count, mean, error, np.einsum("ij,ij->j", differences, differences) - count * error**2


def median_and_spread(values: Floats, n_jobs: int | None) -> tuple[Floats, Floats]:
    """Each column's median and interquartile range or, where that is 0, mean distance from the median."""
    median, spread = np.hstack(by_strips(lambda strip: _quartiles(values[:, strip]), values, n_jobs))
    return median, spread


def _quartiles(values: Floats) -> tuple[Floats, Floats]:
    # One sort is several times faster than numpy.nanquantile, whose linear rule this follows.
    ordered = np.array(values.T, order="C")
    ordered.sort()
    count = np.full(len(ordered), len(values))
    if np.isnan(ordered[:, -1]).any():
        count -= np.count_nonzero(np.isnan(ordered), axis=1)
    place = np.outer([0.25, 0.5, 0.75], count - 1)
    below, above = (ordered[np.arange(len(ordered)), end(place).astype(int)] for end in (np.floor, np.ceil))
    lower, median, upper = below + (above.astype(np.float64) - below) * (place % 1)
    spread = upper - lower
    if (flat := spread == 0).any():
        spread[flat] = np.nanmean(abs(ordered[flat] - median[flat, None]), axis=1)
    return median, spread


@dataclass
class Linear:
    """``(x * unit - center - remainder) / scale * width + start``.

    `unit` is a power of two that stops overflow. `remainder` is the part of the centre that a float cannot
    hold, which matters for a narrow column far from zero.
    """

    unit: Floats
    center: Floats
    remainder: Floats
    scale: Floats
    start: float = 0.0
    width: float = 1.0

    def apply(self, values: Floats, out: Floats, strip: slice) -> None:
        unit, center, scale = self.unit[strip], self.center[strip], self.scale[strip]
        if (unit != 1).any():
            out[:] = (values * unit - center - self.remainder[strip]) / scale
        else:
            rounded = center.astype(out.dtype)
            np.subtract(values, rounded, out=out)
            remainder = (center - rounded) + self.remainder[strip]
            if (matters := abs(remainder) > np.finfo(out.dtype).eps * scale).any():
                out -= (remainder * matters).astype(out.dtype)
            out /= scale.astype(out.dtype)
        if (self.start, self.width) != (0, 1):
            out *= self.width
            out += self.start

    def undo(self, values: Floats, out: Floats, strip: slice) -> None:
        standard = (values.astype(np.float64, copy=False) - self.start) / self.width
        in_units = standard * self.scale[strip] + self.remainder[strip] + self.center[strip]
        out[:] = in_units / self.unit[strip]


class Squash:
    def __str__(self) -> str:
        return "x / (1 + x)"

    def apply(self, values: Floats, out: Floats, strip: slice) -> None:
        np.divide(values, np.add(values, 1, out=out), out=out)

    def undo(self, values: Floats, out: Floats, strip: slice) -> None:
        np.divide(values, np.subtract(1, values, out=out), out=out)


@dataclass
class Logarithm:
    base: float

    def __str__(self) -> str:
        return "ln(x)" if self.base == math.e else f"ln(x) / ln({self.base:.10g})"

    def apply(self, values: Floats, out: Floats, strip: slice) -> None:
        # These three are exact at the powers of their base.
        exact = {math.e: np.log, 2: np.log2, 10: np.log10}.get(self.base)
        (exact or np.log)(values, out=out)
        if exact is None:
            out /= math.log(self.base)

    def undo(self, values: Floats, out: Floats, strip: slice) -> None:
        if self.base == math.e:
            np.exp(values, out=out)
        else:
            np.power(self.base, values, out=out)


@dataclass
class Power:
    exponent: float

    def __str__(self) -> str:
        return f"x ^ {self.exponent:.10g}"

    def apply(self, values: Floats, out: Floats, strip: slice) -> None:
        np.power(values, self.exponent, out=out)

    def undo(self, values: Floats, out: Floats, strip: slice) -> None:
        np.copysign(np.power(abs(values), 1 / self.exponent), values, out=out)
