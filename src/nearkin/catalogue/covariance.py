"""What the standardized and Mahalanobis distances learn from data."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, power_of_two_below, spans
from nearkin.base.faults import Fault
from nearkin.base.threads import Work
from nearkin.base.wording import Phrase
from nearkin.engine.matrix import fill_matrix
from nearkin.engine.records import in_row_order
from nearkin.formula.formula import Formula, Sweep, Tally
from nearkin.inputs.arrays import CELLS_PER_BLOCK, as_floats, is_sparse

LEAST_EIGENVALUE = 1e-13  # of the largest: lower accepts more data, whose inverse is then mostly rounding


class Scatter(NamedTuple):
    """Sample variances or covariances, of the columns divided by `units`."""

    units: Floats
    values: Floats


class Moments(NamedTuple):
    """Statistics of the finite cells of some rows. `merge` gives those of two sets of rows together."""

    counts: Floats
    low: Floats  # NaN for a column without values
    high: Floats
    units: Floats
    mean: Floats  # in units, from `low`: a constant column is exactly zero
    products: Floats  # sums of products of deviations, in units: for each column, or each pair of columns

    def merge(self, other: Moments) -> Moments:
        counts = self.counts + other.counts
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        units = _units(low, high)
        (mean, products), (other_mean, other_products) = (part._on(low, units) for part in (self, other))
        step, share = other_mean - mean, other.counts / np.maximum(counts, 1)
        between = np.outer(step, step) if products.ndim == 2 else step**2
        products = products + other_products + between * (self.counts * share)
        return Moments(counts, low, high, units, mean + step * share, products)

    def _on(self, low: Floats, units: Floats) -> tuple[Floats, Floats]:
        """The mean and the products, converted to the origin and the units of a wider range."""
        ratio = np.minimum(self.units, units) / units  # only a constant column's unit can shrink
        mean = self.mean * ratio + np.nan_to_num(self.low / units - low / units)
        if (ratio == 1).all():
            return mean, self.products
        return mean, self.products * ratio * (ratio[:, None] if self.products.ndim == 2 else ratio)


class Partitioned(ABC):
    """Rows that are held elsewhere, such as on Dask's workers. This module takes them like an array."""

    shape: tuple[int, int]

    @abstractmethod
    def moments(self, *, between_columns: bool) -> Moments: ...

    @abstractmethod
    def __getitem__(self, rows: slice) -> Any: ...


def scatter(data: Sequence[Any], *, between_columns: bool) -> Scatter:
    whole = merged(moments_of(values, between_columns=between_columns) for values in data)
    if between_columns and (count := whole.counts[0]) <= (columns := len(whole.counts)):
        problem = f"the covariance of {count:.0f} rows is singular in {columns} columns"
        raise Fault(problem, remedy=("pass ", Phrase.GIVEN_INVERSE, ", or more rows"))
    return Scatter(whole.units, whole.products / np.maximum(whole.counts - 1, 1))


def moments_of(values: Any, *, between_columns: bool) -> Moments:
    """For covariances (`between_columns`), a row with a gap is left out whole."""
    if isinstance(values, Partitioned):
        return values.moments(between_columns=between_columns)
    rows, columns = values.shape
    if rows and not between_columns and is_sparse(values) and np.isfinite(values.data).all():
        return _sparse_moments(values)
    blocks = spans(rows, rows_per_block(columns, between_columns=between_columns)) or [slice(0)]
    return merged(_dense_moments(as_floats(values[span], np.float64), between_columns) for span in blocks)


