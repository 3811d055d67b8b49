"""Whether a measure suits a clustering depends on what it computes, and not on its name."""

import numpy as np
import pytest
from scipy.cluster import hierarchy

import nearkin as nk

ROWS = np.random.default_rng(0).random((12, 2))


@pytest.mark.parametrize(
    "metric",
    [nk.Measure("mine", lambda x, y: (x - y) ** 2, finish=np.sqrt), lambda u, v: np.linalg.norm(u - v)],
)
def test_ward_takes_your_own_euclidean_distance(metric):
    found = nk.cluster(ROWS, 2, method="ward", metric=metric)
    np.testing.assert_allclose(found.linkage, hierarchy.linkage(ROWS, "ward"), rtol=1e-12)


def test_ward_refuses_another_distance_under_a_euclidean_name():
    def euclidean(u, v):
        return abs(u - v).sum()

    for metric in (euclidean, nk.Measure("rms", lambda x, y: abs(x - y))):
        with pytest.raises(nk.Fault, match="needs Euclidean distances"):
            nk.cluster(ROWS, 2, method="ward", metric=metric)


@pytest.mark.parametrize("options", [{"k": 2}, {"k": 2, "method": "average"}, {"method": "dbscan"}])
def test_a_one_way_function_is_refused(options):
    with pytest.raises(nk.Fault, match=r"not symmetric.*: rows 0, 1 are at 0.596 one way, and 0 the other"):
        nk.cluster(ROWS, metric=lambda u, v: max(u[0] - v[0], 0), **options)


def test_one_pair_is_enough_where_the_matrix_is_at_hand():
    rows = np.arange(150.0)[:, None]
    with pytest.raises(nk.Fault, match="rows 148, 149 are at 1 one way, and 9 the other"):
        nk.KMedoids(2, metric=lambda u, v: 9 if (u[0], v[0]) == (149, 148) else abs(u[0] - v[0])).fit(rows)


def test_tversky_is_symmetric_if_its_parameters_are_equal():
    bits = np.random.default_rng(0).random((20, 16)) < 0.4
    as_dice = nk.cluster(bits, 3, metric="tversky", alpha=0.5, beta=0.5)
    assert as_dice.labels.tolist() == nk.cluster(bits, 3, metric="dice").labels.tolist()
    with pytest.raises(nk.Fault, match="not symmetric"):
        nk.cluster(bits, 3, metric="tversky", alpha=0.5)


@pytest.mark.parametrize("metric", ["gower", "euclidean"])
def test_a_description_is_of_the_values_that_were_clustered(metric):
    table = {"a": np.r_[0:1:20j, 5:6:20j]}
    result = nk.cluster(table, 2, metric=metric)
    table["a"] *= 100
    assert "a is high, at least 5 (" in result.describe()
