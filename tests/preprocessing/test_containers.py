"""What the three transformers share: containers, names, kinds and scikit-learn's rules."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils import estimator_checks

import nearkin as nk
from nearkin.tables.frames import column_values

TABLE = {
    "colour": ["red", "blue", None, "green"],
    "mass": [1.0, None, 3.0, 5.0],
    "^note.*$": [[1], [2], [3], [4]],
    "age": [40, 60, 80, None],
}
CONTAINERS = [dict, pd.DataFrame, lambda table: pd.DataFrame(table).convert_dtypes(), pl.DataFrame, pa.table]


def cells(table, name):
    return column_values(table, name).tolist()


def names(table):
    return table.column_names if isinstance(table, pa.Table) else list(getattr(table, "columns", table))


# "log" is absent because the checks feed a zero to any estimator that needs positive input.
@pytest.mark.parametrize(
    "estimator",
    [
        *map(nk.Scaler, ("zscore", "minmax", "robust", "squash", "power")),
        *map(nk.Discretizer, ("uniform", "quantile", "kmeans", "entropy", "mdlp")),
        *map(nk.BinaryEncoder, ("onehot", "binary", "thermometer")),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator):
    estimator_checks.check_estimator(estimator)
    for check in (
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_set_output_transform,
    ):
        check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.filterwarnings("ignore:left column")
def test_the_container_and_the_other_columns_are_kept(container):
    table = container(TABLE)
    scaler, binner, encoder = nk.Scaler("minmax"), nk.Discretizer("uniform", 2), nk.BinaryEncoder("binary")
    scaled, binned, encoded = (step.fit_transform(table) for step in (scaler, binner, encoder))
    assert type(scaled) is type(binned) is type(encoded) is type(table)
    assert names(scaled) == names(binned) == list(TABLE)
    assert names(encoded) == ["colour_bit1", "colour_bit0", *list(TABLE)[1:]]
    assert cells(scaled, "colour") == TABLE["colour"]
    assert cells(scaled, "mass") == [0, None, 0.5, 1]
    assert cells(binned, "age") == (["0", "1", "1", None] if container is pl.DataFrame else [0, 1, 1, None])
    assert cells(encoded, "colour_bit1") == [1, 0, None, 0]
    assert cells(scaler.inverse_transform(scaled), "mass") == TABLE["mass"]
    restored = pickle.loads(pickle.dumps(encoder)).inverse_transform(encoded)
    assert (names(restored), cells(restored, "colour")) == (list(TABLE), TABLE["colour"])


def test_gaps_are_nulls_in_polars_and_a_lazy_frame_stays_lazy():
    result = nk.Scaler("minmax").fit_transform(pl.LazyFrame({"a": [1.0, None], "b": [1.0, 3.0]}))
    assert result.collect().rows() == [(0, 0), (None, 1)]


@pytest.mark.parametrize("step", [nk.Scaler(), nk.Discretizer(), nk.BinaryEncoder()], ids=repr)
def test_a_pandas_index_is_kept_and_no_rows_give_no_rows(step):
    table = pd.DataFrame({5: [1.5, 2.0, 4.0], "pet": ["cat", "dog", "eel"]}, index=[7, 7, 2])
    before = table.copy()
    result = step.fit_transform(table)
    assert result.index.tolist() == step.inverse_transform(result).index.tolist() == [7, 7, 2]
    assert step.transform(table[:0]).shape == (0, result.shape[1])
    pd.testing.assert_frame_equal(table, before)


def test_columns_are_matched_by_name():
    scaler = nk.Scaler("minmax").fit(pd.DataFrame({"a": [0.0, 2], "b": [0.0, 4], "class": ["x", "y"]}))
    assert scaler.transform(pl.DataFrame({"b": [1.0], "a": [1.0]})).to_dicts() == [{"a": 0.5, "b": 0.25}]
    with pytest.raises(ValueError, match='X lacks column "b"'):
        scaler.transform({"a": [1]})
    with pytest.raises(ValueError, match=r'X has column "B".*did you mean "b"'):
        scaler.transform({"a": [1], "B": [1]})
    with pytest.raises(ValueError, match='column "b", row 1: "n/k" is not a number'):
        scaler.transform({"a": [1, 1], "b": [1, "n/k"]})


def test_columns_of_an_array_are_chosen_by_position():
    X = np.array([[1.0, 10], [3, 30]])
    assert nk.Scaler(columns=[-1]).fit_transform(X).tolist() == [[1, -1], [3, 1]]
    encoder = nk.BinaryEncoder(columns=[0]).fit([["a", 2.5], ["b", 1]])
    assert encoder.transform([["b", 7.5]]).tolist() == [[0, 1, 7.5]]
    assert encoder.inverse_transform([[0, 1, 7.5]]).tolist() == [["b", 7.5]]
    assert encoder.get_feature_names_out().tolist() == ["x0_a", "x0_b", "x1"]


@pytest.mark.parametrize("step", [nk.Scaler(), nk.Discretizer(), nk.BinaryEncoder()], ids=repr)
def test_an_infinity_is_named(step):
    with pytest.raises(ValueError, match="column 1, row 2: -inf is not finite"):
        step.fit(np.array([[1, 1], [2, np.nan], [3, -np.inf]]))


@pytest.mark.parametrize("given", [np.ma.array, list], ids=["array", "rows"])
def test_a_masked_cell_is_a_gap(given):
    X, gap = given(np.ma.masked_equal([[1, -99], [-99, 5], [3, 6]], -99)), np.nan
    assert_array_equal(nk.Scaler().fit_transform(X), [[-1, gap], [gap, -1], [1, 1]])
    assert_array_equal(nk.Discretizer(columns=[0]).fit_transform(X), [[0, gap], [gap, 5], [1, 6]])
    assert_array_equal(
        nk.BinaryEncoder(columns=[1]).fit_transform(X), [[1, gap, gap], [gap, 1, 0], [3, 0, 1]]
    )
    y = np.ma.masked_equal([0, -99, 1], -99)
    for classes in (y, given(y[:, None])):
        assert nk.Discretizer("entropy").fit([[1], [2], [3]], classes).classes_ == [0, 1]


def test_a_frame_with_numbers_for_names_is_a_table():
    table = pd.DataFrame({2: [1.0, 3.0], 0: ["cat", "dog"], 1: [0.5, 4.5]})
    scaled = nk.Scaler().fit(table).transform(table[[0, 1, 2]])
    assert scaled.to_dict("list") == {2: [-1, 1], 0: ["cat", "dog"], 1: [-1, 1]}
    assert nk.BinaryEncoder().fit(table).columns_ == [0]


@pytest.mark.parametrize("step", [nk.Scaler, nk.Discretizer, nk.BinaryEncoder])
@pytest.mark.parametrize("container", CONTAINERS)
def test_an_ignored_column_is_not_pickled(step, container):
    table = container({"ssn": ["secret-1", "secret-2"], "pay": [4321.5, 1.5], "x": [0.5, 2], "c": ["a", "b"]})
    fitted = step(schema={"ssn": "ignore", "pay": "ignore"})
    assert cells(fitted.fit_transform(table), "ssn") == ["secret-1", "secret-2"]
    traces = (b"secret", np.array(4321.5, "<f8").tobytes(), np.array(4321.5, ">f8").tobytes())
    assert not any(trace in pickle.dumps(fitted) for trace in traces)


@pytest.mark.parametrize("step", [nk.Scaler, nk.Discretizer])
@pytest.mark.parametrize(
    ("table", "settings"),
    [
        ({"c": ["red", "green", "blue"]}, {}),
        ({"c": ["red", "green", "blue"], "mass": [1, 2, 4]}, {"columns": ["c"]}),
        (pd.DataFrame({"c": pd.Categorical([1, 2, 3])}), {}),
        (pd.DataFrame({"c": [1.0, 2.0, 3.0]}), {"schema": {"c": "nominal"}}),
        (pd.DataFrame({"zip": [2134.0, 90210.0, 10001.0]}), {}),
        ([["red"], ["green"], ["blue"]], {}),
    ],
)
def test_a_nominal_column_is_refused(step, table, settings):
    with pytest.raises(ValueError, match=r"column .*: cannot (scale|bin) it, because it is nominal"):
        step(**settings).fit(table)


def test_an_identifier_is_left_alone_unless_named():
    table = pd.DataFrame({"id": np.arange(20) * 3, "n": np.arange(20), "mass": np.arange(20.0), "skip": 1.5})
    with pytest.warns(nk.Notice, match='left column "(id|n)" as it is'):
        assert nk.Scaler(schema={"skip": nk.Ignore()}).fit(table).columns_ == ["mass"]
    assert nk.Scaler(columns=["n", "id"]).fit(table).columns_ == ["id", "n"]
    assert nk.Scaler().fit(table[["n"]]).columns_ == ["n"]


@pytest.mark.filterwarnings("ignore:left column")
def test_an_identifier_is_not_taken_for_want_of_a_better_column():
    ids, counts = {"patient_id": np.arange(20) * 3}, np.arange(20) % 4 + 1
    assert nk.BinaryEncoder().fit(ids | {"rooms": counts}).columns_ == ["rooms"]
    with pytest.raises(ValueError, match="no categories to encode"):
        nk.BinaryEncoder().fit(ids | {"mass": counts / 3})
    for step in (nk.Scaler(), nk.Discretizer()):
        assert step.fit(ids | {"day": counts.astype("M8[D]")}).columns_ == ["day"]
        with pytest.raises(ValueError, match=r'column "pet": cannot (scale|bin) it'):
            step.fit(ids | {"pet": ["cat", "dog", "eel", "hen"] * 5})


@pytest.mark.parametrize("step", [nk.Scaler(), nk.Scaler("robust"), nk.Discretizer("kmeans")], ids=repr)
def test_an_empty_column_is_announced_and_stays_empty(step):
    with pytest.warns(nk.Notice, match="every cell is a gap"):
        result = step.fit_transform(np.array([[np.nan, 1], [np.nan, 2]]))
    assert np.isnan(result).tolist() == [[True, False]] * 2
