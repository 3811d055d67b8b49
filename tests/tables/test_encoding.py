import datetime as dt
import pickle
from fractions import Fraction
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from gower_calls import gower, gower_to

import nearkin as nk
from nearkin import Asymmetric, Binary, Ignore, Interval, Nominal, Ordinal, Ratio
from nearkin.tables import profile
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.table_profile import TableProfile, profile_table

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice", "error::RuntimeWarning")
NAN = np.nan
SIZES = ["S", "M", "L", "XL"]


def day(number):
    return dt.date(2024, 1, number)


@pytest.mark.parametrize(
    ("kind", "cells", "query", "expected"),
    [
        (None, [0, 10, 4, None], 15, [1.5, 0.5, 1.1, NAN]),
        (None, [0, 10, 10], 1, [0.1, 0.9, 0.9]),
        (None, [7, 7], 8, [1, 1]),
        (None, [7, 7], "7", [0, 0]),
        (None, [day(1), day(11)], "2024-01-02", [0.1, 0.9]),
        (None, [day(1), day(2)], dt.datetime(2024, 1, 1, 6), [0.25, 0.75]),
        (None, [day(1), day(2)], np.datetime64("2023-12-31T00:00:00.000000000"), [1, 2]),
        (None, [day(1), day(2)], None, [NAN, NAN]),
        (None, ["2024-01-01", "2024-01-05", "?"], day(2), [0.25, 0.75, NAN]),
        (None, ["Paris", "Rome", "Oslo", ""], " PARIS", [0, 1, 1, NAN]),
        (None, ["Caf\u00e9", "Bar", "Pub"], "Cafe\u0301", [0, 1, 1]),
        (None, ["male", "female"], "other", [1, 1]),
        (None, [True, False], "Yes", [0, 1]),
        (None, ["yes", "no"], False, [1, 0]),
        (None, ["007", "012", "130"], 12, [1, 0, 1]),
        (Nominal(), [1, 2, 3], "2", [1, 0, 1]),
        (Nominal(), ["Paris", "Rome"], "paris", [1, 1]),
        (Nominal(), [day(1), day(2)], "2024-01-02", [1, 0]),
        (Interval(range=(0, 100)), [10, 20], 15.0, [0.05, 0.05]),
        (Interval(range=(0, 100)), [10, 10], 15, [0.05, 0.05]),
        (Interval(range=("2024-01-01", day(21))), [day(1), day(2)], day(3), [0.1, 0.05]),
        (Interval(), [None, None], day(1), [NAN, NAN]),
        (Ratio(log=True), [1, 100], 10, [0.5, 0.5]),
        (Ratio(log=True, range=(1, 10_000)), [1, 100], 10, [0.25, 0.25]),
        (Ordinal(SIZES), ["S", "L"], "m", [0.5, 0.5]),
        (Ordinal(SIZES, range=("S", "XL")), ["S", "M"], "S", [0, 1 / 3]),
        (Ordinal(SIZES), ["M", "M"], "XL", [1, 1]),
        (Ordinal(SIZES, scoring="ranks"), ["S", "S", "M", "L"], "S", [0, 0, 0.6, 1]),
        (Ordinal(SIZES, scoring="podani"), ["S", "S", "M", "L"], "S", [0, 0, 0.5, 1]),
        (Ordinal(SIZES, scoring="podani"), ["S", "S", "L"], "M", [0.5, 0.5, 0.5]),
        (Ordinal(), [10, 500, 20], 10, [0, 1, 0.5]),
        (Ordinal(), ["10", "9", "100"], "9", [0.5, 0, 1]),
        ("ordinal:3,1,2", [1, 2, 3], 3, [0.5, 1, 0]),
        (Asymmetric(), ["positive", "negative", None], "Positive", [0, 1, NAN]),
        ("asymmetric:yes", [False, False], True, [1, 1]),
        ("asymmetric:0", [0, 1], 0.0, [0, 1]),
        (Asymmetric("seen"), ["seen", "seen"], "missed", [1, 1]),
    ],
)
def test_distances_to_a_query(build, kind, cells, query, expected):
    found = gower_to(build({"x": cells}), {"x": query}, kind and {"x": kind})
    np.testing.assert_allclose(found[0], expected, rtol=1e-15)


