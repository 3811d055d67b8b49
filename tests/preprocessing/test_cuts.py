"""Each strategy's cuts, against R, exhaustive search and scikit-learn."""

import itertools
import json
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier

import nearkin as nk
from nearkin.preprocessing.runs import Runs


def bins_of(values, strategy, n_bins, y=None):
    return nk.Discretizer(strategy, n_bins).fit_transform(np.asarray(values)[:, None], y)[:, 0].astype(int)


def cuts_of(values, strategy, n_bins=5, y=None):
    return nk.Discretizer(strategy, n_bins).fit(np.asarray(values)[:, None], y).bin_edges_[0][1:-1]


def groups(values, bins):
    return [values[bins == number] for number in np.unique(bins)]


def unevenness(values):
    return len(values) ** 2


def squares(values):
    return ((values - values.mean()) ** 2).sum()


def entropy(classes):
    counts = np.bincount(classes)
    return -xlogy(counts, counts / len(classes)).sum()


def gini(classes):
    return len(classes) - (np.bincount(classes) ** 2).sum() / len(classes)


def least_cost(values, measured, cost, n_bins):
    """The textbook quadratic programme, over every place between two distinct values."""
    order = np.argsort(values)
    places = [0, *(np.flatnonzero(np.diff(values[order])) + 1), len(values)]
    costs = np.full((len(places), len(places)), np.inf)
    np.fill_diagonal(costs, 0)
    for (i, start), (j, end) in itertools.combinations(enumerate(places), 2):
        costs[i, j] = cost(measured[order][start:end])
    best = costs[0]
    for _ in range(n_bins - 1):
        best = (best[:, None] + costs).min(axis=0)
    return best[-1]


def reference_cases(folder, name):
    for case in json.loads((folder / name).read_text())["cases"]:
        yield case, pd.read_csv(folder / case["data"], keep_default_na=False, na_values=[""])


def test_mdlp_agrees_with_r(reference_folder):
    for case, table in reference_cases(reference_folder, "mdlp.json"):
        fitted = nk.Discretizer("mdlp").fit(table[[case["column"]]], table[case["target"]])
        assert fitted.bin_edges_[0][1:-1] == pytest.approx(case["cuts"], rel=1e-14), case["name"]


def test_kmeans_agrees_with_r(reference_folder):
    for case, table in reference_cases(reference_folder, "kmeans1d.json"):
        fitted = nk.Discretizer("kmeans", case["k"]).fit(table[[case["column"]]])
        edges = [case["lower"][0], *case["breaks"], case["upper"][-1]]
        assert fitted.bin_edges_[0] == pytest.approx(edges, rel=1e-14), case["name"]
        assert fitted.bin_table()["count"].tolist() == case["sizes"]


