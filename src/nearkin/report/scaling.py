"""Classical (Torgerson) scaling: points on a plane whose distances imitate a matrix."""

import numpy as np

from nearkin.base.arrays import Floats


def classical_scaling(distances: Floats) -> tuple[Floats, Floats]:
    """Two coordinates for each row, and the share of the spread that each coordinate shows.

    Examples
    --------
    >>> points, shares = classical_scaling(np.array([[0.0, 3, 4], [3, 0, 5], [4, 5, 0]]))
    >>> print(np.linalg.norm(points[1] - points[2]).round(9), shares.sum().round(9))
    5.0 1.0
    """
    points, shares = np.zeros((len(distances), 2)), np.zeros(2)
    largest = distances.max()
    if largest == 0:
        return points, shares
    products = -0.5 * (distances / largest) ** 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    spreads, directions = np.linalg.eigh(products)
    # Distances that are not Euclidean give negative eigenvalues, which no direction can show.
    spreads = np.where(spreads > 1e-12 * spreads[-1], spreads, 0)
    points = directions[:, :-3:-1] * np.sqrt(spreads[:-3:-1]) * largest
    # An eigenvector's sign is arbitrary; fix it, so that the picture is the same everywhere.
    points *= np.where(points[abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)
    return points, spreads[:-3:-1] / spreads.sum()