def test_a_joint_absence_is_not_compared():
    table = {"ill": [0, 0, 1], "age": [20, 30, 40]}
    assert gower(table, schema={"ill": Asymmetric(weight=3)})[0].tolist() == [0, 0.5, 1]
    assert gower(table, schema={"ill": Binary(weight=3)})[0].tolist() == [0, 0.125, 1]


@pytest.mark.parametrize(
    "values",
    [
        np.array([2**62, 2**62 + 1, 2**62 + 4]),
        np.array([2**64 - 5, 2**64 - 4, 2**64 - 1], np.uint64),
        np.array([-(2**63), 1 - 2**63, 4 - 2**63]),
        np.array([-128, -65, 124], np.int8),
        np.array([-(2.0**1023), -(2.0**1022), 2.0**1023]),
        np.array([0, 5e-324, 2e-323]),
        np.array([-60000, -30000, 60000], np.float16),
        np.datetime64("2024-01-01", "ns") + np.array([0, 1, 4]),
        np.datetime64("1700-01-01", "ns") + np.array([0, 1, 4]) * 2 * 10**18,
        np.datetime64("0001-01-01") + np.array([0, 1, 4]) * 900_000,
    ],
)
def test_extreme_values_are_exact(values):
    table = fitted({"x": values})
    encoded = table.encode({"x": values}, "X")[:, 0]
    assert ((encoded - encoded[0]) / table.columns["x"].span).tolist() == [0, 0.25, 1]
    assert gower({"x": values})[0] == pytest.approx([0, 0.25, 1], rel=2e-16, abs=0)
    assert gower_to({"x": values[1:]}, {"x": values[:1]})[0] == pytest.approx([1 / 3, 4 / 3], rel=1e-15)


def test_large_integers_meet_floats_and_other_signs_exactly():
    low = 2**60 + 1
    for query in (np.array([2.0**60]), np.array([2**60], np.uint64)):
        found = gower_to({"x": [low, low + 8, None]}, {"x": query})
        assert found[0, :2].tolist() == [Fraction(1, 8), Fraction(9, 8)]


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        (None, [1.0, np.inf, 3.0], "row 1: inf"),
        (None, [0, 2**62 + 1, 5], "row 1: 4611686018427387905 is too large"),
        (None, [*np.linspace(0, 1, 12), "12 kg"], 'row 12: "12 kg" is not a number'),
        (Interval(), [2**70, 2**70 + 1], "too large"),
        (Ratio(log=True), [1, 2, 0], "row 2: 0 has no logarithm"),
        (Ratio(log=True), [day(1), day(2)], "dates have no true zero"),
        (Ratio(log=True, range=(0, 1)), [1, 2], "must be positive"),
        (Interval(range=(5, 1)), [1, 2], "low below high"),
        (Interval(range=("a", 1)), [1, 2], 'range, "a" is not a number'),
        (Ordinal(SIZES), ["S", "XXL"], 'row 1: "XXL" is not one of the levels'),
        (Ordinal(SIZES, range=("L", "S")), ["S"], "a lower and a higher level"),
        (Binary(), ["a", "b", "c"], "3 values"),
        (Binary(), [1, 2, 3], "3 values"),
        (Asymmetric(), ["red", "blue"], 'row 0: "red" says neither'),
        (Asymmetric(), [0, 1, 2], "row 2: 2 says neither"),
        (Asymmetric("rad"), ["red", "blue"], '"rad" is not one of its values'),
        (Nominal(), [[1], [2]], "cannot be compared"),
    ],
)
def test_bad_columns_are_named(kind, cells, message):
    with pytest.raises(ValueError, match=f'column "x".*{message}'):
        gower({"x": cells}, schema=kind and {"x": kind})


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"mas": 1}, 'column "mas", which the reference lacks.*did you mean "mass"'),
        ({}, "lacks columns"),
        ({"mass": "heavy"}, '"heavy" is not a number'),
        ({"mass": day(1)}, "2024-01-01 is not a number"),
        ({"seen": 3}, "3 is not a date"),
        ({"seen": dt.datetime(2024, 1, 1, tzinfo=dt.UTC)}, "without a time zone"),
        ({"wild": "maybe"}, "neither true nor false"),
        (np.zeros((1, 2)), "has 2 columns, but 3"),
    ],
)
def test_bad_queries_are_named(query, message):
    with pytest.raises(ValueError, match=f"queries.*{message}"):
        gower_to({"mass": [1, 2], "seen": [day(1), day(2)], "wild": [True, False]}, query)


