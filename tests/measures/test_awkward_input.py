"""Input on which a plausible implementation is silently wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import distance

import nearkin as nk

nan = np.nan
close = np.testing.assert_allclose


def test_search_with_propagated_gaps_finds_the_complete_rows():
    rows = np.random.default_rng(0).random((20_000, 3))
    rows[::50, 1] = nan
    found = nk.nearest(rows, metric="cityblock", missing="propagate")
    expected = np.sort(distance.cdist(rows[1:40], rows, "cityblock"), axis=1)[:, 1:6]
    close(found.distances[1:40], expected)
    assert (found.indices[::50] == -1).all()


def test_skipping_ignores_the_size_of_what_is_skipped():
    u, v = [1, 2, 3, *[1e200] * 4], [1, 3, 2, *[nan] * 4]
    close(nk.distance(u, v, "correlation", missing="skip"), 0.5)
    close(nk.distance(u, v, "cosine", missing="skip"), 1 / 14)
    close(nk.distance([1, 0, 5], [1, 1e-9, nan], "chord", missing="skip"), 1e-9)


@pytest.mark.parametrize("options", [{}, {"w": [2] * 10}, {"missing": "skip"}])
def test_a_round_jaccard_distance_is_within_that_radius(options):
    assert nk.within([[1.0] * 10], [[1.0] * 7 + [0] * 3], radius=0.3, metric="jaccard", **options).nnz == 1


@pytest.mark.parametrize(("metric", "form"), [("haversine", np.asarray), ("cosine", sparse.csr_array)])
def test_float32_ties_are_in_row_order(metric, form):
    rows = (np.random.default_rng(1).integers(1, 9, (300, 2)) / 10).astype(np.float32)
    whole = nk.pairwise_distances(form(rows), metric=metric)
    found = nk.nearest(form(rows), form(rows), 60, metric)
    np.testing.assert_array_equal(found.indices, np.argsort(whole, axis=1, kind="stable")[:, :60])


def test_extreme_shares_and_weights():
    close(nk.distance([0.9, 0.1], [0.001, 0.999], "renyi", alpha=200), np.log(900) + np.log(0.9) / 199)
    rows = np.array([[1, 1], [1, 1e-40]], np.float32)
    close(nk.pairwise_distances(rows, metric="kl")[0, 1], np.log(0.5) - np.log(float(rows[1, 1])) / 2, 1e-6)
    close(nk.pairwise_distances(rows, w=[1e40, 1])[0, 1], 1)


def test_masks_are_gaps_and_no_integer_is_rounded():
    masked = np.ma.array([[1, 2], [4, 6]], np.int16, mask=[[0, 1], [0, 0]])
    for rows in (masked, list(masked)):
        found = nk.pairwise_distances(rows, metric="chebyshev", missing="skip")
        assert (found[0, 1], found.dtype) == (3, np.float64)
    for rows in ([[0.5], [2**53 + 1]], np.ma.array([[0], [2**53 + 1]]), [[0], [10**400]]):
        with pytest.raises(ValueError, match=r"row 1: .* is too large"):
            nk.pdist(rows)
    with pytest.raises(ValueError, match='column 1, row 0: "a"'):
        nk.pdist([[1, "a"], [2, "b"]])


def test_scipys_calls_use_every_column_of_numbers():
    table = pd.DataFrame({"id": np.arange(30), "y": np.arange(30.0) ** 0.5})
    close(nk.pdist(table), distance.pdist(table))
    with pytest.warns(nk.Notice, match="id"):
        close(nk.pairwise_distances(table)[0], table["y"])


def test_weights_follow_the_columns_names():
    table = pd.DataFrame({"a": [0.5, 3.5], "note": ["x", "y"], "c": [0.5, 4.5]})
    assert nk.pdist(table, w=[1, 0, 1]) == 5
    assert nk.pdist(table[["a", "c"]], w=pd.Series({"c": 0, "a": 1})) == 3
    with pytest.raises(ValueError, match='names the column "d"'):
        nk.pdist(table, w={"d": 1})


def test_out_may_not_map_the_inputs_file(tmp_path):
    np.save(tmp_path / "rows.npy", np.eye(3))
    rows, out = (np.load(tmp_path / "rows.npy", mode) for mode in ("r", "r+"))
    with pytest.raises(ValueError, match="overlaps"):
        nk.pairwise_distances(rows, out=out)


def test_a_users_parameters_are_taken_or_refused():
    scaled = nk.Measure("scaled", lambda x, y, s: s * abs(x - y), parameters={"s": 1})
    assert nk.distance([0, 0, 0], [1, 1, 1], scaled, s=[1, 2, 3], w=[1, 0, 1]) == 4
    with pytest.raises(ValueError, match="'scale' is taken"):
        nk.Measure("mine", lambda x, y, *, scale: x, parameters={"scale": 1})
    with pytest.raises(TypeError, match="takes its parameter 'p'"):
        nk.Measure("mine", lambda x, y: x, parameters={"p": 1})
    assert nk.similarity([1, 0], [1, 1], nk.binary_measure("mine", lambda a, b, c, d, *, n: a / n)) == 0.5


@pytest.mark.parametrize(
    "term",
    [
        lambda x, y: np.clip(x, max=2.5, min=0),
        lambda x, y: np.hypot(x * 1e200, y * 1e200),
        lambda x, y: x % y + x // y,
        lambda x, y: np.sin(x * 1e9),
        lambda x, y: abs(x) ** (y * 1e30),
    ],
)
def test_a_users_term_is_numpys(term):
    x, y = np.array([[1.0, -7, 3, 0.3], [0.1, 2, -2, 0.1]])
    with np.errstate(over="ignore"):
        close(nk.paired_distances(x[:, None], y[:, None], nk.Measure("mine", term)), term(x, y), 1e-12)


def test_a_largest_term_keeps_nan():
    assert np.isnan(nk.distance([0, 1], [0, 2], nk.Measure("mine", lambda x, y: x / y, np.maximum)))
    with pytest.raises(TypeError, match="use it on comparisons"):
        nk.distance([0], [1], nk.Measure("mine", lambda x, y: x ^ y))


def test_an_explanation_blames_no_equal_column():
    rows = [[1.0, 2, 3], [1, 2, 9]]
    assert [part > 0 for part in nk.Index(rows, "extended_jaccard").explain(0, 1).contributions.values()] == [
        0,
        0,
        1,
    ]
    assert nk.Index(rows, "polynomial").explain(0, 1).contributions == {}


def test_an_index_keeps_to_its_own_rows_and_pickles_its_function():
    index = pickle.loads(pickle.dumps(nk.Index([[0], [5]], lambda u, v: abs(u - v).sum())))
    assert index.nearest([[4]], np.int16(1)).indices == 1
    with pytest.raises(ValueError, match="another index"):
        index.nearest(nk.Index([[1]]).rows([0]), 1)
    assert nk.Index([[True, False], [1, 0.5]]).metric == "euclidean"


def test_axioms_tolerate_rounding_at_each_pairs_own_scale():
    assert nk.check_axioms("euclidean", [[0], [1e-3], [1e10]]).is_metric
