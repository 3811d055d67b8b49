"""The terms by which the columns of a table are compared."""

from collections.abc import Callable
from typing import NamedTuple

from nearkin.formula.trace import Value, larger, smaller


class Term(NamedTuple):
    """How far apart two encoded cells are. Columns that share a term are summed in one loop.

    Both functions are written with operators and NumPy's element-wise functions, and are compiled. Their
    last arguments are the column's `coefficients`. Where a cell is a gap (NaN), they give NaN or 0.
    """

    between: Callable[..., Value]  # from (x, y)
    # From (x, low, high): at most `between(x, y)` for every y from low to high. Search skips rows by it.
    least: Callable[..., Value]
    slots: int = 1  # the numbers that a cell takes; above 1, each argument is a tuple of them
    is_mismatch: bool = False  # it gives true or false, not an amount


def _difference(x: Value, y: Value) -> Value:
    return abs(x - y)


def _mismatch(x: Value, y: Value) -> Value:
    return (x < y) | (x > y)


DIFFERENCE = Term(_difference, lambda x, low, high: _difference(x, smaller(larger(x, low), high)))


MISMATCH = Term(_mismatch, lambda x, low, high: (x < low) | (x > high), is_mismatch=True)
