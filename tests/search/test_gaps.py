"""In a search, a row's gap counts as the query's average difference from the column's known values."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nearkin as nk
from nearkin.catalogue import histograms
from nearkin.engine.strategies import searcher

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")

KINDS = {
    "skewed": nk.Interval(1.5),
    "narrow": nk.Interval(range=(0, 0.01), weight=0.01),
    "log": nk.Ratio(log=True),
    "day": nk.Interval(),
    "town": nk.Nominal(0.7),
    "grade": nk.Ordinal(levels=range(9)),
    "rank": nk.Ordinal(levels=range(9), scoring="ranks"),
    "podani": nk.Ordinal(levels=range(9), scoring="podani", weight=2),
    "flag": nk.Binary(),
    "rash": nk.Asymmetric(weight=3),
    "cough": nk.Asymmetric(),
    "hour": nk.Cyclic(24),
    "constant": nk.Interval(),
}


def patients(rows, seed, gaps=0.2, towns=5):
    rng = np.random.default_rng(seed)
    table = {
        "skewed": rng.lognormal(0, 2, rows),
        "narrow": rng.random(rows),
        "log": rng.lognormal(0, 2, rows),
        "day": pd.to_datetime("2024-01-01") + pd.to_timedelta(rng.integers(10**7, size=rows), "s"),
        "town": [f"town {number}" for number in rng.integers(towns, size=rows)],
        **{name: rng.binomial(8, 0.3, rows) for name in ("grade", "rank", "podani")},
        "flag": rng.choice(["on", "off"], rows),
        "rash": (rng.random(rows) < 0.2) * 1.0,
        "cough": (rng.random(rows) < 0.6) * 1.0,
        "hour": rng.normal(23, 3, rows) % 24,
        "constant": np.full(rows, 5.0),
    }
    return pd.DataFrame(table).mask(rng.random((rows, len(table))) < gaps)


def by_definition(reference, queries, kinds):
    """From each column's own textbook distances, which other tests hold to R's."""
    above = below = 0
    for name, kind in kinds.items():
        apart = nk.Index(reference[[name]], schema={name: kind}, missing="skip").distances(queries[[name]])
        is_known, counts = reference[name].notna().to_numpy(), np.ones(apart.shape)
        if isinstance(kind, nk.Asymmetric):
            counts = np.maximum(queries[[name]].to_numpy(), reference[name].to_numpy())
        for part in apart, counts:
            part[:, ~is_known] = part[:, is_known].mean(axis=1, keepdims=True)
            part[queries[name].isna()] = 0
        above, below = above + kind.weight * apart, below + kind.weight * counts
    return above / np.where(below > 0, below, 1)


def test_a_gap_does_not_beat_a_near_match():
    assert nk.Index({"age": [70, 71, None]}).distances({"age": 72}).tolist() == [[2, 1, 1.5]]
    index = nk.Index({"sex": ["F"] * 3, "age": [70, 71, None]})
    assert index.nearest({"sex": "F", "age": 72}, k=3).indices.tolist() == [[1, 2, 0]]
    textbook = nk.Index({"sex": ["F"] * 3, "age": [70, 71, None]}, missing="skip")
    assert textbook.nearest({"sex": "F", "age": 72}, k=3).indices.tolist() == [[2, 1, 0]]


@pytest.mark.parametrize("names", [*([name] for name in KINDS), list(KINDS)], ids="+".join)
def test_every_kind_is_within_a_thousandth_of_the_exact_mean(names):
    reference, queries = patients(3000, 0)[names], patients(40, 1, gaps=0.1, towns=7)[names].dropna(how="all")
    kinds = {name: KINDS[name] for name in names}
    found = nk.Index(reference, schema=kinds).distances(queries)
    assert_allclose(found, by_definition(reference, queries, kinds), rtol=0, atol=1e-3)


def test_a_long_histogram_is_sampled(monkeypatch):
    monkeypatch.setattr(histograms, "MOST_COMPARED", 1000)
    reference, queries, kinds = (
        patients(9000, 0)[["hour"]],
        patients(20, 1, 0)[["hour"]],
        {"hour": KINDS["hour"]},
    )
    found = nk.Index(reference, schema=kinds).distances(queries)
    assert_allclose(found, by_definition(reference, queries, kinds), rtol=0, atol=2e-3)


def test_wide_tables_average_the_right_columns():
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.integers(9, size=(30, 150)) * 1.0).mask(rng.random((30, 150)) < 0.03)
    kinds = {name: (nk.Nominal, nk.Interval)[name % 2](1 + name % 3) for name in table}
    assert_allclose(nk.Index(table, schema=kinds).distances(), by_definition(table, table, kinds), atol=1e-12)


def test_pairs_without_a_gap_in_the_row_keep_their_bits():
    reference, queries = patients(400, 0, gaps=0.05), patients(30, 1)
    both = [
        nk.Index(reference, schema=KINDS, missing=rule).distances(queries) for rule in ("average", "skip")
    ]
    is_complete = reference.notna().all(axis=1)
    assert_array_equal(both[0][:, is_complete], both[1][:, is_complete])
    assert (both[0] != both[1])[:, ~is_complete].mean() > 0.5


@pytest.mark.parametrize("min_overlap", [0, 0.5, 0.9])
@pytest.mark.parametrize("names", [list(KINDS), ["skewed", "rash", "cough"], ["grade", "town"]], ids="+".join)
def test_every_call_and_strategy_agrees_with_the_matrix(names, min_overlap):
    reference, kinds = patients(1500, 3)[names], {name: KINDS[name] for name in names}
    index = nk.Index(reference, schema=kinds, min_overlap=min_overlap)
    whole, known, weights = (
        index.distances(),
        reference.notna().to_numpy(),
        [kinds[name].weight for name in names],
    )
    is_candidate = (known * weights) @ known.T >= min_overlap * (known @ weights)[:, None] - 1e-9
    full = np.where(is_candidate & ~np.eye(1500, dtype=bool), whole, np.nan)
    order = np.argsort(full, axis=1, kind="stable")[:, :6]
    least = np.take_along_axis(full, order, axis=1)
    for strategy in ("scan", "tree"):
        with searcher.forcing(strategy) as used:
            found, near = index.nearest(k=6), index.within(radius=0.1).tocoo()
        assert set(used) == {strategy}
        assert_array_equal(found.indices, np.where(np.isnan(least), -1, order))
        assert_array_equal(found.distances, np.where(np.isnan(least), np.inf, least))
        assert_array_equal(near.coords, np.nonzero(full <= 0.1))
    rows = np.arange(1500)
    assert_array_equal(index.paired(reference, rows[::-1]), whole[rows, rows[::-1]])
    assert_array_equal(index.distances(reference[7:8]), whole[7:8])
    assert_array_equal([index.explain(5, row).distance for row in range(20)], whole[5, :20])


def test_a_column_without_values_is_left_out():
    index = nk.Index({"x": [0.0, 4.0, None], "y": [np.nan] * 3}, schema={"y": nk.Interval(5)})
    assert index.distances({"x": 1.0, "y": 2.0}).tolist() == [[0.25, 0.75, 0.5]]
    assert index.nearest({"x": 1.0, "y": 2.0}, k=2).indices.tolist() == [[0, 1]]
    assert index.explain({"x": 1.0, "y": 2.0}, 2).skipped == ("y",)
    assert np.isnan(index.distances({"y": 2.0})).all()


def test_what_must_be_symmetric_keeps_the_textbook_rule():
    table = patients(60, 4, gaps=0.1)
    textbook = nk.pdist(table, "gower", schema=KINDS)
    assert_array_equal(nk.Index(table, schema=KINDS).condensed(), textbook)
    assert_array_equal(nk.Index(table, schema=KINDS, missing="skip").condensed(), textbook)
    assert nk.check_axioms("gower", table, schema=KINDS)["symmetry"]
    model = nk.KMedoids(3, schema=KINDS).fit(table)
    matrix = nk.pairwise_distances(table, metric="gower", schema=KINDS)
    assert_array_equal(model.transform(table), matrix[:, model.medoid_indices_])
    for call in nk.pdist, nk.pairwise_distances, nk.cluster:
        with pytest.raises(ValueError, match='missing="average" is for searching by gower'):
            call(table, metric="gower", missing="average")
    with pytest.raises(ValueError, match='missing="average" is only for gower'):
        nk.Index(table[["skewed"]], "euclidean", missing="average")


def test_an_explanation_names_the_averaged_cells():
    index = nk.Index({"sex": ["F", "M", "F"], "age": [70, 71, None], "town": ["Ayr", None, None]})
    explanation = index.explain({"sex": "F", "age": 72}, 2)
    assert explanation.contributions == {"sex": 0, "age": 0.75}
    assert (explanation.averaged, explanation.skipped) == (("age",), ("town",))
    assert "(gap)  0.75 (counted at the average)" in repr(explanation)


def test_copies_keep_the_averages_of_the_whole_table(tmp_path):
    table, queries = patients(200, 5), patients(10, 6)
    (index := nk.Index(table, schema=KINDS)).save(tmp_path / "index")
    for copy in pickle.loads(pickle.dumps(index)), nk.Index.load(tmp_path / "index"):
        assert_array_equal(copy.distances(queries), index.distances(queries))
    assert_array_equal(index.subset([3, 9, 50]).distances(queries), index.distances(queries)[:, [3, 9, 50]])
