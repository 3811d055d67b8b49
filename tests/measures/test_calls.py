"""The public calls: their arguments, results and messages."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import nearkin as nk

X = np.random.default_rng(0).random((20, 4))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nk.cdist(X[0], X[1]), ValueError, "XA is 1-D.*nearkin.distance"),
        (lambda: nk.pairwise_distances([1, 2], metric="gower"), ValueError, "nearkin.distance"),
        (lambda: nk.distance(X, X), ValueError, "one vector"),
        (lambda: nk.pdist([[1, 2], [3]]), ValueError, "differ in length: 1 and 2"),
        (lambda: nk.pdist(X[:, :0]), ValueError, "no columns"),
        (lambda: nk.pdist(X + 1j), ValueError, "not a real number"),
        (lambda: nk.pdist([[2**53 + 1], [0]]), ValueError, "row 0: 9007199254740993 is too large"),
        (lambda: nk.pdist([[0], [2**70 + 1]]), ValueError, "row 1.*too large"),
        (lambda: nk.pdist(X, "euclidian"), ValueError, r"euclidean: √Σ \(x − y\)²"),
        (lambda: nk.pdist(X, "sokal_michener"), ValueError, "(?s)sokalmichener.*simple_matching"),
        (lambda: nk.pdist(X, p=3), TypeError, "euclidean has no parameter 'p'"),
        (lambda: nk.pdist(X, "gower", w=[1] * 4), TypeError, "schema="),
        (lambda: nk.pdist(X, "renyi"), TypeError, "needs the parameter alpha"),
        (lambda: nk.pdist(X, w=[1, -1, 1, 1]), ValueError, r"w\[1\] is -1"),
        (lambda: nk.pdist(X, w=[1, 1]), ValueError, "each of 4 columns"),
        (lambda: nk.pdist(X, w=[0] * 4), ValueError, "all zero"),
        (lambda: nk.pdist(X, "mahalanobis", VI=np.eye(3)), ValueError, "must be 4 x 4"),
        (lambda: nk.pdist(X, "mahalanobis", VI=-np.eye(4)), ValueError, "negative eigenvalue"),
        (lambda: nk.pdist(X, "seuclidean", V=[1, 1, -1, 1]), ValueError, r"V\[2\]"),
        (lambda: nk.pdist(X - 0.5, "hellinger"), ValueError, "column 1, row 0: .* is negative"),
        (lambda: nk.pdist(X, "haversine"), ValueError, "needs 2 columns"),
        (lambda: nk.pdist(X, "polynomial", degree=2.5), ValueError, "pairwise_similarities"),
        (lambda: nk.pdist(X, missing="drop"), ValueError, 'missing="drop"'),
        (lambda: nk.pdist(X, dtype=int), ValueError, "float32 or float64"),
        (lambda: nk.pdist(X, out=np.empty(189)), ValueError, r"must have \(190,\)"),
        (lambda: nk.cdist(X, X, out=np.empty((20, 40))[:, ::2]), ValueError, "C-contiguous"),
        (lambda: nk.pairwise_distances(square := np.eye(3), out=square), ValueError, "overlaps"),
        (lambda: nk.pairwise_distances(X, n_jobs=0), ValueError, "n_jobs=0"),
        (lambda: nk.pairwise_distances(X, metric="precomputed"), ValueError, "each of 20 rows"),
        (lambda: nk.paired_distances(X, X[:3]), ValueError, "20 rows and Y has 3"),
        (lambda: nk.Bits(X), TypeError, "packbits"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_bad_row_deep_in_a_large_input_has_its_own_number():
    rows = np.ones((100_000, 4))
    rows[77_777] = 0
    with pytest.raises(ValueError, match="XB, row 77777: the row is all zero"):
        nk.cdist(X[:1], rows, "hellinger")


def test_result_types():
    single = X.astype(np.float32)
    assert (
        nk.pairwise_distances(single).dtype == nk.pairwise_distances(X, dtype="float32").dtype == np.float32
    )
    assert nk.pairwise_distances(sparse.csr_array(single)).dtype == np.float32
    assert nk.pairwise_distances(single, X).dtype == np.float64
    np.testing.assert_array_equal(
        nk.cdist(single, single), nk.cdist(single.astype(float), single.astype(float))
    )
    out = np.empty((20, 20))
    assert nk.cdist(X, X, out=out) is out
    assert nk.cdist(X[:0], X).shape == (0, 20)
    assert nk.pdist(X[:1]).shape == nk.pdist(X[:0]).shape == (0,)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_tables_are_matched_by_name(table):
    columns = dict(zip("abcd", X.T, strict=True))
    backwards = table(dict(reversed(columns.items())))
    np.testing.assert_array_equal(nk.cdist(table(columns), backwards), nk.cdist(X, X))
    np.testing.assert_array_equal(nk.pdist(table(columns), w=[1, 0, 2, 1]), nk.pdist(X, w=[1, 0, 2, 1]))
    index = nk.Index(table(columns), "cosine")
    assert index.nearest(dict(zip("dcba", X[3, ::-1], strict=True)), 1).indices == 3
    assert list(index.schema) == list(index.explain(0, 1).contributions) == list("abcd")


@pytest.mark.parametrize(
    ("metric", "empty_and_empty", "empty_and_other"),
    [
        ("cosine", 1, 0),
        ("ochiai", 1, 0),
        ("kulczynski1", np.inf, 0),
        ("phi", 1, np.nan),
        ("correlation", 1, np.nan),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, lambda rows: rows > 0, sparse.csr_array])
@pytest.mark.filterwarnings("ignore::nearkin.Notice")
def test_zero_by_zero(metric, empty_and_empty, empty_and_other, form):
    rows = np.array([[0.0, 0, 0], [0, 0, 0], [1, 0, 1]])
    found = nk.pairwise_similarities(form(rows), metric=metric)
    np.testing.assert_array_equal(found[0], [empty_and_empty, empty_and_empty, empty_and_other])


@pytest.mark.parametrize("metric", ["correlation", "spearman", "yule"])
def test_a_constant_row_is_named_once_and_is_no_neighbour(metric):
    rows = np.array([[1, 0, 1], [1, 1, 1], [0, 1, 1.0]])
    with pytest.warns(nk.Notice, match="row 1") as notices:
        found = nk.nearest(rows, k=2, metric=metric)
    assert len(notices) == 1
    assert found.indices.tolist() == [[2, -1], [-1, -1], [0, -1]]


def test_rows_with_nothing_in_common_tie():
    rng = np.random.default_rng(1)
    x, y = (
        np.hstack([rng.random((30, 50)), np.zeros((30, 50))]),
        np.hstack([np.zeros((30, 50)), rng.random((30, 50))]),
    )
    for form in (np.asarray, sparse.csr_array):
        assert not nk.pairwise_similarities(form(x), form(y)).any()
    assert nk.distance([1] * 7 + [0] * 3, [1] * 10, "jaccard") == 0.3


def test_a_function_is_called_for_both_orders_except_by_pdist():
    calls = []

    def lead(u, v, *, step):
        calls.append((u[0], v[0]))
        return step * (u[0] - v[0])

    assert nk.pairwise_distances([[0], [1]], metric=lead, step=2).tolist() == [[0, -2], [2, 0]]
    calls.clear()
    assert nk.pdist([[0], [1], [3]], lead, step=1).tolist() == [-1, -3, -2]
    assert sorted(calls) == [(0, 1), (0, 3), (1, 3)]
    assert nk.nearest(
        ["ab", "abc", "a"], k=1, metric=lambda u, v: abs(len(u) - len(v))
    ).indices.ravel().tolist() == [1, 0, 0]


def test_users_measures_work_in_every_call():
    mine = nk.Measure("mine", term=lambda x, y, k=1: np.log1p(k * abs(x - y)), parameters={"k": 1})
    expected = np.log1p(3 * abs(X[:, None] - X)).sum(axis=2)
    for rows in (X, sparse.csr_array(X)):
        np.testing.assert_allclose(
            nk.pairwise_distances(rows, metric=pickle.loads(pickle.dumps(mine)), k=3), expected
        )
    assert mine.is_symmetric
    excess = nk.Measure("excess", term=lambda x, y: np.maximum(x - y, 0), fold=max)
    assert not excess.is_symmetric
    np.testing.assert_array_equal(
        nk.pairwise_similarities(X, metric=excess), 1 / (1 + (X[:, None] - X).max(axis=2).clip(0))
    )
    lopsided = nk.binary_measure("lopsided", lambda a, b, c, d: a / (a + 2 * b + c))
    np.testing.assert_array_equal(
        nk.cdist(X > 0.5, X > 0.3, lopsided), nk.cdist(X > 0.5, X > 0.3, "tversky", alpha=2)
    )


def test_bands_share_what_was_learned():
    bands = list(nk.pairwise_distances_chunked(X, metric="seuclidean", working_memory=500 / 2**20))
    assert len(bands) == 7
    np.testing.assert_array_equal(np.vstack(bands), nk.pairwise_distances(X, metric="seuclidean"))


def test_very_wide_sparse_rows_stay_sparse():
    rows = sparse.csr_array(([3.0, 4, 4], ([0, 0, 1], [5, 2**40, 2**40])), shape=(3, 2**41))
    assert nk.pdist(rows).tolist() == [3, 5, 4]
    assert nk.nearest(rows, k=1, metric="jaccard").indices.ravel().tolist() == [1, 0, 0]


def test_binned_mutual_information():
    x = np.linspace(0, 1, 11)
    assert nk.similarity(x, x**0 * 5 - x, "mutual_information", bins=11) == pytest.approx(np.log(11))
    assert nk.distance(x, x > 0.45, "mutual_information", bins=2) == 0


def test_axioms_give_counter_examples():
    axioms = nk.check_axioms("cosine", [[1, 0], [2, 0], [1, 1], [0, 1]])
    assert [name for name in axioms if not axioms[name]] == ["definiteness", "triangle"]
    assert (axioms["definiteness"].rows, axioms["triangle"].rows) == ((0, 1), (0, 2, 3))
    assert not nk.check_axioms("kullback_leibler", X)["symmetry"]
    assert nk.check_axioms("euclidean", X).is_metric
