"""Silhouettes (Rousseeuw, 1987) from blocks of rows of the matrix."""

from collections.abc import Iterable

import numpy as np

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.base.jit import jit
from nearkin.base.threads import Work

ROWS_AT_ONCE = 8  # larger overlaps more additions, but the totals take more cache
CELLS_PER_TASK = 500_000  # larger tasks cost less to hand out, but share out less evenly among threads


def silhouettes(
    blocks: Iterable[tuple[Integers, Floats]], labels: Integers, n_jobs: int | None = None
) -> tuple[Floats, Floats]:
    """Each row's silhouette, and the sum of its distances within its own cluster.

    `blocks` gives row numbers, and those rows' distances to all rows. Rows in no block get NaN, and
    so does every silhouette if there is only one cluster.

    Examples
    --------
    >>> matrix = np.array([[0.0, 1, 4], [1, 0, 5], [4, 5, 0]])
    >>> silhouettes([(np.arange(3), matrix)], np.array([0, 0, 1]))[0].tolist()
    [0.75, 0.8, 0.0]
    """
    sizes = np.bincount(labels)
    inside, outside = np.full((2, len(labels)), np.nan)
    step = ROWS_AT_ONCE * max(1, CELLS_PER_TASK // (ROWS_AT_ONCE * len(labels)))
    for rows, block in blocks:
        strips = [(rows[span], block[span]) for span in spans(len(rows), step)]
        Work(n_jobs).map(lambda strip: _sum_by_cluster(*strip, labels, sizes, inside, outside), strips)

    with np.errstate(invalid="ignore", divide="ignore"):
        mean_inside = inside / (sizes[labels] - 1)
        # A row alone in its cluster, or at no distance from any row, gives 0/0 and scores 0.
        scores = np.nan_to_num((outside - mean_inside) / np.maximum(mean_inside, outside))
    return np.where(np.isfinite(outside), scores, np.nan), inside


@jit
def _sum_by_cluster(
    rows: Integers, block: Floats, labels: Integers, sizes: Integers, inside: Floats, outside: Floats
) -> None:
    """Per row, the total distance to its own cluster and the least mean distance to another."""
    totals = np.empty((len(sizes), ROWS_AT_ONCE))
    for first in range(0, len(rows), ROWS_AT_ONCE):
        height = min(ROWS_AT_ONCE, len(rows) - first)
        totals.fill(0.0)
        # Several rows at once, so that no addition waits for the one before it.
        for column in range(len(labels)):
            cluster = np.uintp(labels[column])
            for i in range(ROWS_AT_ONCE):
                totals[cluster, i] += block[np.uintp(first + min(i, height - 1)), column]
        for i in range(height):
            row = rows[first + i]
            inside[row], outside[row] = totals[labels[row], i], np.inf
            for other in range(len(sizes)):
                if other != labels[row] and sizes[other]:
                    outside[row] = min(outside[row], totals[other, i] / sizes[other])