@pytest.mark.parametrize(
    ("strategy", "n_bins", "values", "right"),
    [
        ("quantile", 2, [3, 3, 3, 3, 3, 3, 3, 8, 9], [0, 0, 0, 0, 0, 0, 0, 1, 1]),
        ("quantile", 3, [4, 4, 4, 4], [0, 0, 0, 0]),
        ("quantile", 2, [1, 2, np.nan, 3, 4], [0, 0, np.nan, 1, 1]),
        ("uniform", 10, [0, 0.3, 0.6, 0.7, 1], [0, 3, 6, 7, 9]),
        ("uniform", 3, [4, 4], [0, 0]),
        ("kmeans", 5, [2, 1, 2], [1, 0, 1]),
    ],
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pitfalls(strategy, n_bins, values, right, dtype):
    result = nk.Discretizer(strategy, n_bins).fit_transform(np.array(values, dtype)[:, None])
    np.testing.assert_array_equal(result[:, 0], np.array(right, dtype), strict=True)


@pytest.mark.parametrize(
    ("start", "step"), [("0", "0.1"), ("-2.3", "0.07"), ("1000.1", "0.3"), ("0", "1e-20")]
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_decimal_on_a_uniform_cut_goes_up(start, step, dtype):
    values = np.array([float(Decimal(start) + i * Decimal(step)) for i in range(41)], dtype)
    assert bins_of(values, "uniform", 40).tolist() == [*range(40), 39]


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("n_bins", [2, 7, 100])
def test_distinct_values_get_the_bins_of_scikit_learn(strategy, n_bins):
    X = np.random.default_rng(0).normal(size=(1001, 3))
    peer = KBinsDiscretizer(
        n_bins, encode="ordinal", strategy=strategy, quantile_method="averaged_inverted_cdf"
    )
    np.testing.assert_array_equal(nk.Discretizer(strategy, n_bins).fit_transform(X), peer.fit_transform(X))


@pytest.mark.parametrize(("strategy", "cost"), [("quantile", unevenness), ("kmeans", squares)])
def test_small_partitions_are_optimal(strategy, cost):
    rng = np.random.default_rng(1)
    for _ in range(150):
        distinct = rng.lognormal(size=rng.integers(1, 20))
        values = distinct.repeat(np.ceil(rng.lognormal(0, rng.uniform(0.1, 2), len(distinct))).astype(int))
        n_bins = rng.integers(1, 12)
        found = groups(values, bins_of(values, strategy, n_bins))
        assert len(found) == min(n_bins, len(distinct))
        assert sum(map(cost, found)) == pytest.approx(least_cost(values, values, cost, n_bins), abs=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_narrowing_the_windows_loses_no_optimum(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    values = [rng.normal, rng.uniform, rng.standard_cauchy][seed % 3](size=30_000) + 4 * rng.integers(
        3, size=30_000
    )
    values = np.concatenate([values, values[:5].repeat(rng.integers(9000, size=5))])
    n_bins = 3 + 2 * seed
    narrowed = [bins_of(values, strategy, n_bins) for strategy in ("kmeans", "quantile")]

    def widest(runs, low, high):
        low = np.arange(n_bins + 1)
        high = low + len(runs.rows) - 1 - n_bins
        low[-1], high[0] = high[-1], 0
        return runs.cheapest(runs.block_starts(low, high, len(runs.rows)))[0]

    monkeypatch.setattr(Runs, "optimum", widest)
    for strategy, cost, bins in zip(("kmeans", "quantile"), (squares, unevenness), narrowed, strict=True):
        best = sum(map(cost, groups(values, bins_of(values, strategy, n_bins))))
        assert sum(map(cost, groups(values, bins))) == pytest.approx(best, rel=1e-12)


@pytest.mark.parametrize("outlier", [-1e300, -1e20, 1e9, 9.99e36])
def test_kmeans_is_not_blinded_by_an_outlier(outlier):
    values = np.random.default_rng(2).normal(size=300)
    bins = bins_of(np.append(values, outlier), "kmeans", 5)
    np.testing.assert_array_equal(bins[:-1] - (outlier < 0), bins_of(values, "kmeans", 4))


@pytest.mark.parametrize("strategy", ["uniform", "quantile", "kmeans"])
def test_bins_do_not_depend_on_the_unit_or_the_origin(strategy):
    values = np.random.default_rng(3).integers(-998, 999, 400).astype(float)
    values[:2] = -1000, 1001
    for moved in (values * 2.0**-1000, values * 2.0**1013, values + 1e15):
        np.testing.assert_array_equal(bins_of(moved, strategy, 4), bins_of(values, strategy, 4))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_neighbouring_floats_are_parted(dtype):
    values = 1 + np.finfo(dtype).eps * np.arange(5, dtype=dtype)
    assert bins_of(values, "quantile", 5).tolist() == [0, 1, 2, 3, 4]
    assert len(cuts_of(values, "uniform", 50)) == 4


def test_a_midpoint_is_the_decimal_between_two_values():
    assert cuts_of([42.3, 42.4], "quantile").tolist() == [42.35]
    assert cuts_of(np.float32([0.1, 0.2]), "quantile").tolist() == [0.15]


@pytest.mark.parametrize("impurity", [entropy, gini])
def test_few_places_give_the_purest_bins(impurity):
    rng = np.random.default_rng(4)
    for _ in range(60):
        values = rng.integers(20, size=rng.integers(2, 60)).astype(float)
        y, n_bins = rng.integers(3, size=len(values)), rng.integers(1, 6)
        found = groups(y, bins_of(values, impurity.__name__, n_bins, y))
        assert len(found) <= n_bins
        assert sum(map(impurity, found)) == pytest.approx(least_cost(values, y, impurity, n_bins), abs=1e-9)


@pytest.mark.parametrize("impurity", [entropy, gini])
def test_many_places_give_bins_as_pure_as_a_tree(impurity):
    rng = np.random.default_rng(5)
    for n_bins in (2, 5, 12):
        values = rng.integers(10**5, size=5000).astype(float)
        y = np.digitize(np.sin(values / 7000) + rng.normal(size=5000), [-0.5, 0.5])
        tree = DecisionTreeClassifier(criterion=impurity.__name__, max_leaf_nodes=n_bins).fit(
            values[:, None], y
        )
        ours = sum(map(impurity, groups(y, bins_of(values, impurity.__name__, n_bins, y))))
        assert ours <= sum(map(impurity, groups(y, tree.apply(values[:, None])))) + 1e-9


@pytest.mark.parametrize("strategy", ["entropy", "gini", "mdlp"])
def test_no_cut_is_made_that_gains_nothing(strategy):
    assert cuts_of(np.arange(100.0), strategy, 8, np.arange(100) >= 40).tolist() == [39.5]
    assert cuts_of(np.arange(100.0).repeat(2), strategy, 8, [0, 1] * 100).tolist() == []


def plain_mdlp(values, y):
    places = np.flatnonzero(np.diff(values)) + 1
    if not len(places):
        return []
    place = min(places, key=lambda at: round(entropy(y[:at]) + entropy(y[at:]), 9))
    whole, left, right = (len(set(part)) * entropy(part) / len(part) for part in (y, y[:place], y[place:]))
    price = math.log(len(y) - 1) + math.log(3 ** len(set(y)) - 2) - whole + left + right
    if entropy(y) - entropy(y[:place]) - entropy(y[place:]) <= price:
        return []
    middle = (values[place - 1] + values[place]) / 2
    return [*plain_mdlp(values[:place], y[:place]), middle, *plain_mdlp(values[place:], y[place:])]


def test_mdlp_follows_its_definition():
    rng = np.random.default_rng(6)
    for _ in range(20):
        values = np.sort(rng.integers(80, size=300)).astype(float)
        y = (values / 15 + rng.normal(0, 0.4, 300) + 3).astype(int) % 4
        assert cuts_of(values, "mdlp", y=y).tolist() == plain_mdlp(values, y) != []


def test_mdlp_makes_no_cut_in_noise():
    rng = np.random.default_rng(7)
    fitted = nk.Discretizer("mdlp").fit(rng.normal(size=(2000, 20)), rng.integers(3, size=2000))
    assert fitted.n_bins_.tolist() == [1] * 20
