"""What `cluster` does with real tables: gaps, choosing k, descriptions and bad input."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nearkin as nk

METHODS = ["medoids", "single", "complete", "average", "dbscan"]


def cluster(table, k, method, **options):
    return nk.cluster(table, None if method == "dbscan" else k, method=method, **options)


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_groups_of_a_mixed_table(three_groups, method):
    table, groups = three_groups
    found = nk.cluster(table, method=method, **({"eps": 0.07} if method == "dbscan" else {}))
    assert adjusted_rand_score(found.labels, groups) == 1
    assert found.sizes.tolist() == [50, 50, 50]
    assert pickle.loads(pickle.dumps(found)).describe() == found.describe()


def test_nearly_empty_rows_do_not_become_medoids(penguins):
    table = penguins.drop("species", "sex")
    assert {3, 271} <= set(nk.cluster(table, 3, min_overlap=0).medoids)
    found = nk.cluster(table, 3)
    assert found.set_aside.tolist() == [3, 271]
    assert not {3, 271} & set(found.medoids)
    assert found.labels[3] == found.labels[0]
    assert found.cost == pytest.approx(
        nk.pairwise_distances(table, metric="gower")[found.medoids].min(0).sum()
    )
    assert "rows 3, 271" in found.describe()


@pytest.mark.parametrize("method", ["single", "dbscan"])
def test_nearly_empty_rows_do_not_bridge_groups(method):
    side = np.repeat([0.0, 1.0], 10)
    table = {name: [*(side + np.arange(20) / 1000), None] for name in "abc"} | {"d": ["x"] * 21}
    options = {"eps": 0.1} if method == "dbscan" else {}
    assert cluster(table, 2, method, **options).labels[:20].tolist() == side.tolist()
    assert cluster(table, 2, method, min_overlap=0, **options).labels[:20].tolist() != side.tolist()


def test_linkage_covers_rows_that_were_set_aside(penguins):
    found = nk.cluster(penguins, 4, method="average")
    assert len(found.set_aside) == 2
    assert hierarchy.is_valid_linkage(found.linkage)
    assert adjusted_rand_score(hierarchy.fcluster(found.linkage, 4, "maxclust"), found.labels) == 1


@pytest.mark.parametrize("method", ["medoids", "average"])
def test_an_empty_row_is_named_and_gets_no_cluster(method):
    table = {"a": [1.0, 2, None, 8, 9], "b": [1.0, 2, None, 8, 9]}
    with pytest.warns(nk.Notice, match="row 2"):
        found = nk.cluster(table, 2, method=method)
    assert found.labels.tolist() == [0, 0, -1, 1, 1]
    assert np.isfinite([found.cost, found.silhouette]).all()
    assert "label -1: row 2" in found.describe()


@pytest.mark.parametrize("method", ["medoids", "single", "complete"])
def test_a_pair_without_a_distance_is_named_and_each_remedy_works(method):
    table = {"a": [1.0, 2, 3, None, 8, 9], "b": [1.0, None, 3, 7, 8, 9]}
    with pytest.raises(ValueError, match=r"row 1 has no gower distance to row 3.*min_overlap.*fill_distance"):
        nk.cluster(table, 2, method=method)
    for remedy in ({"min_overlap": 0.6}, {"fill_distance": 1}):
        assert nk.cluster(table, 2, method=method, **remedy).labels.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(("method", "rows"), [("single", 1600), ("medoids", 400)])
def test_halves_that_share_no_column_are_refused_without_a_matrix(method, rows):
    values = np.linspace(0, 1, rows // 2) ** 2
    table = {"a": np.append(values, values * np.nan), "b": np.append(values * np.nan, values)}
    options = {"sample_size": 100} if method == "medoids" else {}
    with pytest.raises(ValueError, match="no gower distance"):
        nk.cluster(table, 2, method=method, **options)
    assert nk.cluster(table, 2, method=method, fill_distance=1, **options).sizes.tolist() == [rows // 2] * 2


def test_a_medoid_keeps_its_cluster_when_it_is_not_its_own_nearest_row():
    found = nk.cluster(np.random.default_rng(0).normal(size=(40, 4)) > 0, 3, metric="russellrao")
    assert found.labels[found.medoids].tolist() == [0, 1, 2]


def test_labels_added_to_the_table_do_not_enter_its_description(three_groups):
    table = three_groups[0].copy()
    found = nk.cluster(table, 3)
    table["cluster"] = found.labels
    assert found.describe() == nk.cluster(three_groups[0], 3).describe()


def test_fewer_distinct_rows_than_clusters():
    with pytest.warns(nk.Notice, match="only 2 distinct groups"):
        assert nk.cluster([[0.0], [0], [1], [1], [0]], 4).labels.tolist() in (
            [0, 0, 1, 1, 0],
            [1, 1, 0, 0, 1],
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_tiny_tables_can_be_described(method, rows):
    found = cluster(np.arange(rows * 2.0).reshape(rows, 2), 1, method)
    assert found.labels.tolist() == [-1 if method == "dbscan" else 0] * rows
    assert np.isnan(found.silhouette)
    assert "nan" not in found.describe()


def test_shuffled_columns_show_whether_structure_is_real(three_groups):
    real = nk.cluster(three_groups[0])
    assert real.choice.counts.tolist() == list(range(2, 11))
    assert real.choice.silhouettes.max() == pytest.approx(real.silhouette)
    assert real.choice.shuffled.max() < real.silhouette - 0.3
    assert "owe little" not in real.describe()
    rng = np.random.default_rng(0)
    unrelated = nk.cluster(
        {"x": rng.normal(size=200), "y": rng.normal(size=200), "c": rng.choice([*"abc"], 200)}
    )
    assert unrelated.silhouette > 0.6
    assert "owe little" in unrelated.describe()
    assert unrelated.describe().restated == ("c",)


def test_says_when_clusters_restate_columns(penguins):
    assert 'merely restate "species"' in nk.cluster(penguins.drop("sex", "island"), 3).describe()
    assert set(nk.cluster(penguins.drop("island"), 6).describe().restated) == {"species", "sex"}
    assert nk.cluster(penguins.drop("sex", "island", "species").drop_nulls(), 3).describe().restated == ()


def test_traits_are_true_of_the_table(three_groups):
    table, _ = three_groups
    found = nk.cluster(table, 3)
    traits = {trait.column: trait for trait in found.describe().clusters[found.labels[1]].traits}
    assert str(traits["colour"]) == "colour is green (100% of its rows, 0% of the others)"
    assert traits["mass"].statement.startswith("is low, at most")
    assert traits["depth"].statement.startswith("is high, at least")
    inside = table.length[found.labels == found.labels[1]].dropna()
    low, high = map(float, traits["length"].statement.split()[2::2])
    assert inside.between(low - 0.01, high + 0.01).mean() == pytest.approx(traits["length"].inside)


@pytest.mark.parametrize(
    "form", [np.asarray, np.float32, csr_array, lambda bits: nk.Bits(np.packbits(bits, axis=1))]
)
def test_any_kind_of_array_is_clustered_and_described(form):
    groups = np.arange(60) % 2
    bits = np.random.default_rng(0).random((60, 400)) < 0.03
    bits[groups == 1, 100:130] = bits[groups == 0, 300:330] = True
    found = nk.cluster(form(bits), metric="jaccard")
    assert adjusted_rand_score(found.labels, groups) == 1
    assert found.choice.shuffled.max() < 0.3
    columns = [int(trait.column.split()[1]) for trait in found.describe().clusters[0].traits]
    assert len(columns) == 4
    assert all(100 <= column < 130 or 300 <= column < 330 for column in columns)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "medoid"}, 'did you mean "medoids"'),
        ({"k": 0}, "k must be a whole number"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"k": 7}, "only 6 rows"),
        ({"max_k": 1}, "max_k"),
        ({"k": 2, "method": "dbscan"}, "k does not apply"),
        ({"eps": 1}, "eps does not apply"),
        ({"method": "dbscan", "eps": -1}, "eps must be"),
        ({"method": "ward", "metric": "cityblock"}, "needs Euclidean"),
        ({"metric": "kullback_leibler"}, "not symmetric"),
        ({"metric": "inner_product"}, "negative distance"),
        ({"k": 3, "sample_size": 2}, "too few"),
        ({"random_state": "x"}, "random_state"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        nk.cluster(np.arange(1.0, 13).reshape(6, 2), **options)


def test_clustering_does_not_import_scikit_learn():
    code = "import sys, nearkin as nk; nk.cluster(nk.load_penguins()).describe(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "nearkin.learn.description" in modules
    assert "sklearn" not in modules


def test_a_description_keeps_the_digits_that_tell_clusters_apart():
    text = nk.cluster({"date": [2004.0, 2004.05, 2004.1, 2004.35, 2004.4, 2004.45]}, 2).describe()
    assert "at most 2004.1 " in text
    assert "at least 2004.35 " in text


@pytest.mark.parametrize("w", [{"year": 0}, [1, 1, 1, 1, 0]])
def test_a_weight_of_zero_keeps_the_shuffled_baseline(w):
    numbers = nk.load_penguins().drop_nulls().drop("species", "island", "sex")
    without = nk.cluster(numbers.drop("year"), metric="euclidean", max_k=3).choice.shuffled
    assert np.isfinite(without).all()
    np.testing.assert_allclose(nk.cluster(numbers, metric="euclidean", max_k=3, w=w).choice.shuffled, without)


def test_ward_takes_minkowski_only_where_it_is_euclidean():
    rows = np.random.default_rng(0).random((30, 3))
    found = nk.cluster(rows, 3, method="ward", metric="minkowski", p=2)
    np.testing.assert_allclose(found.linkage, hierarchy.linkage(rows, "ward"))
    with pytest.raises(ValueError, match="needs Euclidean"):
        nk.cluster(rows, 3, method="ward", metric="minkowski", p=3)
