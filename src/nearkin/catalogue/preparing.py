"""Steps that measures apply to each row before comparing. Those that keep zeros take CSR arrays too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, power_of_two_below
from nearkin.base.faults import Fault
from nearkin.engine.rowwise import unit_rows
from nearkin.inputs.arrays import is_sparse, refuse_cells


def map_cells(rows: Any, function: Callable[[Floats], Floats]) -> Any:
    if is_sparse(rows):
        return type(rows)((function(rows.data), rows.indices, rows.indptr), shape=rows.shape)
    return function(rows)


def row_sums(rows: Any, w: Floats | None) -> Floats:
    if is_sparse(rows):
        return np.asarray(rows.sum(axis=1) if w is None else rows @ w)
    # Not a matrix product, whose rounding would depend on a row's place in the block.
    return np.asarray((rows if w is None else rows * w.astype(rows.dtype)).sum(axis=1))


def divide_rows(rows: Any, divisors: Floats) -> Any:
    """Rows whose divisor is 0 stay as they are."""
    divisors = np.where(divisors == 0, 1, divisors)
    if not is_sparse(rows):
        return rows / divisors[:, None]
    per_cell = divisors.repeat(np.diff(rows.indptr))
    return map_cells(rows, lambda cells: np.divide(cells, per_cell, out=per_cell))


def divide_columns(rows: Any, divisors: Floats) -> Any:
    if (divisors == 1).all():
        return rows
    per_cell = divisors[rows.indices] if is_sparse(rows) else divisors
    return map_cells(rows, lambda cells: (cells / per_cell).astype(cells.dtype, copy=False))


def near_unit_size(rows: Any) -> Any:
    """Each row divided by a power of two, so that its sums and squares neither overflow nor vanish."""
    sizes = map_cells(rows, np.abs)
    if is_sparse(rows):
        return divide_rows(rows, power_of_two_below(sizes.max(axis=1).toarray().ravel()))
    return divide_rows(rows, power_of_two_below(np.fmax.reduce(sizes, axis=1, initial=0)))


def not_negative(rows: Any, *, name: str) -> Any:
    refuse_cells(rows, lambda cells: cells < 0, f"{{}} is negative, but {name} is for counts and amounts")
    return rows


def shares(rows: Any, *, w: Floats | None, name: str) -> Any:
    """Each row divided by its sum."""
    with np.errstate(over="ignore"):
        totals = row_sums(not_negative(rows, name=name), w)
    if np.isinf(totals).any():
        totals = row_sums(rows := near_unit_size(rows), w)
    if not totals.all():
        row = int(totals.argmin())
        raise Fault(f"the row is all zero, so it is no distribution, as {name} needs", row=row)
    return divide_rows(rows, totals)


def root_shares(rows: Any, *, w: Floats | None, name: str) -> Any:
    return map_cells(shares(rows, w=w, name=name), np.sqrt)


def directions(rows: Any, *, w: Floats | None) -> Any:
    """Rows of length 1, with a note that is 0 for a row of zeros, and otherwise infinite."""
    if not is_sparse(rows):
        return unit_rows(rows, w, centred=False)
    # Rescaling copies the values, so it is kept for those whose squares come near the limits of float64.
    if not 1e-100 < (sizes := abs(rows.data)).min(initial=1) <= sizes.max(initial=1) < 1e100:
        rows = near_unit_size(rows)
    lengths = np.sqrt(row_sums(map_cells(rows, lambda cells: np.square(cells, sizes)), w))
    return divide_rows(rows, lengths), np.where(lengths > 0, np.inf, 0)[:, None]


def tie_starts(ordered: Floats) -> Any:
    """For sorted rows, where each run of equal values begins."""
    return np.hstack([np.ones((len(ordered), 1), bool), ordered[:, 1:] != ordered[:, :-1]])


def average_ranks(rows: Floats, w: Floats | None) -> Floats:
    """Twice each cell's average rank, less 1. A column of weight 3 takes three places."""
    order = np.argsort(rows, axis=1)
    is_first = tie_starts(np.take_along_axis(rows, order, axis=1))
    widths = np.ones(rows.shape[1]) if w is None else w[order]
    ends = np.broadcast_to(np.cumsum(widths, axis=-1), rows.shape)
    begins = ends - widths
    if not is_first.all():
        begins = np.maximum.accumulate(np.where(is_first, begins, 0), axis=1)
        is_last = np.roll(is_first, -1, axis=1)
        ends = np.minimum.accumulate(np.where(is_last, ends, np.inf)[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(rows.shape, rows.dtype)
    np.put_along_axis(ranks, order, begins + ends, axis=1)
    return ranks
