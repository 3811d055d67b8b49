import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from nearkin.tables.frames import column_values, frame_like, is_table, read_columns

ZONE = dt.timezone(dt.timedelta(hours=2))
SAMPLES = [
    ("numbers", [1.5, None, -2.0]),
    ("numbers", [1, None, 7]),
    ("numbers", [Decimal("1.5"), None, Decimal("2.25")]),
    ("booleans", [True, None, False]),
    ("text", ["b", None, "a"]),
    ("dates", [dt.date(2024, 2, 29), None, dt.date(1950, 1, 1)]),
    ("dates", [dt.datetime(2024, 2, 29, 1, 2, 3, 4), None, dt.datetime(1950, 1, 1, 5)]),
    ("zoned dates", [dt.datetime(2024, 2, 29, tzinfo=ZONE), None, dt.datetime(1950, 1, 1, tzinfo=ZONE)]),
    ("durations", [dt.timedelta(days=2), None, dt.timedelta(seconds=-1)]),
    ("times", [dt.time(9, 30), None, dt.time(23, 0, 1)]),
]


@pytest.mark.parametrize(("content", "cells"), SAMPLES)
def test_every_library_gives_the_same_column(build, content, cells):
    table = build({"x": cells})
    assert read_columns(table)["x"].content == content
    assert column_values(table, "x").tolist() == cells


def test_nested_cells_are_not_comparable(build):
    assert read_columns(build({"x": [[1], [2, 3]]}))["x"].content == "objects"


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": pd.Categorical(["c", None, "a"], ["c", "b", "a"], ordered=True)}),
        pl.DataFrame({"x": pl.Series(["c", None, "a"], dtype=pl.Enum(["c", "b", "a"]))}),
        pa.table({"x": pa.DictionaryArray.from_arrays([0, None, 2], ["c", "b", "a"], ordered=True)}),
    ],
)
def test_order_and_unused_levels_are_kept(table):
    column = read_columns(table)["x"]
    assert (column.levels, column.values.tolist(), bool(column.order)) == (["c", "b", "a"], [0, -1, 2], True)


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        (pl.DataFrame({"x": pl.Series(["b", None, "a"], dtype=pl.Categorical)}), ["b", None, "a"]),
        (pl.LazyFrame({"x": [1.0, float("nan"), None]}), [1, None, None]),
        (pl.DataFrame({"x": [None, None]}), [None, None]),
        (pl.DataFrame({"x": pl.Series([None], dtype=str)}), [None]),
        (pl.DataFrame({"x": pl.Series([2**62 + 1], dtype=pl.Int128)}), [2**62 + 1]),
        (pa.table({"x": pa.array(["a", None], pa.string_view())}), ["a", None]),
        (pa.table({"x": pa.chunked_array([], pa.string())}), []),
        (pd.DataFrame({"x": pd.array([2**62 + 1, None], "Int64")}), [2**62 + 1, None]),
        (pd.DataFrame({"x": pd.arrays.SparseArray([0, 3])}), [0, 3]),
        (pd.DataFrame({"x": pd.period_range("2024-03", periods=1, freq="M")}), [dt.date(2024, 3, 1)]),
        (pd.DataFrame({"x": pd.array(["a", None], "string[python]")}), ["a", None]),
        ({"x": np.ma.array([1, 2], mask=[True, False])}, [None, 2]),
        ({"x": np.array(["2024-03"], "M8[M]")}, [dt.date(2024, 3, 1)]),
        ({"x": np.array([1.5, 2], ">f8")}, [1.5, 2]),
        ({"x": [pd.NA, pd.NaT, np.nan, "a"]}, [None, None, None, "a"]),
        ({"x": 3}, [3]),
        (pd.Series({"x": 3}), [3]),
        ([{"x": 1}, {"y": 2}], [1, None]),
        (np.array([(1, "a")], [("x", int), ("y", "U1")]), [1]),
    ],
)
def test_less_common_tables(table, cells):
    assert column_values(table, "x").tolist() == cells


def test_mixed_rows_keep_their_numbers():
    assert [column.content for column in read_columns([[1, "a"], [2, "b"]]).values()] == ["numbers", "text"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), 'several columns named "a"'),
        ({"a": [1, 2], "b": [1]}, '"a" has 2, "b" has 1'),
        ({"a": [1, 2], "b": 1}, '"b" has a single value'),
        (np.zeros(3), "not a 1-D array"),
        ("table.csv", "not str"),
    ],
)
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_columns(table)


def test_is_table(build):
    assert is_table(build({"x": [1]}))
    assert not any(map(is_table, [np.eye(2), [[1]], [], scipy.sparse.dok_array((2, 2)), pd.Series([1])]))


def test_a_dict_needs_no_dataframe_library():
    script = (
        "import sys; import nearkin;"
        "nearkin.Index({'a': [1, 2], 'b': ['x', 'y']});"
        "print({'pandas', 'polars', 'pyarrow', 'narwhals', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_polars_table_is_read_after_a_fork():
    script = """
import os, signal, polars as pl
from nearkin.tables.frames import read_columns
table = pl.DataFrame({"text": ["a", None], "count": [1, None], "flag": [True, None]}).sort("text")
table = table.with_columns(category=pl.col("text").cast(pl.Categorical))
if os.fork() == 0:
    signal.alarm(10)
    os._exit(len(dict(read_columns(table))))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.check_output([sys.executable, "-W", "ignore", "-c", script], text=True).strip() == "4"


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_new_frame_is_of_the_same_library(make):
    like = make({"x": [1]})
    frame = frame_like(
        like, {"n": np.arange(2), "id": np.array(["a", None]), "mixed": np.array([1, "b"], object)}
    )
    assert type(frame) is type(like)
    assert column_values(frame, "id").tolist() == ["a", None]
    assert column_values(frame, "mixed").tolist() == ["1", "b"]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "bool"])
def test_a_wide_pandas_frame_is_read_as_its_series_are(dtype):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (7, 60)).astype(dtype)).add_prefix("c")
    for name, column in read_columns(frame).items():
        expected = read_columns(frame[[name]])[name]
        assert (column.content, column.values.dtype) == (expected.content, expected.values.dtype)
        np.testing.assert_array_equal(column.values, expected.values)
    with pytest.raises(ValueError, match="several columns"):
        read_columns(frame.rename(columns={"c1": "c0"}))
