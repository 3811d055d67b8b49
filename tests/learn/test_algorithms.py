"""Each method against an independent implementation."""

import tracemalloc

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import nearkin as nk
from nearkin.learn import distances, scores, spanning_tree
from nearkin.learn.pam import faster_pam, spread_out_start


def blobs(rows, seed=0, centres=4, spread=1.0):
    rng = np.random.default_rng(seed)
    middles = 10 * rng.normal(size=(centres, 3))
    return middles[rng.integers(centres, size=rows)] + spread * rng.normal(size=(rows, 3))


@pytest.mark.parametrize("seed", range(12))
def test_no_swap_improves_faster_pam(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(2, 150))
    points = rng.integers(6, size=(count, 3)) if seed % 2 else rng.normal(size=(count, 3))
    matrix, k = cdist(points, points, "cityblock"), int(rng.integers(1, min(count, 9) + 1))
    medoids, cost = faster_pam(matrix, spread_out_start(matrix, k, rng))
    assert len(set(medoids)) == k
    assert cost == pytest.approx(matrix[medoids].min(axis=0).sum())
    for slot in range(k):
        rest = matrix[np.delete(medoids, slot)].min(axis=0, initial=np.inf)
        assert np.minimum(matrix, rest).sum(axis=1).min() >= cost - 1e-8


@pytest.mark.parametrize("method", ["medoids", "single", "average"])
def test_scores_follow_their_definitions(method, monkeypatch):
    monkeypatch.setattr(distances, "CELLS_PER_BLOCK", 5000)
    points = np.vstack([blobs(201, spread=3), [[99, 99, 99]]])
    matrix, found = cdist(points, points), nk.cluster(points, 5, method=method)
    expected = silhouette_samples(matrix, found.labels, metric="precomputed")
    np.testing.assert_allclose(found.silhouettes, expected, atol=1e-12)
    totals = [matrix[:, found.labels == cluster].sum(axis=1) for cluster in range(5)]
    least = [total[found.labels == cluster].min() for cluster, total in enumerate(totals)]
    assert found.labels[found.medoids].tolist() == [0, 1, 2, 3, 4]
    assert found.cost == pytest.approx(sum(least))
    assert not found.is_silhouette_sampled


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_linkage_is_scipys(method):
    points = blobs(80)
    found, expected = nk.cluster(points, 4, method=method), hierarchy.linkage(points, method)
    np.testing.assert_allclose(found.linkage, expected, rtol=1e-12)
    assert adjusted_rand_score(found.labels, hierarchy.fcluster(expected, 4, "maxclust")) == 1


def test_tied_heights_still_give_k_clusters():
    assert nk.cluster(np.arange(10.0)[:, None], 4, method="single").n_clusters == 4


@pytest.mark.parametrize(
    "points",
    [
        blobs(1700, centres=1),
        blobs(1700, centres=40, spread=0.01),
        blobs(1700, centres=70, spread=0),
        np.round(blobs(1700, spread=2)),
        np.cumsum(1.003 ** np.arange(1700))[:, None],
    ],
    ids=["one cloud", "far apart", "copies", "ties", "chain"],
)
def test_single_linkage_without_a_matrix(points, monkeypatch):
    monkeypatch.setattr(spanning_tree, "ROWS_PER_MATRIX", 100)
    monkeypatch.delattr(distances.Distances, "condensed")
    tree = nk.cluster(points, 2, method="single").linkage
    assert hierarchy.is_valid_linkage(tree)
    expected = hierarchy.cophenet(hierarchy.linkage(pdist(points), "single"))
    np.testing.assert_allclose(hierarchy.cophenet(tree), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("eps", "min_samples"), [(0.01, 5), (0.3, 1), (0.4, 4), (0.7, 12), (3, 5), (2, 9999)]
)
def test_dbscan_is_scikit_learns(eps, min_samples):
    points = blobs(3000)
    found = nk.cluster(points, method="dbscan", eps=eps, min_samples=min_samples)
    np.testing.assert_array_equal(found.labels, DBSCAN(eps, min_samples=min_samples).fit_predict(points))


def test_dbscan_with_a_wide_radius_keeps_no_matrix(monkeypatch):
    monkeypatch.setattr(distances, "CELLS_PER_BLOCK", 50_000)
    points = blobs(3000)
    nk.cluster(points[:50], method="dbscan", eps=1000)
    tracemalloc.start()
    try:
        assert not nk.cluster(points, method="dbscan", eps=1000).labels.any()
        assert tracemalloc.get_traced_memory()[1] < len(points) ** 2
    finally:
        tracemalloc.stop()


def test_medoids_from_samples_are_nearly_as_good_and_say_so():
    points = blobs(1500)
    whole, sampled = nk.cluster(points, 4), nk.cluster(points, 4, sample_size=300)
    assert (whole.sample_size, sampled.sample_size) == (None, 300)
    assert whole.cost <= sampled.cost < 1.02 * whole.cost
    np.testing.assert_array_equal(sampled.labels, cdist(points, points[sampled.medoids]).argmin(axis=1))
    assert "samples of 300 rows" in sampled.describe()


def test_sampled_silhouettes_are_exact_for_their_rows_and_say_so(monkeypatch):
    monkeypatch.setattr(scores, "MOST_EXACT_ROWS", 100)
    monkeypatch.setattr(scores, "SAMPLE_ROWS", 50)
    points = blobs(400)
    found = nk.cluster(points, 4, method="average")
    is_scored = ~np.isnan(found.silhouettes)
    assert found.is_silhouette_sampled
    np.testing.assert_allclose(
        found.silhouettes[is_scored], silhouette_samples(points, found.labels)[is_scored]
    )
    assert found.labels[found.medoids].tolist() == [0, 1, 2, 3]
    assert "estimated from a sample of 50 rows" in found.describe()


def test_threads_change_nothing():
    one, three = (nk.cluster(blobs(700, spread=6), 7, n_jobs=jobs) for jobs in (1, 3))
    np.testing.assert_array_equal(one.medoids, three.medoids)
    np.testing.assert_array_equal(one.silhouettes, three.silhouettes)


@pytest.mark.parametrize("seed", range(5))
def test_single_linkage_of_a_small_table_breaks_ties_as_scipy_does(seed):
    points = np.random.default_rng(seed).integers(0, 6, (90, 3)).astype(float)
    ours = nk.cluster(points, 3, method="single", metric="cityblock").linkage
    np.testing.assert_array_equal(ours, hierarchy.linkage(points, "single", "cityblock"))
