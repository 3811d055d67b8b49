"""Arguments with a value for each column go by their labels, if they have any."""

import numpy as np
import pandas as pd
import pytest

import nearkin as nk

TABLE = pd.DataFrame({"a": [0.0, 1.5], "b": [0.5, 2.5]})


@pytest.mark.parametrize("make", [dict, pd.Series])
def test_variances_and_periods(make):
    assert nk.pdist(TABLE, "seuclidean", V=make({"b": 1.0, "extra": 7.0, "a": 9.0})) == np.sqrt(4.25)
    assert nk.pdist(TABLE, "periodic_euclidean", period=make({"b": 2, "a": np.inf})) == 1.5
    with pytest.raises(ValueError, match='V has no value for column "a"'):
        nk.pdist(TABLE, "seuclidean", V=make({"b": 1.0, "c": 9.0}))


def test_an_inverse_covariance():
    backwards = pd.DataFrame([[1.0, 0], [0, 4]], columns=["b", "a"])
    for VI in (backwards, backwards.set_axis(["b", "a"]), backwards.set_axis(["b", "a"])[::-1]):
        assert nk.pdist(TABLE, "mahalanobis", VI=VI) == pytest.approx(np.sqrt(13), rel=1e-15)


def test_columns_that_are_named_by_numbers():
    table, labelled = TABLE.set_axis([2020, 2010], axis=1), pd.Series({2010: 1.0, 2020: 9.0})
    assert nk.pdist(table, "seuclidean", V=labelled) == np.sqrt(4.25)
    assert nk.pdist(table, "cityblock", w=labelled) == 15.5


def test_positions_count_where_either_side_has_no_labels():
    assert nk.pdist(TABLE, "seuclidean", V=pd.Series([9.0, 1.0])) == np.sqrt(4.25)
    assert nk.pdist(TABLE.to_numpy(), "seuclidean", V=pd.Series({"b": 9.0, "a": 1.0})) == np.sqrt(4.25)


def test_a_parameter_of_your_own_measure_is_matched_and_kept():
    scaled = nk.Measure("scaled", lambda x, y, *, by: abs(x - y) * by, parameters={"by": 1})
    assert nk.pdist(TABLE, scaled, by=pd.Series({"b": 1.0, "a": 10.0})) == 17
    index = nk.Index(TABLE, scaled, by=(by := np.array([10.0, 1.0])))
    by[:] = 0
    assert index.nearest(k=1).distances.tolist() == [[17], [17]]


def test_weights_by_name_are_not_compared_with_every_name():
    class Name(str):
        comparisons = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Name.comparisons += 1
            return str.__eq__(self, other)

    table = {Name(f"c{at}"): np.array([0.5, 1.5]) for at in range(400)}
    assert nk.pdist(table, "cityblock", w=dict.fromkeys(table, 2)) == 800
    assert Name.comparisons < 20 * len(table)


def test_a_formula_sees_the_present_value_of_a_variable():
    scale = 2.0
    scaled = nk.Measure("scaled", lambda x, y: abs(x - y) * scale)
    assert nk.pdist([[0], [1]], scaled) == 2
    scale = 3.0
    assert nk.pdist([[0], [1]], scaled) == 3
