"""Single linkage of a small matrix, by Prim's method. Ties fall as they do in SciPy."""

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit


def tree_of_matrix(matrix: Floats) -> tuple[Integers, Integers, Floats]:
    """Edges that merge as those of a minimum spanning tree do, for finite distances of 0 or more.

    Each row is linked to the one taken before it, which is in its nearest row's group at that height.

    Examples
    --------
    >>> [part.tolist() for part in tree_of_matrix(np.array([[0.0, 5, 1], [5, 0, 3], [1, 3, 0]]))]
    [[0, 2], [2, 1], [1.0, 3.0]]
    """
    # Such floats are in the order of their bits, and a least integer is found with vector instructions.
    bits, order = matrix.view(np.int64), np.zeros(len(matrix), np.intp)
    gaps, heights = bits[0].copy(), np.empty(len(matrix) - 1, np.int64)
    _take_nearest(bits, gaps, np.zeros_like(gaps), order, heights)
    return order[:-1], order[1:], heights.view(np.float64)


@jit
def _take_nearest(
    bits: NDArray[np.int64],
    gaps: NDArray[np.int64],
    floors: NDArray[np.int64],
    order: Integers,
    heights: NDArray[np.int64],
) -> None:
    taken, row = 2**63 - 1, 0
    for step in range(len(heights)):
        floors[row], least, distances = taken, taken, bits[row]
        for other in range(len(gaps)):
            gaps[other] = max(min(gaps[other], distances[other]), floors[other])
            least = min(least, gaps[other])
        row = 0
        while gaps[row] != least:
            row += 1
        order[step + 1], heights[step] = row, least
