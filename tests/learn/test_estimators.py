import numpy as np
import pandas as pd
import polars as pl
import pytest
from gower_calls import gower_to
from sklearn import neighbors
from sklearn.base import clone
from sklearn.cluster import DBSCAN, SpectralClustering
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import estimator_checks

import nearkin as nk

RNG = np.random.default_rng(0)
POINTS, QUERIES, CLASSES = RNG.normal(size=(200, 4)), RNG.normal(size=(50, 4)), RNG.choice([*"cab"], 200)


@pytest.mark.parametrize(
    "name", ["KNeighborsClassifier", "KNeighborsRegressor", "KNeighborsTransformer", "KMedoids"]
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(name):
    results = estimator_checks.check_estimator(getattr(nk, name)(), on_fail=None)
    assert len(results) > 40
    # One check wants the same answers from a dataframe and an array, which have different default measures.
    for check in (result["check_name"] for result in results if result["status"] == "failed"):
        assert check in ("check_classifier_data_not_an_array", "check_regressor_data_not_an_array")
        getattr(estimator_checks, check)(name, getattr(nk, name)(metric="euclidean"))


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda distances: np.exp(-distances)])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
def test_predictions_are_scikit_learns(metric, weights):
    queries, options = np.vstack([QUERIES, POINTS[:5]]), {"metric": metric, "weights": weights}
    ours = nk.KNeighborsClassifier(4, **options).fit(POINTS, CLASSES)
    theirs = neighbors.KNeighborsClassifier(4, **options).fit(POINTS, CLASSES)
    np.testing.assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries), atol=1e-12)
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(queries))
    np.testing.assert_array_equal(ours.predict(None), theirs.predict(None))
    for targets in (POINTS[:, 0] ** 2, POINTS[:, :2] ** 2):
        expected = neighbors.KNeighborsRegressor(4, **options).fit(POINTS, targets).predict(queries)
        np.testing.assert_allclose(
            nk.KNeighborsRegressor(4, **options).fit(POINTS, targets).predict(queries), expected
        )


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_tables_are_scaled_by_the_training_rows_alone(three_groups, convert):
    table = three_groups[0].dropna()
    train, test, targets = table[:90], table[90:].assign(mass=lambda t: 3 * t.mass), np.arange(90.0) ** 2
    expected = targets[np.argsort(gower_to(train, test), axis=1)[:, :5]].mean(axis=1)
    model = nk.KNeighborsRegressor().fit(convert(train), targets)
    np.testing.assert_allclose(model.predict(convert(test[test.columns[::-1]])), expected)
    assert model.feature_names_in_.tolist() == table.columns.tolist()


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, pd.Categorical, pl.Series, lambda y: pd.Series(y, dtype="category")]
)
def test_labels_come_in_any_container(form):
    model = nk.KNeighborsClassifier(1).fit(POINTS, form(CLASSES.tolist()))
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict(POINTS).tolist() == CLASSES.tolist()


@pytest.mark.parametrize("estimator", [nk.KNeighborsClassifier, nk.KNeighborsRegressor])
def test_a_dataframe_is_a_table_whatever_its_column_names(estimator):
    table, y = pd.DataFrame(POINTS * [1, 1000, 1, 1]), (POINTS[:, 0] > 0) * 1
    expected = estimator().fit(table.add_prefix("x"), y).predict(table.add_prefix("x"))
    model = estimator().fit(table, y)
    assert model.effective_metric_ == "gower"
    np.testing.assert_array_equal(model.predict(table[[3, 1, 0, 2]]), expected)


@pytest.mark.parametrize("form", [np.ma.array, list])
def test_masked_cells_are_gaps(form):
    masked, y = np.ma.masked_equal([[1, 2.5], [2.5, -9999], [3, 4], [9, 9.5]], -9999), [0, 0, 1, 1]
    for model in nk.KNeighborsClassifier(1), nk.KNeighborsRegressor(2), nk.KMedoids(2):
        with pytest.raises(ValueError, match=r"column 1, row 1: .*missing"):
            model.fit(form(masked), y)
        expected = (
            model.set_params(metric="gower").fit(masked.filled(np.nan), y).predict(masked.filled(np.nan))
        )
        np.testing.assert_array_equal(model.fit(form(masked), y).predict(form(masked)), expected)
    assert nk.KNeighborsClassifier(1, metric="gower").fit(form(masked), y).index_.record(1) == {
        0: 2.5,
        1: None,
    }


