"""What the standardized and Mahalanobis distances learn from data."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.catalogue.preparing import power_of_two_below
from nearkin.engine.formula import Floats, Formula, Sweep, Tally
from nearkin.engine.matrix import fill_matrix
from nearkin.engine.threads import Work
from nearkin.inputs.arrays import as_floats, blocks, is_sparse

SINGULAR = 1e-13  # of the largest eigenvalue: below this, the inverse is mostly rounding error


class Scatter(NamedTuple):
    """Sample variances or covariances, of the columns divided by `units`."""

    units: Floats
    values: Floats


def _finite_blocks(data: Sequence[Any], *, whole_rows: bool) -> Iterator[Floats]:
    for values in data:
        for _, block in blocks(values, to_densify=True):
            cells = as_floats(block, np.float64)
            if (is_finite := np.isfinite(cells)).all():
                yield cells
            else:
                yield cells[is_finite.all(axis=1)] if whole_rows else np.where(is_finite, cells, np.nan)


def scatter(data: Sequence[Any], *, between_columns: bool) -> Scatter:
    columns = data[0].shape[1]
    if not between_columns and all(map(is_sparse, data)):
        return _sparse_variances(data)
    low, high, counts = np.full(columns, np.nan), np.full(columns, np.nan), np.zeros(columns)
    for cells in _finite_blocks(data, whole_rows=between_columns):
        low = np.fmin(low, np.fmin.reduce(cells, initial=np.nan))
        high = np.fmax(high, np.fmax.reduce(cells, initial=np.nan))
        counts += (cells == cells).sum(axis=0)
    if between_columns and counts[0] <= columns:
        raise ValueError(
            f"the covariance of {counts[0]:.0f} rows is singular in {columns} columns; pass VI=, or more rows"
        )
    units = safe_units(np.nan_to_num(high / 2 - low / 2))

    def moved() -> Iterator[Floats]:
        # Measured from its least value, a constant column is exactly zero.
        return (cells / units - low / units for cells in _finite_blocks(data, whole_rows=between_columns))

    mean = sum((np.nansum(cells, axis=0) for cells in moved()), np.zeros(columns)) / np.maximum(counts, 1)
    centred = (cells - mean for cells in moved())
    products = (cells.T @ cells if between_columns else np.nansum(cells**2, axis=0) for cells in centred)
    return Scatter(units, sum(products, np.zeros(columns)) / np.maximum(counts - 1, 1))


def safe_units(sizes: Floats) -> Floats:
    """1 wherever squares are safe as they are, which spares a copy of the rows."""
    return np.where((sizes == 0) | ((sizes > 1e-9) & (sizes < 1e9)), 1, power_of_two_below(sizes))


def _sparse_variances(data: Sequence[Any]) -> Scatter:
    from scipy.sparse import vstack

    stacked = vstack(data, "csr", np.float64)
    rows, columns = stacked.shape
    low, high = (ends.toarray().ravel() for ends in (stacked.min(axis=0), stacked.max(axis=0)))
    units = safe_units(np.nan_to_num(high / 2 - low / 2, posinf=0))
    cells = stacked.data / units[stacked.indices]
    mean = np.bincount(stacked.indices, cells, columns) / rows
    zeros = rows - np.bincount(stacked.indices, minlength=columns)
    squares = np.bincount(stacked.indices, (cells - mean[stacked.indices]) ** 2, columns) + zeros * mean**2
    return Scatter(units, np.where(low < high, squares, 0) / max(rows - 1, 1))


def whitening_from_covariance(covariance: Scatter) -> Floats:
    """W such that |W d|² is dᵀ C⁻¹ d."""
    spreads = np.sqrt(covariance.values.diagonal())
    if spreads.all():
        sizes, axes = np.linalg.eigh(covariance.values / np.outer(spreads, spreads))
        if sizes[0] > SINGULAR * sizes[-1]:
            return np.ascontiguousarray((axes / np.sqrt(sizes)).T / spreads / covariance.units)
    cause = (
        "a column is a sum of multiples of others"
        if spreads.all()
        else f"column {spreads.argmin()} is constant"
    )
    raise ValueError(f"the covariance is singular: {cause}; leave that column out, or pass VI=")


def whitening_from_inverse(inverse: Any, columns: int) -> Floats:
    inverse = np.atleast_2d(np.asarray(inverse, np.float64))
    if inverse.shape != (columns, columns) or not np.isfinite(inverse).all():
        raise ValueError(f"VI has shape {inverse.shape}, but must be {columns} x {columns} finite numbers")
    scales = np.sqrt(np.where(inverse.diagonal() > 0, inverse.diagonal(), 1))
    sizes, axes = np.linalg.eigh((inverse + inverse.T) / 2 / np.outer(scales, scales))
    if sizes[0] < -1e-8 * abs(sizes[-1]):
        raise ValueError("VI has a negative eigenvalue, so it is no inverse covariance and gives no distance")
    return np.ascontiguousarray((axes * np.sqrt(sizes.clip(0))).T * scales)


def typical_row(data: Sequence[Any]) -> Floats:
    """Whitening rows that were moved near zero keeps the differences of those far from it."""
    values = max(data, key=lambda values: values.shape[0])
    cells = as_floats(values[:: max(1, values.shape[0] // 64)], np.float64)
    cells = cells[np.isfinite(cells).all(axis=1)]
    return np.asarray(np.sort(cells, axis=0)[len(cells) // 2]) if len(cells) else np.zeros(values.shape[1])


def whiten(rows: Floats, *, origin: Floats, whitening: Floats) -> Floats:
    """On the engine, because the rounding of a BLAS product depends on the other rows."""
    product = Formula((Tally((Sweep(np.multiply, 0, len(origin)),)),), lambda pair: pair.totals[0])
    out = np.empty(rows.shape)
    fill_matrix(product, rows - origin, whitening, out, Work(1), is_symmetric=False)
    return out