def test_columns_are_matched_by_name():
    x, y = {"a": [0, 4], "b": ["u", "v"]}, {"b": ["v"], "a": [1]}
    assert gower(x, y).tolist() == gower(x, [[1, "v"]]).tolist() == [[0.625], [0.375]]
    with pytest.raises(ValueError, match='Y lacks column "b"'):
        gower(x, {"a": [1]})
    assert gower(x, {"a": [1]}, {"b": Ignore()}).tolist() == [[0.25], [0.75]]


def test_a_column_of_no_weight_may_hold_anything():
    assert gower({"a": [0, 2], "b": [np.inf, [1]]}, schema={"b": Ratio(weight=0)})[0].tolist() == [0, 1]


def test_tables_without_rows_or_columns(build):
    table = {"a": [0.5, 2.0], "b": ["u", "v"]}
    empty = pd.DataFrame(table).head(0)
    assert gower(empty, build(table)).shape == (0, 2)
    assert gower(empty).shape == (0, 0)
    with pytest.raises(ValueError, match=r"every column is left out.*running number"):
        gower(build({"n": list(range(20))}))


def test_conflicting_orders_are_refused():
    x, y = ({"x": pd.Categorical(["a", "b"], list(order), ordered=True)} for order in ("ab", "ba"))
    with pytest.raises(ValueError, match=r'"x".*two different ways'):
        gower(x, y)
    assert gower(x, y, {"x": "ordinal:a,b"}).tolist() == [[0, 1], [1, 0]]


def fitted(table, schema=None, merged=None):
    """From the table itself, or from the merged profiles of its parts."""
    return FittedTable.fit([("X", table)], schema, merged and (lambda *_: [merged]))


def random_table(seed, rows=60):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "number": rng.normal(size=rows),
            "count": rng.integers(0, 5, rows),
            "pair": rng.integers(1, 3, rows),
            "wild": rng.random(rows) < 0.5,
            "town": rng.choice(["Paris", "paris", "Rome", "Oslo"], rows),
            "risk": rng.choice(["low", "medium", "high"], rows),
            "size": rng.choice(SIZES, rows),
            "seen": np.datetime64("2024-01-01", "s") + rng.integers(0, 10**7, rows),
            "zip": rng.integers(1000, 1004, rows),
            "id": rng.permutation(rows) * 3,
            "who": [f"person {n}" for n in range(rows)],
        }
    )
    return table.mask(rng.random(table.shape) < 0.15).assign(n=range(rows))


@pytest.mark.parametrize("seed", range(8))
def test_partitions_learn_what_the_whole_does(seed):
    table, schema = random_table(seed), {"size": Ordinal(SIZES, scoring="podani"), "wild": Asymmetric()}
    cuts = [0, *sorted(np.random.default_rng(seed).integers(0, 61, 20)), 60]
    parts = [profile_table(table[cuts[at] : cuts[at + 1]].to_dict("list"), schema) for at in range(21)]
    merged = fitted(table, schema, reduce(TableProfile.merge, pickle.loads(pickle.dumps(parts))))
    whole = fitted(table, schema)
    assert repr(merged.schema) == repr(whole.schema)
    assert [(c.term, c.span) for c in merged.columns.values()] == [
        (c.term, c.span) for c in whole.columns.values()
    ]
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(merged)).encode(table, "X"), whole.encode(table, "X")
    )


