"""What a Discretizer does with its cuts."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nearkin as nk

GRADES = list("GFEDCBA")


def test_every_row_is_used_and_new_extremes_go_to_the_end_bins():
    X = np.random.default_rng(0).random((300_000, 1))
    X[123_456] = 10
    fitted = nk.Discretizer("uniform", 2).fit(X)
    assert fitted.bin_edges_[0][[0, -1]].tolist() == [X.min(), 10]
    assert fitted.transform([[-1e300], [1e300]]).tolist() == [[0], [1]]


@pytest.mark.parametrize("cuts", range(40))
def test_values_are_assigned_as_numpy_digitizes_them(cuts):
    X = np.random.default_rng(cuts).integers(-2, 42, size=(1100, 2))
    assert_array_equal(
        nk.Discretizer(edges=np.arange(cuts)).fit_transform(X), np.digitize(X, np.arange(cuts))
    )


def test_edges_by_column():
    table = pd.DataFrame({"age": [5, 18, 70], "mass": [1.0, 2.0, 9.0]})
    fitted = nk.Discretizer(edges={"age": [18, 65, 90]}).fit(table)
    assert fitted.transform(table).to_dict("list") == {"age": [0, 1, 2], "mass": [1, 2, 9]}
    assert fitted.bin_edges_[0].tolist() == [5, 18, 65, 90, 90]
    assert fitted.bin_labels_ == [["< 18", "[18, 65)", "[65, 90)", ">= 90"]]
    both = nk.Discretizer("uniform", 2, edges={"age": [18]}, columns=["age", "mass"])
    assert both.fit_transform(table).to_dict("list") == {"age": [0, 1, 1], "mass": [0, 0, 1]}


def test_a_float32_beside_a_float64_still_lies_on_its_edge():
    table = pd.DataFrame({"single": np.float32([0.6, 0.7]), "double": [0.6, 0.7]})
    assert nk.Discretizer(edges=[0.7]).fit_transform(table).to_numpy().tolist() == [[0, 0], [1, 1]]


def test_labels_keep_close_cuts_apart():
    X = 1e9 + np.arange(4)[:, None] / 1000
    assert nk.Discretizer(n_bins=2).fit(X).bin_labels_ == [["< 1000000000.0015", ">= 1000000000.0015"]]
    assert nk.Discretizer("uniform", 3).fit([[0], [1]]).bin_labels_[0][1] == "[0.333333, 0.666667)"


def test_the_table_counts_rows_and_classes():
    table = pd.DataFrame({"mass": [1, 2, np.nan, 3, 8, 9]})
    y = pd.Series(["b", "b", "a", None, "a", "b"])
    assert nk.Discretizer("uniform", 2).fit(table, y).bin_table().to_dict("list") == {
        "column": ["mass", "mass"],
        "bin": [0, 1],
        "label": ["< 5", ">= 5"],
        "count": [3, 2],
        "class a": [0, 1],
        "class b": [2, 1],
    }


@pytest.mark.parametrize("y", [np.linspace(0, 1, 200), np.arange(200), np.zeros((200, 2))])
def test_a_regression_target_is_ignored_where_none_is_needed(y):
    assert nk.Discretizer().fit(np.arange(200.0)[:, None], y).classes_ is None


def test_ordinal_levels_are_merged():
    table = pd.DataFrame({"grade": pd.Categorical([*GRADES, "A", None], GRADES, ordered=True)})
    fitted = nk.Discretizer(n_bins=4).fit(table)
    assert fitted.bin_labels_ == [["G to F", "E to D", "C to B", "A"]]
    assert_array_equal(fitted.transform(table)["grade"], [0, 0, 1, 1, 2, 2, 3, 3, np.nan])
    assert fitted.inverse_transform(pd.DataFrame({"grade": [0, 1, 2, 3]}))["grade"].tolist() == list("GECA")
    by_eye = nk.Discretizer(edges=["D", "A"]).fit(table)
    assert by_eye.bin_labels_ == [["G to E", "D to B", "A"]]
    assert by_eye.inverse_transform(pd.DataFrame({"grade": [0, 1, 2]}))["grade"].tolist() == list("FCA")


def test_there_are_no_more_bins_than_levels():
    fitted = nk.Discretizer("uniform", 9).fit({"risk": ["low", "high", "medium"]})
    assert fitted.bin_labels_ == [["low", "medium", "high"]]


def test_a_target_of_amounts_is_not_taken_for_classes():
    with pytest.raises(ValueError, match="20,000 values, too many to be classes"):
        nk.Discretizer("mdlp").fit(np.ones((20_000, 1)), np.arange(20_000))


def test_dates_are_cut_at_dates():
    table = {"day": [dt.date(2024, 1, 1), dt.date(2024, 1, 2), dt.date(2024, 1, 11)]}
    fitted = nk.Discretizer("uniform", 3).fit(table)
    assert fitted.bin_labels_ == [["< 2024-01-05", "[2024-01-05, 2024-01-08)", ">= 2024-01-08"]]
    assert nk.Discretizer(edges=["2024-01-02"]).fit_transform(table)["day"].tolist() == [0, 1, 1]


def test_huge_integers_are_told_apart():
    X = 2**60 + np.arange(4)[:, None]
    fitted = nk.Discretizer(n_bins=2).fit(X)
    assert fitted.transform(X).ravel().tolist() == [0, 0, 1, 1]
    assert fitted.bin_edges_[0].tolist() == [2**60, 2**60 + 2, 2**60 + 3]


def test_the_inverse_is_the_middle_of_the_bin():
    fitted = nk.Discretizer("uniform", 2).fit([[0], [8]])
    assert_array_equal(fitted.inverse_transform([[1], [np.nan], [0]]), [[6], [np.nan], [2]])
    with pytest.raises(ValueError, match=r"row 0: 2\.0 is not the number of a bin"):
        fitted.inverse_transform([[2]])


@pytest.mark.parametrize(
    ("cells", "edges"),
    [
        ([20.0, 70.0], [18, 65, 90]),
        ([dt.date(2024, 1, 5), dt.date(2024, 3, 1)], ["2024-01-02", "2024-02-01"]),
        (2**60 + np.arange(5, 9), [2**60, 2**60 + 6, 2**60 + 7]),
        (pd.Categorical(list("CD"), list("ABCDE"), ordered=True), ["C", "E"]),
    ],
)
def test_the_inverse_of_an_empty_bin_lies_in_it(cells, edges):
    fitted, bins = nk.Discretizer(edges=edges).fit({"x": cells}), np.arange(len(edges) + 1)
    assert_array_equal(fitted.transform(fitted.inverse_transform({"x": bins}))["x"], bins)


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"strategy": "quantil"}, None, 'did you mean "quantile"'),
        ({"n_bins": 0}, None, "n_bins must be"),
        ({"n_bins": 2.5}, None, "n_bins must be"),
        ({"edges": [2, 1]}, None, "must be finite and rising"),
        ({"edges": [1, np.nan]}, None, "must be finite and rising"),
        ({"edges": ["ten"]}, None, '"ten" is not a number'),
        ({"edges": 3}, None, "edges must be a list"),
        ({"edges": {"mas": [1]}}, None, 'did you mean "mass"'),
        ({"strategy": "mdlp"}, None, "requires y"),
        ({"strategy": "gini"}, [0, 1], "each of the 3 rows"),
        ({"strategy": "gini"}, [0, 1, 0.5], "needs classes, but y holds 0.5"),
        ({"strategy": "gini"}, [None] * 3, "every cell is a gap"),
    ],
)
def test_bad_arguments(settings, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nk.Discretizer(**settings).fit({"mass": [1.0, 2.0, 3.0]}, y)
