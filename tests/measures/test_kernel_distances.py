"""A kernel's distance keeps its digits where the textbook formula cancels."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import nearkin as nk

GAMMA = 0.3
KERNELS = {
    "linear": lambda x, y: x @ y,
    "polynomial": lambda x, y, degree, gamma, coef0: (gamma * (x @ y) + coef0) ** degree,
    "rbf": lambda x, y, gamma: (-gamma * sum((x - y) ** 2)).exp(),
    "laplacian": lambda x, y, gamma: (-gamma * sum(abs(x - y))).exp(),
    "chi2": lambda x, y, gamma: (-gamma * sum((x - y) ** 2 / (x + y))).exp(),
}


def exact_distances(rows, name, **parameters):
    exact = {key: Decimal(value) for key, value in parameters.items()}
    cells = np.vectorize(Decimal, [object])(rows)
    with localcontext(prec=400):
        k = np.array([[KERNELS[name](x, y, **exact) for y in cells] for x in cells])
        return np.vectorize(Decimal.sqrt)(abs(k.diagonal() + k.diagonal()[:, None] - 2 * k)).astype(float)


def close_rows(size):
    """A row, others that differ from it by less and less, its copy, and one of the same length."""
    rng = np.random.default_rng(0)
    row = size * rng.uniform(1, 2, 3)
    return np.vstack(
        [row, row * (1 + np.logspace(-1, -13, 4)[:, None] * rng.normal(size=(4, 3))), row, row[::-1]]
    )


@pytest.mark.parametrize("degree", [1, 2, 3, 4, 7, 12])
@pytest.mark.parametrize("coef0", [0, 1])
def test_polynomial(degree, coef0):
    parameters = {"degree": degree, "gamma": GAMMA, "coef0": coef0}
    # With the first and last size, the distances fit in a float, but their squares do not.
    for size in (10 ** (-200 / max(degree, 2)), 1e-6, 1, 1e6, 10 ** (200 / max(degree, 2))):
        rows = np.vstack([close := close_rows(size), -close[:5], np.zeros(3)])
        expected = exact_distances(rows, "polynomial", **parameters)
        for given in (rows, csr_array(rows)):
            found = nk.pairwise_distances(given, given.copy(), metric="polynomial", **parameters)
            assert_allclose(found, expected, rtol=1e-13)
            assert_array_equal(found, found.T)


@pytest.mark.parametrize("name", ["linear", "rbf", "laplacian", "chi2"])
@pytest.mark.parametrize("size", [1e-100, 1e-6, 1, 1e6, 1e100])
def test_the_other_kernels(name, size):
    rows, parameters = close_rows(size), {} if name == "linear" else {"gamma": GAMMA}
    found = nk.pairwise_distances(rows, metric=name, **parameters)
    assert_allclose(found, exact_distances(rows, name, **parameters), rtol=1e-14)


def test_polynomial_neighbours_far_from_the_origin():
    rows = [[1e6, 1e6 + step] for step in (3e-3, 1e-3, 2e-3)]
    found = nk.Index(rows, "polynomial").nearest([[1e6, 1e6]], k=3)
    assert found.indices.tolist() == [[1, 2, 0]]
    assert_allclose(found.distances, np.sqrt(3) * np.array([[1e9, 2e9, 3e9]]), rtol=1e-6)
