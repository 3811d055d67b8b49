"""Properties that every measure must have, in every call and on every form of input."""

import decimal
import pickle

import numpy as np
import pytest
from measures.formulas import COEFFICIENTS, DISTANCES, KERNELS, PARAMETERS
from scipy import sparse
from scipy.spatial import distance as scipy_distance
from sklearn import metrics

import nearkin as nk
from nearkin.catalogue.measure import Trait
from nearkin.engine import blocks as engine_blocks

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
ON_ARRAYS = [measure for measure in nk.measures() if measure.name != "gower"]
NOT_ZERO_ON_ITSELF = {"russellrao", "kulsinski", "faith", "michael", "inner_product"}
LEARNING = {"seuclidean", "mahalanobis"}


def walk(measures=ON_ARRAYS):
    return pytest.mark.parametrize("measure", measures, ids=lambda measure: measure.name)


def sample(measure, rows, columns=9, seed=0):
    """Amounts with zeros, ties and a duplicate row, which suit nearly every measure."""
    rng = np.random.default_rng(seed)
    values = (rng.random((rows, columns)) * 4).round(1) * (rng.random((rows, columns)) < 0.7)
    values[np.arange(rows), rng.integers(columns, size=rows)] += 0.5
    values[-1] = values[0]
    return {"aitchison": values + 0.1, "haversine": values[:, :2] / 3}.get(measure.name, values)


def native(measure, *inputs, **options):
    call = nk.pairwise_distances if measure.has_distance else nk.pairwise_similarities
    return call(*inputs, metric=measure, **PARAMETERS.get(measure.name, {}) | options)


def exactly(formula, x, y):
    with decimal.localcontext(prec=50):
        x, y = ([[decimal.Decimal(float(cell)) for cell in row] for row in side] for side in (x, y))
        return np.array([[float(formula(u, v)) for v in y] for u in x])


def test_every_measure_has_a_reference_formula_and_its_facts():
    by_peers = {"seuclidean", "mahalanobis", "haversine"}
    assert {measure.name for measure in ON_ARRAYS} == {*DISTANCES, *KERNELS, *COEFFICIENTS, *by_peers}
    for measure in nk.measures():
        assert all((measure.formula, measure.summary, measure.reference)), measure.name
        assert all(nk.measure(name.upper()) is measure for name in (measure.name, *measure.aliases))
        assert pickle.loads(pickle.dumps(measure)) is measure


@pytest.mark.parametrize(
    ("name", "is_distance"), [*((name, True) for name in DISTANCES), *((name, False) for name in KERNELS)]
)
def test_exact_arithmetic(name, is_distance):
    x = sample(nk.measure(name), 7)
    call, formula = (
        (nk.pairwise_distances, DISTANCES[name]) if is_distance else (nk.pairwise_similarities, KERNELS[name])
    )
    for dtype, tolerance in ((np.float64, 1e-14), (np.float32, 3e-6)):
        found = call(x.astype(dtype), x[:5].astype(dtype), name, **PARAMETERS.get(name, {}))
        assert found.dtype == dtype
        expected = exactly(formula, x.astype(dtype), x[:5].astype(dtype))
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance / 4)


RELATIVE = "euclidean sqeuclidean cityblock chebyshev minkowski canberra braycurtis soergel clark wave_hedges"
RELATIVE += " lorentzian mean_absolute rms span extended_jaccard linear"
ABSOLUTE = "cosine chord angular correlation spearman jensenshannon hellinger bhattacharyya kullback_leibler"
ABSOLUTE += " jeffreys renyi total_variation chi_square"


@pytest.mark.parametrize("name", [*RELATIVE.split(), *ABSOLUTE.split()])
def test_near_duplicates_and_extreme_magnitudes(name):
    rng = np.random.default_rng(1)
    base = rng.random((2, 6)) + 0.5
    sizes = [1e-300, 1e-160, 1, 1e160, 1e307] if name not in ("sqeuclidean",) else [1e-140, 1, 1e150]
    x = np.vstack(
        [base * size for size in sizes] + [base * size * (1 + 1e-9 * rng.random((2, 6))) for size in sizes]
    )
    expected = exactly(DISTANCES[name], x, x)
    for form in (np.asarray, sparse.csr_array):
        found = nk.cdist(form(x), form(x.copy()), name, **PARAMETERS.get(name, {}))
        np.testing.assert_allclose(
            found, expected, rtol=3e-15, atol=2e-15 * (name in ABSOLUTE.split()) + 1e-322
        )


