"""BinaryEncoder's three codes."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import nearkin as nk

CODES = ("onehot", "binary", "thermometer")
RATINGS = ["awful", "poor", "OK", "good", "great"]


def test_ordered_levels_are_numbered_in_order_with_the_highest_bit_first():
    bits = nk.BinaryEncoder("binary").fit_transform(pd.DataFrame({"rating": RATINGS[::-1]}))
    assert list(bits) == ["rating_bit2", "rating_bit1", "rating_bit0"]
    assert bits.to_numpy().tolist() == [[1, 0, 0], [0, 1, 1], [0, 1, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("size", [2, 3, 4, 5, 256, 257])
def test_binary_takes_as_few_bits_as_it_can(size):
    bits = nk.BinaryEncoder("binary").fit_transform(np.arange(size)[:, None] * 7).astype(int)
    width = math.ceil(math.log2(size))
    assert ["".join(map(str, row)) for row in bits] == [f"{level:0{width}b}" for level in range(size)]


@pytest.mark.parametrize("size", [3, 40])
@pytest.mark.parametrize("spell", [int, float, str, lambda number: number / 3, lambda number: number * 10**9])
def test_onehot_is_that_of_scikit_learn(size, spell):
    X = np.vectorize(spell)(np.random.default_rng(0).integers(-2, size, size=(200, 3)))
    ours, peer = nk.BinaryEncoder(), OneHotEncoder(sparse_output=False)
    assert_array_equal(ours.fit_transform(X), peer.fit_transform(X))
    assert ours.categories_ == [levels.tolist() for levels in peer.categories_]


def test_thermometer_turns_steps_into_hamming_distance():
    bits = nk.BinaryEncoder("thermometer").fit_transform(pd.DataFrame({"rating": RATINGS}))
    assert list(bits) == ["rating>=poor", "rating>=OK", "rating>=good", "rating>=great"]
    assert_array_equal(cdist(bits, bits, "cityblock"), abs(np.arange(5) - np.arange(5)[:, None]))
    with pytest.raises(ValueError, match='"colour": it has no order'):
        nk.BinaryEncoder("thermometer").fit({"colour": ["red", "green", "blue"]})


def test_two_words_of_a_scale_keep_their_order():
    assert nk.BinaryEncoder().fit({"risk": ["high", "low"]}).categories_ == [["low", "high"]]


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("levels", [RATINGS, [1, 2, 3], ["only"]])
def test_gaps_and_unseen_levels_are_never_a_known_level(code, levels):
    known, unseen = {"c": levels}, 7 if levels[0] == 1 else "superb"
    encoder = nk.BinaryEncoder(code).fit(known)
    with pytest.raises(ValueError, match=r'column "c", row 1: "?(superb|7)"? is not one of the levels'):
        encoder.transform({"c": [levels[0], unseen]})
    encoder.set_params(handle_unknown="ignore")
    gap, new = np.array([*encoder.transform({"c": [None, unseen]}).values()]).T
    assert np.isnan(gap).all()
    assert (new == 0).all() if code == "onehot" else np.isnan(new).all()


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("sparse_output", [False, True])
def test_the_inverse_restores_levels_and_gaps(code, sparse_output):
    X = np.array([[*RATINGS, None], [3, 1, None, 1, 20, 3]], object).T
    encoder = nk.BinaryEncoder(code, sparse_output=sparse_output)
    bits = encoder.fit_transform(X)
    assert encoder.inverse_transform(bits).tolist() == X.tolist()
    assert_array_equal(bits.toarray() if sparse_output else bits, nk.BinaryEncoder(code).fit_transform(X))


@pytest.mark.parametrize(
    ("code", "bits"), [("onehot", [1, 1, 0]), ("binary", [1, 1]), ("thermometer", [0, 1]), ("binary", [0, 2])]
)
def test_bits_that_spell_no_level_are_refused(code, bits):
    with pytest.raises(ValueError, match="row 0: its bits are not"):
        nk.BinaryEncoder(code).fit([[1], [2], [3]]).inverse_transform([bits])


def test_an_asymmetric_column_is_one_bit():
    table = pd.DataFrame({"test": ["seen", "clear", None]})
    encoder = nk.BinaryEncoder(schema={"test": nk.Asymmetric("seen")})
    assert_array_equal(encoder.fit_transform(table)["test"], [1, 0, np.nan])
    assert encoder.inverse_transform(encoder.transform(table))["test"][:2].tolist() == ["seen", "clear"]


def test_spellings_are_merged_as_for_comparison():
    with pytest.warns(nk.Notice, match="merged spellings"):
        encoder = nk.BinaryEncoder().fit({"colour": ["Green", "green ", "Green", "brown", "white", " "]})
    assert encoder.categories_ == [["Green", "brown", "white"]]
    assert encoder.transform({"colour": ["GREEN"]})["colour_Green"].tolist() == [1]


def test_bins_are_encoded_without_being_named_and_amounts_are_not():
    table = pd.DataFrame({"mass": [1.5, 2.5, 9.0], "age": [23, 45, 31], "wild": [True, False, True]})
    pipeline = make_pipeline(nk.Discretizer(n_bins=3, columns=["mass"]), nk.BinaryEncoder())
    names = ["mass_0", "mass_1", "mass_2", "age", "wild_False", "wild_True"]
    assert list(pipeline.fit_transform(table)) == names == list(pipeline.get_feature_names_out())


def test_numbers_pass_through_whatever_they_look_like():
    table = pd.DataFrame(
        {"children": [0, 1, 2, 5], "rooms": [1, 2, 3, 6], "cars": [0, 1, 1, 0], "c": [*"abab"]}
    )
    encoder = nk.BinaryEncoder().fit(table)
    assert encoder.columns_ == ["c"]
    assert encoder.transform(table[:1].assign(children=4, cars=2)).to_numpy().tolist() == [[4, 1, 2, 1, 0]]


def test_a_thermometer_of_plain_numbers_has_the_same_steps_wherever_they_start():
    for start in (0, 1):
        bits = nk.BinaryEncoder("thermometer").fit_transform(np.array([[0], [1], [5]]) + start)
        assert bits.tolist() == [[0, 0], [1, 0], [1, 1]]


def test_a_dtype_that_cannot_hold_a_gap_refuses_one():
    encoder = nk.BinaryEncoder(dtype=bool)
    assert encoder.fit_transform([["a"], ["b"]]).dtype == bool
    with pytest.raises(ValueError, match="row 1: bool cannot hold a gap"):
        encoder.transform([["a"], [None]])


def test_a_result_too_large_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr("nearkin.base.memory.available_memory", lambda: 10**9)
    X = np.arange(20_000)[:, None]
    with pytest.raises(ValueError, match='20,000 levels, so use the "binary" code or sparse_output=True'):
        nk.BinaryEncoder().fit_transform(X)
    assert nk.BinaryEncoder(sparse_output=True).fit_transform(X).nnz == len(X)


def test_clashing_names_are_refused():
    with pytest.raises(ValueError, match='more than one column "pet_cat"'):
        nk.BinaryEncoder().fit_transform({"pet": ["cat", "dog"], "pet_cat": [2.5, 1.5]})


@pytest.mark.parametrize("as_table", [False, True])
def test_an_empty_bin_is_a_step_of_the_thermometer(as_table):
    def given(*ages):
        return pd.DataFrame({"age": ages}) if as_table else np.array(ages)[:, None]

    steps = make_pipeline(nk.Discretizer(edges=[18, 40, 65]), nk.BinaryEncoder("thermometer"))
    found = steps.fit(given(10.0, 20.0, 70.0)).transform(given(20.0, 50.0, 70.0))
    assert_array_equal(found, [[1, 0, 0], [1, 1, 0], [1, 1, 1]])


def test_declared_bins_all_get_bits():
    encoder = nk.BinaryEncoder(schema={"age": nk.Ordinal(range(4))})
    steps = make_pipeline(nk.Discretizer(edges=[18, 40, 65]), encoder).fit(
        pd.DataFrame({"age": [10.0, 20.0]})
    )
    assert_array_equal(steps.transform(pd.DataFrame({"age": [70.0]})), [[0, 0, 0, 1]])
