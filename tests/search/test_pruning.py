"""Every short cut must give the full scan's answer, bit for bit."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

import nearkin as nk
from nearkin.catalogue.measure import Trait
from nearkin.engine import blocks
from nearkin.engine.strategies import scan, searcher, tree

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")


@pytest.fixture
def force():
    """Makes every index take one strategy, and checks that it ran."""
    with ExitStack() as stack:
        runs = {}
        yield lambda name: runs.update({name: stack.enter_context(searcher.forcing(name))})
        ((name, used),) = runs.items()
        assert name in used


def assert_exact(index, queries, k=7, ranking=None):
    """The matrix, which no short cut touches, is the oracle."""
    full = index.distances(queries)
    if queries is None:
        np.fill_diagonal(full, np.nan)
    order = np.argsort(full if ranking is None else ranking, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(full, order, axis=1)
    found = index.nearest(queries, k)
    np.testing.assert_array_equal(found.indices, np.where(np.isnan(distances), -1, order))
    np.testing.assert_array_equal(found.distances, np.where(np.isnan(distances), np.inf, distances))

    radius = np.sort(distances[:, 2])[len(distances) // 3]
    near = index.within(queries, radius=radius).tocoo()
    np.testing.assert_array_equal(near.coords, np.nonzero(full <= radius))
    np.testing.assert_array_equal(near.data, full[full <= radius])


def awkward_rows(rng, rows, columns, trouble):
    values = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, columns)) + 0.3 * rng.normal(
        size=(rows, columns)
    )
    if trouble == "ties":
        return values.round()
    if trouble == "duplicates":
        return values[rng.integers(40, size=rows)]
    if trouble == "outliers":
        values[rng.integers(rows, size=20)] *= 1e7
        values[rng.integers(rows, size=5)] = 0
    return values * {"tiny": 1e-170, "huge": 1e170}.get(trouble, 1) + 1e9 * (trouble == "offset")


TROUBLES = ["ties", "duplicates", "outliers", "offset", "tiny", "huge"]
BOXED = [m for m in nk.measures() if (m.bounded_by or m).has(Trait.GROWS_WITH_DIFFERENCES)]
SCREENED = [m for m in BOXED if (m.bounded_by or m).has(Trait.SUM_OF_SQUARES) and m.name != "nan_euclidean"]


def suited(measure, values):
    if measure.name == "haversine":
        return np.arctan(values[:, :2])
    return (
        abs(values) + abs(values).max() / 1e3
        if measure.family == "distributions" or measure.name == "aitchison"
        else values
    )


def covariance(measure, values):
    """A few rows ten million times the rest make the learned covariance all but singular, so one is given."""
    has_outliers = abs(values).max() > 1e5 * np.median(abs(values))
    if measure.name != "mahalanobis" or not has_outliers:
        return {}
    return {"VI": np.linalg.inv(np.cov(values[abs(values).max(axis=1) < 1e3].T))}


@pytest.mark.parametrize("measure", BOXED, ids=lambda measure: measure.name)
def test_boxes_for_every_measure_that_offers_them(force, measure):
    force("tree")
    for seed, trouble in enumerate(TROUBLES):
        values = suited(measure, awkward_rows(np.random.default_rng(seed), 1300, 4, trouble))
        params = {"p": (0.5, 2.7, 3)[seed % 3]} if measure.name == "minkowski" else {}
        assert_exact(nk.Index(values[150:], measure, **params | covariance(measure, values)), values[:150])


@pytest.mark.parametrize("measure", SCREENED, ids=lambda measure: measure.name)
def test_screening_for_every_measure_that_offers_it(force, measure):
    force("screen")
    for seed, trouble in enumerate(TROUBLES):
        values = suited(measure, awkward_rows(np.random.default_rng(seed), 1200, 27, trouble))
        assert_exact(nk.Index(values[100:], measure, **covariance(measure, values)), values[:100])


@pytest.mark.parametrize("strategy", ["tree", "screen"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_float32_weights_and_far_queries(force, strategy, metric):
    force(strategy)
    rng = np.random.default_rng(1)
    values = awkward_rows(rng, 1500, 44, "ties").astype(np.float32)
    index = nk.Index(values, metric, w=rng.choice([0, 0.1, 1, 7], 44))
    assert_exact(index, None)
    assert_exact(index, values[:50] * np.logspace(-30, 30, 50, dtype=np.float32)[:, None])
    assert_exact(index, values[:1].astype(np.float64) + 1e-9)


def test_a_saturating_kernel_ranks_on_the_distance_inside(force):
    force("tree")
    values = awkward_rows(np.random.default_rng(2), 1200, 3, "ties") * 100
    inner = nk.cdist(values[:80] + 1, values)
    assert_exact(nk.Index(values, "rbf"), values[:80] + 1, ranking=inner)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "hamming"])
def test_boxes_around_gaps(force, metric):
    force("tree")
    rng = np.random.default_rng(3)
    values = awkward_rows(rng, 1500, 5, "ties")
    values[rng.random(values.shape) < 0.1] = np.nan
    assert_exact(nk.Index(values, metric, missing="skip", min_overlap=0, w=[1, 2, 2, 0.3, 1]), None)


def mixed_table(rng, rows, gaps):
    a, b, c, d, e, f = awkward_rows(rng, rows, 6, "plain").T
    table = pd.DataFrame({"a": a.round(1), "b": b * 1e-200, "c": (c * 2).round(), "d": d.round().clip(-2, 2)})
    table["e"], table["f"] = e > 1, f.round().clip(-1, 1)
    return table.astype(float).mask(rng.random(table.shape) < gaps)


@pytest.mark.parametrize("gaps", [0, 0.05, 0.5])
@pytest.mark.parametrize("min_overlap", [0, 0.5, 1])
def test_boxes_for_gower(force, gaps, min_overlap):
    force("tree")
    rng = np.random.default_rng(4)
    schema = {"a": nk.Interval(3), "c": nk.Nominal(0.5), "d": nk.Ordinal(scoring="podani"), "f": nk.Ordinal()}
    if min_overlap:
        schema["e"] = nk.Asymmetric()
    table, queries = mixed_table(rng, 2000, gaps), mixed_table(rng, 200, 0.2)
    queries["a"] *= 3
    index = nk.Index(table, schema=schema, min_overlap=min_overlap)
    weights = np.array([3, 1, 0.5, 1, 1, 1])
    distances = index.distances

    def candidates_only(asked):
        known, has = ((frame.notna().to_numpy(float)) for frame in (table if asked is None else asked, table))
        is_candidate = (known * weights) @ has.T >= min_overlap * (known @ weights)[:, None]
        return np.where(is_candidate, distances(asked), np.nan)

    index.distances = candidates_only
    assert_exact(index, None)
    assert_exact(index, queries)


@pytest.mark.parametrize(
    "measure", [m for m in nk.measures() if m.has(Trait.GROWS_WITH_COUNTS)], ids=lambda m: m.name
)
def test_bit_counts_for_every_measure_that_offers_them(force, measure):
    force("tree")
    rng = np.random.default_rng(5)
    bits = rng.random((1300, 70)) < rng.random((1300, 1)) ** 3
    bits[::100], bits[1::100] = False, True
    params = {"tversky": {"alpha": 0.2, "beta": 0.9}, "minkowski": {"p": 3}}.get(measure.name, {})
    assert_exact(nk.Index(bits[150:], measure, **params), bits[:150])


def test_ties_do_not_make_search_quadratic(monkeypatch):
    visits, descend = [], tree.BoxTree._descend
    monkeypatch.setattr(tree.BoxTree, "_descend", lambda *given: visits.append(descend(*given)) or visits[-1])
    codes = np.random.default_rng(6).integers(3, size=(60_000, 3))
    found = nk.nearest(codes, schema=dict.fromkeys(range(3), "nominal"))
    assert (found.distances == 0).all()
    assert np.concatenate(visits)[:, 0].mean() < 4


@pytest.mark.parametrize("trouble", ["ties", "duplicates", "a misleading sample"])
def test_long_lists_start_from_a_guess(force, monkeypatch, trouble):
    values = awkward_rows(np.random.default_rng(7), 4000, 40, trouble)
    if trouble == "a misleading sample":
        values[:: scan.SAMPLE_STEP][:20] = 0
        values[:40:2] *= 0.01
    force("scan")
    monkeypatch.setattr(blocks, "LEAST_TASK", 1e5)
    assert_exact(nk.Index(values, "cityblock"), values[:40], k=60)
