"""Tables with many equal rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN

import nearkin as nk

FORMS = {
    "array": (lambda rows: rows, "cityblock"),
    "float32 in column order": (lambda rows: np.asfortranarray(rows, np.float32), "canberra"),
    "sparse": (csr_array, "cityblock"),
    "bits": (lambda rows: rows > 1, "jaccard"),
    "bits that are far from their copies": (lambda rows: rows > 1, "russellrao"),
    "table": (lambda rows: {str(at): cells for at, cells in enumerate(rows.T)}, "gower"),
}


def repeated_rows(count):
    """Some rows have hundreds of copies, and some none."""
    rng = np.random.default_rng(0)
    return rng.integers(4, size=(400, 8)).astype(float)[rng.zipf(1.3, count) % 400]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("share", "min_samples"), [(0.02, 5), (0.1, 40)])
def test_dbscan_counts_copies_as_scikit_learn_does(form, share, min_samples):
    convert, metric = FORMS[form]
    table = convert(repeated_rows(800))
    matrix = squareform(nk.Index(table, metric).condensed())
    steps = np.unique(matrix.round(5))
    eps = steps[np.searchsorted(steps, np.quantile(matrix[matrix > 0], share)) - 1] + 1e-4
    expected = DBSCAN(eps, min_samples=min_samples, metric="precomputed").fit_predict(matrix)
    found = nk.cluster(table, method="dbscan", metric=metric, eps=eps, min_samples=min_samples)
    assert_array_equal(found.labels, expected)


@pytest.mark.parametrize("form", FORMS)
def test_single_linkage_joins_copies_as_scipy_does(form):
    convert, metric = FORMS[form]
    table = convert(repeated_rows(1600))
    expected = hierarchy.cophenet(hierarchy.linkage(nk.Index(table, metric).condensed(), "single"))
    found = hierarchy.cophenet(nk.cluster(table, 2, method="single", metric=metric).linkage)
    assert_allclose(found, expected, rtol=1e-6 if "float32" in form else 1e-12)


@pytest.mark.parametrize("options", [{"method": "dbscan"}, {"method": "single", "k": 3}], ids=str)
@pytest.mark.parametrize("cells", [[[0], [4], [9]], ["a", "bbbbb", "cccccccccc"]], ids=["numbers", "texts"])
def test_copies_add_no_comparisons(options, cells):
    def comparisons(copies):
        def distance(x, y):
            made.append(1)
            assert len(made) < 10_000
            return abs(len(x) - len(y)) if isinstance(x, str) else abs(x[0] - y[0])

        made = []
        assert nk.cluster(cells * copies, metric=distance, **options).labels.tolist() == [0, 1, 2] * copies
        return len(made)

    assert comparisons(10_000) == comparisons(1000)


def test_a_table_of_one_repeated_row():
    rows = np.ones((1600, 2))
    assert not nk.cluster(rows, method="dbscan").labels.any()
    assert not nk.cluster(rows, 1, method="single").linkage[:, 2].any()
