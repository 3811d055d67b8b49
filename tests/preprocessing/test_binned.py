"""Binned columns carry their bins to the next step, and still serve as numbers."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline

import nearkin as nk
from nearkin.tables.frames import read_columns


def array(table):
    return np.array([*table.values()], float).T


def matrix(result):
    columns = read_columns(result.collect() if isinstance(result, pl.LazyFrame) else result)
    return np.array([column.to_numpy() for column in columns.values()], float).T


FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]
CONTAINERS = [*FRAMES, pl.LazyFrame, pa.record_batch, dict, array]
EDGES, GAP = [18, 40, 65, 90], np.nan
# The first, third and last bins of "age" are empty.
AGES = {"age": [20.0, 70.0, None, 30.0], "other": [1.0, 100.0, 50.0, 20.0]}
NEW = {"age": [5.0, 50.0, 99.0, None], "other": [1.0, 1.0, 1.0, 70.0]}
ONE_HOT = np.hstack([[*np.eye(5)[[0, 2, 4]], [GAP] * 5], np.eye(5)[[0, 0, 0, 3]]])


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("container", [*FRAMES[:2], dict, array])
def test_every_bin_gets_its_bit_under_set_output(container, output):
    steps = make_pipeline(nk.Discretizer(edges=EDGES), nk.BinaryEncoder()).set_output(transform=output)
    assert_array_equal(matrix(steps.fit(container(AGES)).transform(container(NEW))), ONE_HOT)


@pytest.mark.parametrize("container", CONTAINERS)
def test_bins_outlast_pickling_and_are_restored_from_bits(container):
    binner = nk.Discretizer(edges=EDGES)
    encoder = nk.BinaryEncoder().fit(pickle.loads(pickle.dumps(binner.fit_transform(container(AGES)))))
    steps = pickle.loads(pickle.dumps(make_pipeline(binner, encoder)))
    assert_array_equal(matrix(bits := steps.transform(container(NEW))), ONE_HOT)
    assert_allclose(matrix(steps.inverse_transform(bits))[:, 0], [18, 52.5, 90, GAP])


@pytest.mark.parametrize("container", CONTAINERS)
def test_bins_pass_through_other_steps(container):
    steps = make_pipeline(
        nk.Discretizer(edges=EDGES, columns=[0]),
        nk.Discretizer(edges=[0, 60], columns=[1]),
        nk.Scaler("minmax", columns=[2]),
        nk.BinaryEncoder("thermometer", columns=[0, 1]),
    )
    found = steps.fit_transform(container({"a": [20.0, 70.0], "b": [1.0, 2.0], "c": [3.0, 5.0]}))
    assert matrix(found).tolist() == [[1, 0, 0, 0, 1, 0, 0], [1, 1, 1, 0, 1, 0, 1]]


@pytest.mark.parametrize("container", [*FRAMES, dict])
@pytest.mark.parametrize("n_bins", [1, 33, 128, 300])
def test_any_number_of_bins_is_encoded_beside_categories(container, n_bins):
    table = container({"x": np.arange(n_bins * 2) // 2 + 0.5, "pet": ["cat", "dog"] * n_bins})
    bits = make_pipeline(nk.Discretizer(n_bins=n_bins), nk.BinaryEncoder()).fit_transform(table)
    assert_array_equal(matrix(bits)[:, :-2], np.eye(n_bins).repeat(2, axis=0))


@pytest.mark.parametrize("container", [*FRAMES[:2], array])
def test_a_bin_that_a_fold_lacks_does_not_end_a_cross_validation(container):
    X, y = container({"age": [5.0, 20, 21, 50, 51, 70]}), np.array([0.0, 1, 1, 3, 3, 7])
    encode = (nk.BinaryEncoder("thermometer"), nk.KNeighborsRegressor(1, metric="hamming"))
    steps, folds = make_pipeline(nk.Discretizer(edges=EDGES), *encode), KFold(6)
    assert cross_val_predict(steps, X, y, cv=folds).tolist() == [1, 1, 1, 3, 3, 3]
    binned = nk.Discretizer(edges=EDGES).fit_transform(X)
    assert cross_val_predict(make_pipeline(*encode), binned, y, cv=folds).tolist() == [1, 1, 1, 3, 3, 3]


@pytest.mark.parametrize("container", FRAMES)
def test_new_rows_may_lack_a_column_before_the_bins(container):
    binner = nk.Discretizer(edges={"age": EDGES}).fit(container({"pet": ["cat"] * 4} | AGES))
    assert nk.BinaryEncoder().fit(binner.transform(container(NEW))).columns_ == ["age"]


def test_the_types_of_a_frames_bins():
    bin_ages = nk.Discretizer(edges={"age": [18, 40]}).fit_transform
    assert bin_ages(pd.DataFrame(AGES))["age"].dtype == pd.CategoricalDtype([0, 1, 2], ordered=True)
    assert bin_ages(pl.DataFrame(AGES))["age"].dtype == pl.Enum(["0", "1", "2"])
    assert_array_equal(np.asarray(bin_ages(pa.table(AGES)))[:, 0], [1, 2, GAP, 1])


@pytest.mark.parametrize("container", [*FRAMES, array])
def test_plain_floats_on_request(container):
    plain = nk.Discretizer(edges=EDGES, categorical=False).fit_transform(container(AGES))
    assert type(plain) is type(container(AGES))
    assert_array_equal(np.asarray(plain), np.array([[1, 0], [3, 4], [GAP, 2], [1, 1]]), strict=True)


def test_an_array_keeps_its_bins_only_while_its_columns_are_those_bins():
    def sizes(X):
        return list(map(len, nk.BinaryEncoder().fit(X).categories_))

    X = nk.Discretizer(edges={0: EDGES, 1: [0, 60]}).fit_transform([[20, 1], [70, 2]])
    for same in (X.copy(), copy.copy(X), copy.deepcopy(X), X.astype(int), X[[1, 0]], train_test_split(X)[0]):
        assert sizes(same) == [5, 3]
    assert (sizes(X[:, ::-1]), sizes(X[..., [1]]), sizes(X[:, 0][:, None])) == ([3, 5], [3], [5])
    assert (sizes(X.T), sizes(X * 1), sizes(X[None, 0]), sizes(X[0, None])) == (
        [1, 2],
        [2, 1],
        [1, 1],
        [1, 1],
    )
    assert (type(X + 1), type(X.sum()), type(X[0])) == (np.ndarray, np.float64, np.ndarray)
    X[0, 0] = 7
    assert nk.BinaryEncoder().fit(X).categories_ == [[3, 7], [0, 1, 2]]


@pytest.mark.parametrize("container", [*FRAMES, array])
@pytest.mark.filterwarnings("error::nearkin.Notice")
def test_bins_still_serve_as_numbers(container):
    numbers = np.random.default_rng(0).integers(12, size=(30, 2)).astype(float)
    table = container(dict(zip("ab", numbers.T, strict=True)))
    binner = nk.Discretizer(edges=range(1, 14))
    binned, expected = binner.fit_transform(table), cdist(numbers, numbers, "cityblock")
    assert_array_equal(nk.pairwise_distances(binned, metric="cityblock"), expected)
    assert_array_equal(nk.cdist(binned, table, "cityblock"), expected)
    assert_allclose(nk.pdist(binned, "gower"), nk.pdist(table, "gower"))
    assert_allclose(LinearRegression().fit(binned, numbers @ [2, 3]).coef_, [2, 3])
    assert_allclose(matrix(nk.Scaler("power").fit_transform(binned)), np.sqrt(numbers))
    scaled = make_pipeline(binner, nk.Scaler()).fit(table)
    assert_array_equal(matrix(binner.transform(scaled.inverse_transform(scaled.transform(table)))), numbers)


@pytest.mark.parametrize("container", FRAMES[:2])
def test_a_bin_for_each_row_is_no_running_number(container):
    binned = nk.Discretizer(n_bins=20).fit_transform(container({"x": np.arange(20) / 3}))
    assert nk.pairwise_distances(binned, metric="euclidean")[0].tolist() == list(range(20))
