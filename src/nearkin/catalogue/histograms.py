"""Histograms of a column's known values, and from them the mean dissimilarity to any value."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.formula.terms import DIFFERENCE, MISMATCH

if TYPE_CHECKING:
    from nearkin.tables.fitted_column import FittedColumn

# A column's distinct encoded values in order, with a row for each slot, and how many cells hold each.
Histogram = tuple[Floats, Integers]

STEPS_IN_A_SPAN = 2**11  # at least; more make the means closer than 0.001, and the histograms longer
MOST_COMPARED = 2**14  # values, where no formula gives the mean; more are closer to it, and slower
PAIRS_AT_ONCE = 2**16  # more need fewer NumPy calls, until they outgrow the cache


def histogram(column: "FittedColumn", cells: Floats) -> Histogram:
    """Of encoded cells. Values are rounded to a grid that only the span sets, so that parts merge exactly."""
    known = _on_grid(column, cells.compress(cells[0] == cells[0], axis=1))
    if len(known) > 1:
        return merged([(known, np.ones(known.shape[1], np.int64))])
    values, counts = np.unique(known[0], return_counts=True)
    return values[None], counts


def merged(parts: Sequence[Histogram]) -> Histogram:
    values, codes = _distinct(np.hstack([values for values, _ in parts]))
    return values, np.bincount(codes, np.hstack([counts for _, counts in parts])).astype(np.int64)


def mean_term(column: "FittedColumn", known: Histogram) -> Callable[[Floats], Floats]:
    """A function from encoded cells to their mean term with the known values. A gap gives any value."""
    values, counts = known
    if column.term == DIFFERENCE:
        return _mean_difference(values[0], counts)
    if column.term == MISMATCH:
        return _mean_mismatch(values[0], counts)
    if len(counts) > MOST_COMPARED:
        ranks = (np.arange(MOST_COMPARED) + 0.5) * (counts.sum() / MOST_COMPARED)
        picks, counts = np.unique(np.searchsorted(counts.cumsum(), ranks), return_counts=True)
        values = values[:, picks]
    return lambda cells: _mean_by_comparing(column, cells, values, counts)


def _mean_difference(values: Floats, counts: Integers) -> Callable[[Floats], Floats]:
    """The mean is a straight line between one known value and the next, and rises by 1 beyond the ends."""
    below, steps, total = counts.cumsum()[:-1], np.diff(values), counts.sum()
    to_lower = np.append(0, np.cumsum(steps * (below / total)))
    to_higher = np.append(np.cumsum((steps * ((total - below) / total))[::-1])[::-1], 0)
    means = to_lower + to_higher

    def mean(cells: Floats) -> Floats:
        inside = cells[0].clip(values[0], values[-1])
        return np.interp(inside, values, means) + abs(cells[0] - inside)  # type: ignore[no-any-return]

    return mean


def _mean_mismatch(values: Floats, counts: Integers) -> Callable[[Floats], Floats]:
    others = (counts.sum() - counts) / counts.sum()

    def mean(cells: Floats) -> Floats:
        places = np.searchsorted(values[:-1], cells[0])
        return np.where(values[places] == cells[0], others[places], 1.0)

    return mean


def _mean_by_comparing(column: "FittedColumn", cells: Floats, values: Floats, counts: Integers) -> Floats:
    asked, codes = _distinct(_on_grid(column, np.where(cells == cells, cells, values[:, :1])))
    means = np.empty(asked.shape[1])
    for span in spans(len(means), max(1, PAIRS_AT_ONCE // len(counts))):
        x, y = (tuple(side) if len(side) > 1 else side[0] for side in (asked[:, span, None], values))
        means[span] = (column.term.between(x, y, *column.coefficients) * counts).sum(axis=1) / counts.sum()
    return means[codes]


def _on_grid(column: "FittedColumn", cells: Floats) -> Floats:
    if not column.span:
        return cells
    step = np.ldexp(0.5 / STEPS_IN_A_SPAN, np.frexp(column.span)[1])  # a power of two keeps whole numbers
    return np.where(abs(cells) < step * 2**52, np.rint(cells / step) * step, cells)


def _distinct(cells: Floats) -> tuple[Floats, Integers]:
    """The distinct cells in order, and each cell's place among them."""
    order = np.lexsort(cells[::-1])
    is_new = np.ones(len(order), bool)
    is_new[1:] = (cells[:, order[1:]] != cells[:, order[:-1]]).any(axis=0)
    codes = np.empty_like(order)
    codes[order] = is_new.cumsum() - 1
    return cells[:, order[is_new]], codes