def test_a_profile_of_distinct_values_is_bounded(monkeypatch):
    monkeypatch.setattr(profile, "MOST_LEVELS", 20)
    table = random_table(0)[["id", "who", "town"]]
    merged = reduce(TableProfile.merge, (profile_table(table[at : at + 10]) for at in range(0, 60, 10)))
    assert merged.columns["id"].tally is merged.columns["who"].tally is None
    assert fitted(table, None, merged).schema == fitted(table).schema
    assert len(profile_table(table, {"who": "nominal"}).columns["who"].tally) > 20


def test_a_row_encodes_alone_as_it_does_in_its_table():
    table = random_table(1)
    before = table.copy()
    rows = (encoder := fitted(table)).encode(table, "X")
    alone = np.vstack([encoder.encode(record, "X", partial=True) for record in table.to_dict("records")])
    np.testing.assert_array_equal(alone, rows)
    pd.testing.assert_frame_equal(table, before)


def test_values_decode(build):
    table = {
        "mass": [0.1, 2.5, None],
        "price": [3, 170, 12],
        "big": [2**62, 2**62 + 1, 2**62 + 5],
        "seen": [day(1), day(9), None],
        "town": ["Paris", "Rome", "Oslo"],
        "size": ["S", "S", "XL"],
        "test": ["positive", "negative", None],
    }
    schema = {"price": "ratio:log", "size": Ordinal(SIZES, scoring="ranks"), "test": "asymmetric"}
    index = nk.Index(build(table), schema=schema)
    assert {name: [index.record(row)[name] for row in range(3)] for name in table} == table


@pytest.mark.parametrize(
    ("table", "dtype", "expected"),
    [
        ({"a": [1, 2, 9], "b": [True, False, None]}, np.float64, [[1, 1], [2, 0], [9, NAN]]),
        (
            {"a": [0, 1], "b": ["yes", "no"], "c": [0, 0], "d": [False, True]},
            bool,
            [[0, 1, 0, 0], [1, 0, 0, 1]],
        ),
        ({"a": [0, 1, None]}, np.float64, [[0], [1], [NAN]]),
        ({"a": [1, 2, 2]}, np.float64, [[1], [2], [2]]),
        ({"a": np.float32([0.5, 3])}, np.float32, [[0.5], [3]]),
        ({"a": [7.5] * 12, "row": list(range(12))}, np.float64, [[7.5]] * 12),
    ],
)
def test_other_measures_take_columns_as_they_are(table, dtype, expected):
    values = nk.Index(table, "euclidean", missing="skip").rows(slice(None)).values
    assert values.dtype == dtype
    np.testing.assert_array_equal(values, expected)


def test_other_measures_refuse_other_columns_by_name():
    table = {"mass": [1, 5], "sex": ["male", "female"], "seen": [day(1), day(2)], "zip": [1000, 2000]}
    with pytest.raises(ValueError, match=r'cosine .*"sex", "seen", "zip".*ignore.*prepare.*gower'):
        nk.Index(table, "cosine")
    schema = {"mass": Ratio(weight=2), "sex": Asymmetric("female"), "seen": "ignore", "zip": "ignore"}
    encoder = nk.Index(table, "cosine", schema=schema).fitted.table
    assert (tuple(encoder.columns), encoder.weights.tolist()) == (("mass", "sex"), [2, 1])
    assert encoder.encode(table, "X").tolist() == [[1, 0], [5, 1]]
    assert encoder.encode({"mass": np.inf, "sex": "male"}, "X", finite=False).tolist() == [[np.inf, 0]]
