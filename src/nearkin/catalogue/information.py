"""Mutual information between two rows whose values are categories."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import Fault
from nearkin.catalogue.measure import Hook, Measure
from nearkin.catalogue.preparing import near_unit_size, tie_starts
from nearkin.formula.trace import Value

# A row with fractions holds measurements if its distinct values exceed this count, and this share of it.
# Larger refuses fewer labels, and lets more measurements pass.
MOST_LABELS, MOST_LABELS_SHARE = 10, 0.75


def _check_bins(*, bins: Any) -> dict[str, Any]:
    if bins is not None and not (isinstance(bins, Integral) and int(bins) > 1):
        raise ValueError(f"bins={bins!r}, but bins must be a whole number of 2 or more")
    return {}


def _category_numbers(rows: Floats, *, bins: int | None) -> Floats:
    """Each row's distinct values, or its occupied bins of equal width, numbered from 0."""
    if bins is not None:
        rows = near_unit_size(rows)
        low = rows.min(axis=1, keepdims=True)
        width = rows.max(axis=1, keepdims=True) - low
        shares = (rows - low) / np.where(width > 0, width, 1)
        # The nudge puts 0.3 in [0.3, 0.4), whichever way it was rounded.
        rows = np.minimum(np.floor(shares * bins * (1 + 1e-15)), bins - 1)
    order = np.argsort(rows, axis=1)
    numbers = np.empty(rows.shape)
    is_first = tie_starts(np.take_along_axis(rows, order, axis=1))
    if bins is None:
        _refuse_measurements(rows, is_first.sum(axis=1))
    np.put_along_axis(numbers, order, is_first.cumsum(axis=1) - 1, axis=1)
    return numbers


def _refuse_measurements(rows: Floats, distinct: Integers) -> None:
    """Were each value a category of its own, every row would determine every other, and be at 0 from it."""
    for row in np.flatnonzero(distinct > max(MOST_LABELS, MOST_LABELS_SHARE * rows.shape[1])):
        if (rows[row] % 1 > 0).any():
            raise Fault(
                f"it has {distinct[row]:,} distinct measurements, but mutual_information takes labels",
                remedy="give the measure a number of bins, such as bins=10",
                row=int(row),
            )


def _on_blocks(as_distance: bool) -> Any:
    def compare(x: Floats, y: Floats, *, w: Floats | None) -> Floats:
        from nearkin.catalogue.joint_entropy import entropies

        x_alone, y_alone, joint, unit = entropies(x, y, w)
        shared = x_alone[:, None] + y_alone - joint
        return np.asarray(np.maximum(joint - shared if as_distance else shared, 0) * unit)

    return compare


def _over_table(a: Value, b: Value, c: Value, d: Value, odds: Hook) -> Value:
    """Σ cell · ln(odds(cell, the product of its margins)), to which an empty cell adds nothing."""
    table = [(a, (a + b) * (a + c)), (b, (a + b) * (b + d)), (c, (c + d) * (a + c)), (d, (c + d) * (b + d))]
    return sum(np.where(cell > 0, cell * np.log(odds(cell, margins)), 0) for cell, margins in table)


def _information(a: Value, b: Value, c: Value, d: Value, *, n: float) -> Value:
    return np.clip(_over_table(a, b, c, d, lambda cell, margins: cell * n / margins) / n, 0, None)


def _variation(a: Value, b: Value, c: Value, d: Value, *, n: float) -> Value:
    return _over_table(a, b, c, d, lambda cell, margins: margins / (cell * cell)) / n


entry = partial(Measure, family="angle and association", configure=_check_bins, prepare=_category_numbers)

MUTUAL_INFORMATION = entry(
    "mutual_information",
    aliases=("mutual_info",),
    formula="H(x) + H(y) − H(x, y), in nats",
    summary="Any dependence between two rows of categories; bins=n first cuts each row into n equal widths, "
    "which rows of measurements need. Its distance is the variation of information.",
    reference="Shannon 1948; Meilă 2007",
    parameters={"bins": None},
    on_blocks=_on_blocks(as_distance=False),
    from_counts=_information,
    is_similarity=True,
    is_metric=True,
    as_distance=entry("mutual_information", on_blocks=_on_blocks(as_distance=True), from_counts=_variation),
)