@pytest.mark.parametrize("name", COEFFICIENTS)
def test_binary_coefficients(name):
    bits = np.random.default_rng(2).random((12, 131)) < 0.4
    found = nk.pairwise_similarities(bits[:6], bits[6:], name, **PARAMETERS.get(name, {}))
    for (i, j), value in np.ndenumerate(found):
        counts = dict(zip("abcd", nk.contingency(bits[i], bits[6 + j]), strict=True))
        assert value == pytest.approx(
            eval(COEFFICIENTS[name], {"sqrt": np.sqrt, "n": 131}, counts), abs=1e-15, rel=1e-14
        )


@pytest.mark.parametrize(
    "name",
    [
        "braycurtis",
        "canberra",
        "chebyshev",
        "cityblock",
        "correlation",
        "cosine",
        "dice",
        "euclidean",
        "hamming",
        "jaccard",
        "jensenshannon",
        "mahalanobis",
        "minkowski",
        "rogerstanimoto",
        "russellrao",
        "seuclidean",
        "sokalsneath",
        "sqeuclidean",
        "yule",
    ],
)
def test_scipy(name):
    x = sample(nk.measure(name), 50)[:-1]
    x = x > 1 if nk.measure(name).family == "binary" else x
    weights = [{}] if name in (*LEARNING, "jensenshannon") else [{}, {"w": np.arange(9) / 3}]
    for params in weights:
        theirs = scipy_distance.squareform(scipy_distance.pdist(x, name, **params))
        expected = with_undefined_pairs(name, x[:, params.get("w", np.ones(x.shape[1])) > 0], theirs)
        np.testing.assert_allclose(
            nk.pdist(x, name, **params), expected[np.triu_indices(len(x), 1)], 1e-12, 1e-14
        )
    expected = with_undefined_pairs(name, x, scipy_distance.cdist(x, x, name))[:20, 20:]
    if name in LEARNING:
        expected = scipy_distance.cdist(x[:20], x[20:], name)
    np.testing.assert_allclose(nk.cdist(x[:20], x[20:], name), expected, 1e-12, 1e-14)


def with_undefined_pairs(name, x, matrix):
    """Yule's coefficient is 0/0 between a constant row and any other, where SciPy answers 0."""
    assert not np.isnan(matrix).any()
    is_constant = (x == x[:, :1]).all(axis=1) & (name == "yule")
    return np.where((is_constant[:, None] | is_constant) & (x[:, None] != x).any(axis=2), np.nan, matrix)


def test_scikit_learn():
    x = sample(nk.measure("rbf"), 20)
    for name in metrics.pairwise.kernel_metrics():
        np.testing.assert_allclose(
            nk.pairwise_kernels(x, metric=name), metrics.pairwise_kernels(x, metric=name), 1e-12, 1e-14
        )
    places = np.radians(np.random.default_rng(3).uniform([-90, -180], [90, 180], (30, 2)))
    np.testing.assert_allclose(
        nk.cdist(places, places, "haversine"), metrics.pairwise.haversine_distances(places), 1e-13
    )
    x[x == 0] = np.nan
    theirs = metrics.pairwise.nan_euclidean_distances(x[:9], x[9:-1])
    np.testing.assert_allclose(nk.pairwise_distances(x[:9], x[9:-1], "nan_euclidean"), theirs, 1e-12)


@walk()
def test_declared_facts(measure):
    x = sample(measure, 60)
    call = nk.pairwise_similarities if measure.is_similarity else nk.pairwise_distances
    values = call(x, x.copy(), measure, **PARAMETERS.get(measure.name, {}))
    assert not ((values < measure.bounds[0]) | (values > measure.bounds[1])).any()
    assert np.array_equal(values, values.T, equal_nan=True) == measure.is_symmetric
    if measure.has_distance:
        distances = native(measure, x)
        assert (distances[0, -1] == 0 and not distances.diagonal().any()) == (
            measure.name not in NOT_ZERO_ON_ITSELF
        )
        axioms = nk.check_axioms(measure, x, **PARAMETERS.get(measure.name, {}))
        assert not measure.is_metric or all(axioms[name] for name in axioms if name != "definiteness")


