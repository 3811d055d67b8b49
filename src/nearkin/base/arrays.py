"""Array types, and small helpers for arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Selection: TypeAlias = slice | Integers
LARGEST_EXACT_INTEGER = 2**53  # float64 holds every whole number up to this


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def power_of_two_below(sizes: Any) -> Floats:
    """Dividing by these is exact."""
    return np.asarray(np.ldexp(np.ones_like(sizes), np.frexp(sizes)[1] - 1))
