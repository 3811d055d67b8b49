"""Gower's coefficient in plain NumPy, on top of the encoder alone."""

import numpy as np

from nearkin.tables.encoding import TableEncoder


def compare(encoder, first, second):
    total, weight = np.zeros((2, len(first), len(second)))
    shares_a_value = np.zeros(total.shape, bool)
    for column, x, y in zip(encoder.columns, first.T[:, :, None], second.T[:, None, :], strict=True):
        is_compared = ~np.isnan(x - y)
        shares_a_value |= is_compared
        if column.rule == "asymmetric":
            is_compared &= x + y > 0
        if column.rule in ("match", "asymmetric"):
            term = x != y
        else:
            term = np.where(x == y, 0, abs(x - y) - column.ties(x) - column.ties(y)) / column.span
        total += column.weight * np.where(is_compared, term, 0)
        weight += column.weight * is_compared
    return np.divide(total, weight, out=np.where(shares_a_value, 0.0, np.nan), where=weight > 0)


def gower(x, y=None, schema=None):
    """Learned from both tables, as for a matrix."""
    encoder, arrays = TableEncoder.fit_encode([x] if y is None else [x, y], schema)
    return compare(encoder, arrays[0], arrays[-1])


def gower_to(reference, queries, schema=None):
    """Learned from the reference alone, as for a search."""
    encoder, (rows,) = TableEncoder.fit_encode([reference], schema)
    return compare(encoder, encoder.encode(queries, partial=True, label="queries"), rows)
