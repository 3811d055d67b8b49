"""Entropies of rows of category numbers, alone and in pairs.

They are summed as integers, so the order of a table's cells changes no bit: the result is exactly
symmetric, and equal rows are at exactly 0.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit

NATS_PER_UNIT = 2.0**-56  # smaller keeps more digits, but sums of entropies must fit in 64 bits


def entropies(x: Floats, y: Floats, weights: Floats | None) -> tuple[Integers, Integers, Integers, float]:
    """The entropies of x's rows, of y's rows and of each pair, and their unit in nats."""
    columns = x.shape[1]
    # Unweighted cells hold whole counts, whose entropies are looked up.
    shares = np.arange(1, columns + 1) / columns
    table = np.append(0, -shares * np.log(shares) / NATS_PER_UNIT).astype(np.int64)
    widths = np.ones(columns) if weights is None else weights / weights.sum()
    lookup = table if weights is None else table[:0]
    x_codes, y_codes, constant = x.astype(np.uint32), y.astype(np.uint32), np.zeros((1, columns), np.uint32)
    x_alone, y_alone, joint = (
        _joint(first, np.argsort(first, axis=1, kind="stable"), second, widths, lookup)
        for first, second in ((constant, x_codes), (constant, y_codes), (x_codes, y_codes))
    )
    return x_alone[0], y_alone[0], joint, NATS_PER_UNIT


@jit
def _joint(
    x: NDArray[np.uint32], orders: Integers, y: NDArray[np.uint32], widths: Floats, table: Integers
) -> Integers:
    """Walks the columns one category of x at a time, so one row of the joint table is enough."""
    columns = x.shape[1]
    out = np.empty((len(x), len(y)), np.int64)
    cells = np.zeros(columns)
    for i in range(len(x)):
        order = orders[i]
        for j in range(len(y)):
            total, start = 0, 0
            for stop in range(1, columns + 1):
                cells[y[j, order[stop - 1]]] += widths[order[stop - 1]]
                if stop == columns or x[i, order[stop]] != x[i, order[start]]:
                    for place in range(start, stop):
                        category = y[j, order[place]]
                        cell, cells[category] = cells[category], 0.0
                        if len(table):
                            total += table[int(cell)]
                        elif cell > 0:
                            total += int(-cell * math.log(cell) / NATS_PER_UNIT)
                    start = stop
            out[i, j] = total
    return out
