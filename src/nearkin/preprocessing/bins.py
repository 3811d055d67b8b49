"""Put values into bins, and name the bins."""

import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit

CHUNK = 512  # values searched together: more spreads the loops' overhead, until they leave the cache


class CutColumn(NamedTuple):
    """A column's values and cuts on one numeric axis, for drawing."""

    name: Hashable
    values: Floats
    cuts: Floats
    cut_texts: list[str]
    # Gives the date or level at a point of the axis. None for plain numbers.
    spell: Callable[[float], str] | None


@jit
def assign(
    values: Floats, cuts: Floats, starts: Integers, out: Floats, counts: Integers, first: int, last: int
) -> None:
    """Write the bins of the columns from `first` up to `last` into `out`, and add up their `counts`.

    Each row of `values` and `out` is a column. The bins of column j are those from `starts[j]` on in
    `counts`. In `cuts`, which has one entry fewer for each column, its cuts begin at ``starts[j] - j``.
    """
    for j in range(first, last):
        _assign(values[j], cuts[starts[j] - j : starts[j + 1] - j - 1], out[j], counts[starts[j] :])


@jit
def _assign(values: Floats, cuts: Floats, out: Floats, counts: Integers) -> None:
    found = np.empty(CHUNK, np.uintp)
    for start in range(0, len(values), CHUNK):
        chunk, bins = values[start : start + CHUNK], out[start : start + CHUNK]
        found[:] = 0
        # Every value of the chunk takes each step of the binary search together, so the loop vectorises.
        width = len(cuts)
        while width:
            half = np.uintp((width + 1) // 2)
            for row in range(len(chunk)):
                found[row] += half * np.uintp(cuts[found[row] + half - np.uintp(1)] <= chunk[row])
            width //= 2
        for row in range(len(chunk)):
            bins[row] = found[row] if chunk[row] == chunk[row] else chunk[row]
        for row in range(len(chunk)):
            counts[found[row]] += chunk[row] == chunk[row]


def bin_middles(edges: Floats, counted: str | None) -> Floats:
    """A value inside each bin. `counted` is what the edges count in whole steps, such as "levels", if any."""
    middles, cuts = edges[:-1] / 2 + edges[1:] / 2, edges[1:-1]
    # A cut belongs to the bin above, yet it is the middle of a first bin that no row fell into.
    highest = np.ceil(cuts) - 1 if counted else np.nextafter(cuts, -np.inf)
    if counted == "levels":
        middles, highest = np.maximum(np.floor(middles), np.ceil(edges[:-1])), highest.clip(0)
    return np.asarray(np.minimum(middles, np.append(highest, np.inf)))


def number_texts(numbers: Sequence[float]) -> list[str]:
    """Rising numbers as text, with six significant digits, or more if some are close together."""
    nearest = min((high - low for low, high in itertools.pairwise(numbers) if high > low), default=np.inf)

    def shown(number: float) -> str:
        roundings = (float(f"{number:.{digits}g}") for digits in range(6, 18))
        error = min(nearest / 100, 0.05 if abs(number) < 1e12 else np.inf)
        rounded = next((near for near in roundings if abs(near - number) <= error), number)
        return repr(rounded + 0.0).removesuffix(".0")

    return list(map(shown, numbers))


def interval_labels(cuts: Sequence[str]) -> list[str]:
    """A label for each bin. The end bins are open, as they take values beyond the fitted range.

    Examples
    --------
    >>> interval_labels(["2", "4.5"])
    ['< 2', '[2, 4.5)', '>= 4.5']
    """
    if not cuts:
        return ["all"]
    return [f"< {cuts[0]}", *(f"[{low}, {high})" for low, high in itertools.pairwise(cuts)), f">= {cuts[-1]}"]


def level_labels(levels: Sequence[Any], cuts: Floats) -> list[str]:
    """A label for each bin of an ordinal column, whose values are positions among the levels."""
    starts = [0, *np.ceil(cuts).astype(int).tolist(), len(levels)]
    groups = (levels[start:end] for start, end in itertools.pairwise(starts))
    return [
        " to ".join(dict.fromkeys(map(str, (*group[:1], *group[-1:])))) or "(no level)" for group in groups
    ]