def rows_per_block(columns: int, *, between_columns: bool) -> int:
    """Very wide rows get blocks larger than the cache, since merging small ones would cost more."""
    return max(CELLS_PER_BLOCK // columns, columns if between_columns else 16)


def merged(parts: Iterable[Moments]) -> Moments:
    """Merge in pairs, then pairs of pairs. Workers that first merge runs of 2ⁿ parts get the same bits."""
    pending: list[Moments] = []
    for count, part in enumerate(parts, 1):
        while count % 2 == 0:
            part, count = pending.pop().merge(part), count // 2
        pending.append(part)
    return functools.reduce(lambda later, earlier: earlier.merge(later), reversed(pending))


def _dense_moments(cells: Floats, between_columns: bool) -> Moments:
    is_finite: Any = np.isfinite(cells)
    if (is_whole := is_finite.all()) or between_columns:
        cells, is_finite = cells if is_whole else cells[is_finite.all(axis=1)], True
    counts = np.full(cells.shape[1], len(cells)) if is_finite is True else is_finite.sum(axis=0)
    cells = in_row_order(cells.T, np.float64).T  # NumPy is slow down the columns of narrow rows
    low, high = (end.reduce(cells, initial=np.nan, where=is_finite) for end in (np.fmin, np.fmax))
    units = _units(low, high)
    scaled = cells if (units == 1).all() else cells / units
    moved = np.subtract(scaled, low / units, np.zeros_like(cells), where=is_finite)
    mean = moved.sum(axis=0) / np.maximum(counts, 1)
    np.subtract(moved, mean, moved, where=is_finite)
    products = moved.T @ moved if between_columns else np.einsum("ij,ij->j", moved, moved)
    return Moments(counts.astype(float), low, high, units, mean, products)


def _sparse_moments(values: Any) -> Moments:
    values, (rows, columns) = values.astype(np.float64, copy=False), values.shape
    low, high = (ends.toarray().ravel() for ends in (values.min(axis=0), values.max(axis=0)))
    units, owners = _units(low, high), values.indices
    zero, zeros = -low / units, rows - np.bincount(owners, minlength=columns)
    moved = values.data / units[owners] + zero[owners]
    mean = (np.bincount(owners, moved, columns) + zeros * zero) / rows
    squares = np.bincount(owners, (moved - mean[owners]) ** 2, columns)
    products = squares + zeros * np.where(zeros, zero - mean, 0) ** 2
    return Moments(np.full(columns, float(rows)), low, high, units, mean, products)


def _units(low: Floats, high: Floats) -> Floats:
    return safe_units(np.nan_to_num(high / 2 - low / 2))


def safe_units(sizes: Floats) -> Floats:
    """Powers of two that keep squares from overflowing. Ordinary sizes get 1, which spares a copy."""
    return np.where((sizes == 0) | ((sizes > 1e-9) & (sizes < 1e9)), 1, power_of_two_below(sizes))


def whitening_from_covariance(covariance: Scatter) -> Floats:
    """W such that |W d|² is dᵀ C⁻¹ d."""
    deviations = np.sqrt(covariance.values.diagonal())
    cause = f"column {deviations.argmin()} is constant"
    if deviations.all():
        sizes, axes = np.linalg.eigh(covariance.values / np.outer(deviations, deviations))
        if sizes[0] > LEAST_EIGENVALUE * sizes[-1]:
            return np.ascontiguousarray((axes / np.sqrt(sizes)).T / deviations / covariance.units)
        cause = "a column is a sum of multiples of others"
    remedy = ("leave that column out, or pass ", Phrase.GIVEN_INVERSE)
    raise Fault(f"the covariance is singular: {cause}", remedy=remedy)


def whitening_from_inverse(inverse: Any, columns: int) -> Floats:
    inverse = np.atleast_2d(np.asarray(inverse, np.float64))
    if inverse.shape != (columns, columns) or not np.isfinite(inverse).all():
        raise ValueError(f"VI has shape {inverse.shape}, but must be {columns} x {columns} finite numbers")
    scales = np.sqrt(np.where(inverse.diagonal() > 0, inverse.diagonal(), 1))
    sizes, axes = np.linalg.eigh((inverse + inverse.T) / 2 / np.outer(scales, scales))
    if sizes[0] < -1e-8 * abs(sizes[-1]):  # looser forgives more rounding, and more real mistakes
        raise ValueError("VI has a negative eigenvalue, so it is no inverse covariance and gives no distance")
    return np.ascontiguousarray((axes * np.sqrt(sizes.clip(0))).T * scales)


def typical_row(data: Sequence[Any]) -> Floats:
    """A median row. Subtracting it before whitening keeps the digits of rows that lie far from zero."""
    values = max(data, key=lambda values: values.shape[0])
    cells = as_floats(values[:: max(1, values.shape[0] // 64)], np.float64)  # a rough median is enough
    cells = cells[np.isfinite(cells).all(axis=1)]
    return np.asarray(np.sort(cells, axis=0)[len(cells) // 2]) if len(cells) else np.zeros(values.shape[1])


def whiten(rows: Floats, *, origin: Floats, whitening: Floats) -> Floats:
    """The engine does the product, because BLAS would round a row differently in another block."""
    out = np.empty(rows.shape)
    fill_matrix(_dot_product(len(origin)), rows - origin, whitening, out, Work(1), is_symmetric=False)
    return out


@functools.lru_cache(16)
def _dot_product(columns: int) -> Formula:
    return Formula((Tally((Sweep(np.multiply, 0, columns),)),), lambda pair: pair.totals[0])
