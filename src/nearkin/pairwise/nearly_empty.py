"""Rows with few values, which the textbook rule for gaps puts close to every row that shares those few."""

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats
from nearkin.base.faults import announce
from nearkin.base.wording import RowNumbers
from nearkin.fitted.fitted import Fitted
from nearkin.inputs.rows import Rows

NEARLY_EMPTY = 0.5  # of a typical row's values, as by default in search and clustering


def are_nearly_empty(known_weight: Floats, share: float) -> NDArray[np.bool_]:
    """Which rows have values for less than this share of the weight that the median row has."""
    typical = np.median(known_weight[known_weight > 0]) if known_weight.any() else 0
    return np.asarray(known_weight < share * typical * (1 - 1e-12))


def announce_nearly_empty(fitted: Fitted, x: Rows, y: Rows) -> None:
    """For a Gower matrix. A row without any value needs no notice, since its distances are NaN."""
    if not (fitted.missing == "skip" and fitted.measure and fitted.measure.on_columns):
        return
    for side in (side for side in ([x] if y is x else [x, y]) if side.has_gaps):
        weights = fitted.known_weight(side)
        if len(rows := np.flatnonzero(are_nearly_empty(weights, NEARLY_EMPTY) & (weights > 0))):
            finding = " can seem close to unlike rows, since most columns are gaps there and are skipped"
            announce(RowNumbers(rows), finding, remedy="fill in or drop such rows", table=side.label)