@walk()
def test_every_call_gives_the_same_bits(measure, monkeypatch):
    x, params = sample(measure, 70), PARAMETERS.get(measure.name, {})
    whole = native(measure, x)
    monkeypatch.setattr(engine_blocks, "LEAST_TASK", 500)
    monkeypatch.setattr(engine_blocks, "BAND", 24)
    np.testing.assert_array_equal(native(measure, x, n_jobs=3), whole)
    if not measure.has_distance:
        with pytest.raises(ValueError, match="pairwise_similarities"):
            nk.cdist(x, x, measure)
        return
    np.testing.assert_array_equal(nk.pdist(x, measure, **params), whole[np.triu_indices(70, 1)])
    index = nk.Index(x, measure, **params)
    np.testing.assert_array_equal(index.paired(x[::-1], np.arange(70)), whole[::-1].diagonal())
    found = index.nearest(x[:30], 4)
    ordered = np.sort(whole[:30], axis=1)[:, :4]
    np.testing.assert_array_equal(found.distances, np.where(np.isnan(ordered), np.inf, ordered))
    explained = index.explain(x[2], 3)
    np.testing.assert_array_equal(explained.distance, whole[2, 3])
    if explained.contributions and np.isfinite(whole[2, 3]):
        assert sum(explained.contributions.values()) == pytest.approx(whole[2, 3])


@walk()
def test_sparse_rows_equal_dense_ones(measure):
    x = sample(measure, 40)
    np.testing.assert_allclose(
        native(measure, sparse.coo_matrix(x[:15]), x), native(measure, x[:15], x), 1e-13, 1e-14
    )


@walk([measure for measure in ON_ARRAYS if measure.name not in ("aitchison", "haversine")])
def test_packed_rows_equal_floats(measure):
    bits = np.random.default_rng(4).random((90, 67)) < 0.3
    if measure.family != "distributions":
        bits[:2], bits[2:4] = False, True
    packed = np.packbits(bits, axis=1)
    packed[:, -1] |= 0b11111  # past the end of the row
    expected = native(measure, bits.astype(float))
    np.testing.assert_allclose(native(measure, nk.Bits(packed, 67)), expected, 1e-13, 1e-14)


@walk([measure for measure in ON_ARRAYS if not measure.has(Trait.MIXES_COLUMNS)])
def test_a_weight_repeats_a_column(measure):
    x, w = sample(measure, 30), np.array([2, 0, 1, 3, 1, 1, 2, 1, 1])
    x[:, 0] += 0.25
    expected = native(measure, np.repeat(x, w, axis=1))
    x[:, 1] = np.nan
    np.testing.assert_allclose(native(measure, x, w=w), expected, 1e-13, 1e-14)
    np.testing.assert_allclose(native(measure, sparse.csr_array(x), w=w), expected, 1e-13, 1e-14)


@walk()
def test_gaps_and_infinities(measure):
    x = sample(measure, 30)
    complete, x[3, 1] = native(measure, x), np.nan
    if measure.name != "nan_euclidean":
        with pytest.raises(ValueError, match="X, column 1, row 3: the value is missing"):
            native(measure, x)
        for bad in (np.inf, np.nan):
            x[3, 1] = bad
            found = native(measure, x, missing="propagate")
            assert not np.isfinite(found[3]).any()
            assert not np.isfinite(found[:, 3]).any()
            if measure.name not in LEARNING:
                np.testing.assert_allclose(found[4:, 4:], complete[4:, 4:], 1e-13, 1e-14)
    x[3, 1] = -np.inf
    with pytest.raises(ValueError, match="X, column 1, row 3: -inf is not finite"):
        native(measure, x)


WHOLE_ROWS = {"mahalanobis", "haversine", "aitchison", "spearman", "mutual_information"}


@walk()
def test_skipping_a_gap_spreads_its_weight_over_the_other_columns(measure):
    x = sample(measure, 24)
    x[:6, 1] = np.nan
    if measure.name in WHOLE_ROWS or measure.family == "distributions":
        with pytest.raises(ValueError, match="needs whole rows"):
            native(measure, x, missing="skip")
        return
    expected = native(measure, x[:6], x[6:], w=[9 / 8, 0, *[9 / 8] * 7])
    np.testing.assert_allclose(native(measure, x[:6], x[6:], missing="skip"), expected, 1e-13, 1e-14)