@pytest.mark.parametrize("estimator", [nk.KNeighborsClassifier, nk.KNeighborsRegressor])
def test_a_masked_target_is_missing(estimator):
    with pytest.raises(ValueError, match=r"y is missing .* row 1"):
        estimator(1).fit(POINTS[:4], np.ma.masked_equal([1, -9999, 3, 4], -9999))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_prediction_is_the_largest_probability_among_many_classes(weights):
    model = nk.KNeighborsClassifier(7, weights=weights).fit(POINTS, np.argsort(POINTS[:, 0]).argsort() // 2)
    np.testing.assert_array_equal(model.predict(QUERIES), model.predict_proba(QUERIES).argmax(axis=1))


def test_grid_search_over_a_pipeline_on_a_raw_table(penguins):
    table = penguins.to_pandas()
    grid = {"model__n_neighbors": [1, 7], "model__weights": ["uniform", "distance"]}
    search = GridSearchCV(Pipeline([("model", nk.KNeighborsClassifier())]), grid, cv=3, error_score="raise")
    assert search.fit(table.drop(columns="species"), table.species).best_score_ > 0.97


def test_a_query_without_neighbours_gets_the_mean_or_the_base_rates():
    table = {"a": [1.0, 2, None, None, None], "b": [None, None, 1.0, 2, 4]}
    queries, y = {"a": [1.0, None], "b": [None, None]}, [10, 20, 500, 500, 500]
    classifier = nk.KNeighborsClassifier(3).fit(table, y)
    for answer, expected in (
        (nk.KNeighborsRegressor(3).fit(table, y).predict, [15, 306]),
        (classifier.predict, [10, 500]),
        (classifier.predict_proba, [[0.5, 0.5, 0], [0.2, 0.2, 0.6]]),
        (lambda rows: classifier.kneighbors_graph(rows).toarray(), [[1, 1, 0, 0, 0], [0] * 5]),
    ):
        with pytest.warns(nk.Notice, match="no training row can be compared with query row 1"):
            assert answer(queries).tolist() == expected


@pytest.mark.filterwarnings("ignore::nearkin.Notice")
def test_an_empty_row_does_not_end_a_cross_validation(penguins):
    sizes = penguins.select("bill_length_mm", "flipper_length_mm")
    assert (
        cross_val_score(nk.KNeighborsClassifier(), sizes, penguins["species"], error_score="raise").min()
        > 0.9
    )


def test_rows_with_a_gap_do_not_outvote_real_matches():
    table = {"sex": ["male"] * 9, "age": [None, None, None, 4, 5, 6, 40, 50, 60]}
    y, boy = [0, 0, 0, 1, 1, 1, 0, 0, 0], {"sex": "male", "age": 5.5}
    assert nk.KNeighborsClassifier(3).fit(table, y).predict_proba(boy).tolist() == [[0, 1]]
    textbook = nk.KNeighborsClassifier(3, metric_params={"missing": "skip"})
    assert textbook.fit(table, y).predict_proba(boy).tolist() == [[1, 0]]
    averaging = nk.KNeighborsTransformer(3, mode="connectivity", metric_params={"missing": "average"})
    assert averaging.fit(table).transform(boy).indices.tolist() == [4, 5, 3]


@pytest.mark.parametrize(
    "y", [["a", None, "b"], ["a", np.nan, "b"], pd.Series(["a", None, "b"]), [1, np.nan, 2]]
)
def test_a_missing_label_is_named(y):
    with pytest.raises(ValueError, match="row 1"):
        nk.KNeighborsClassifier(1).fit(POINTS[:3], y)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_graph_is_scikit_learns(mode):
    ours = nk.KNeighborsTransformer(3, mode=mode)
    theirs = neighbors.KNeighborsTransformer(n_neighbors=3, mode=mode)
    for call in (lambda model: model.fit_transform(POINTS), lambda model: model.transform(QUERIES)):
        graph, expected = call(ours), call(theirs)
        np.testing.assert_array_equal(graph.indices, expected.indices)
        np.testing.assert_allclose(graph.data, expected.data, atol=1e-12)


def test_each_of_many_copies_is_its_own_neighbour():
    graph = nk.KNeighborsTransformer(2).fit_transform(np.zeros((9, 2)))
    assert graph.nnz == 27
    assert graph.indices[::3].tolist() == list(range(9))


@pytest.mark.filterwarnings(
    "error::sklearn.exceptions.EfficiencyWarning", "ignore:Graph is not fully connected"
)
def test_graph_feeds_scikit_learn(three_groups):
    table, groups = three_groups
    spectral = SpectralClustering(3, affinity="precomputed_nearest_neighbors", n_neighbors=10, random_state=0)
    for method in (DBSCAN(0.1, metric="precomputed"), spectral):
        labels = make_pipeline(nk.KNeighborsTransformer(20), method).fit_predict(table)
        assert adjusted_rand_score(labels, groups) == 1
    tsne = TSNE(metric="precomputed", init="random", perplexity=5, max_iter=300, random_state=0)
    points = make_pipeline(nk.KNeighborsTransformer(20), tsne).fit_transform(table)
    assert np.mean(nk.KNeighborsClassifier(1).fit(points, groups).predict(None) == groups) > 0.95


def test_kmedoids_is_cluster_as_an_estimator(penguins):
    model, found = nk.KMedoids(4).fit(penguins), nk.cluster(penguins, 4)
    np.testing.assert_array_equal(model.labels_, found.labels)
    np.testing.assert_array_equal(model.predict(penguins), found.labels)
    np.testing.assert_array_equal(model.transform(penguins).argmin(axis=1), found.labels)
    assert model.inertia_ == pytest.approx(found.cost) == -model.score(penguins)
    assert model.cluster_centers_.equals(penguins[found.medoids])


@pytest.mark.parametrize("metric", ["inner_product", "russellrao"])
def test_the_graph_holds_a_rows_real_distance_from_itself(metric):
    rows = np.random.default_rng(0).normal(size=(40, 9))
    rows = rows > 0 if metric == "russellrao" else rows
    graph = nk.KNeighborsTransformer(3, metric=metric).fit_transform(rows)
    distances, indices = graph.data.reshape(40, 4), graph.indices.reshape(40, 4)
    assert (np.diff(distances) >= 0).all()
    np.testing.assert_allclose(distances, np.take_along_axis(nk.cdist(rows, rows, metric), indices, axis=1))


@pytest.mark.parametrize("step", [nk.Scaler(), nk.Discretizer(), nk.BinaryEncoder()])
def test_a_pipeline_takes_one_record(step):
    birds = nk.load_penguins().drop_nulls()
    features = birds.drop("species")
    pipeline = make_pipeline(step, nk.KNeighborsClassifier()).fit(features, birds["species"])
    assert pipeline.predict(features.row(0, named=True)).tolist() == ["Adelie"]


def test_packed_bits_have_a_feature_count():
    assert nk.KNeighborsRegressor(1).fit(nk.Bits(np.eye(2, dtype=np.uint8)), [1, 2]).n_features_in_ == 16


def test_precomputed_is_refused_by_name():
    with pytest.raises(ValueError, match="'precomputed' does not apply"):
        nk.KNeighborsRegressor(1, metric="precomputed").fit(np.eye(2), [1, 2])


@pytest.mark.parametrize("model", [nk.KNeighborsRegressor(2), nk.KMedoids(2)], ids=repr)
def test_a_held_out_cell_that_a_guessed_kind_cannot_read_is_a_gap(model):
    table = {"mass": [1.0, 2, 7, 9], "cylinders": ["4", "4", "6", "8"], "seat": ["1st", "2nd", "3rd", "3rd"]}
    odd = {"mass": [8.0, 1.0], "cylinders": ["rotary", "4"], "seat": ["3rd", "*"]}
    with pytest.warns(nk.Notice, match="digits are read as numbers"):
        model.fit(table, [1, 2, 3, 4])
    with pytest.warns(nk.Notice, match=r'took "(rotary|\*)" as missing') as notices:
        found = model.predict(odd)
    assert [notice.message.column for notice in notices] == ["cylinders", "seat"]
    assert found.tolist() == model.predict(odd | {"cylinders": [None, "4"], "seat": ["3rd", None]}).tolist()
    with pytest.raises(ValueError, match='"heavy" is not a number'):
        model.predict({"mass": "heavy"})
    with pytest.raises(ValueError, match='"rotary" is not a number'):
        clone(model).set_params(schema={"cylinders": "ratio"}).fit(table, [1, 2, 3, 4]).predict(
            {"cylinders": "rotary"}
        )
