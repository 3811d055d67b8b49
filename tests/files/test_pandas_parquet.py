"""A Parquet file from pandas compares as the dataframe that was saved."""

from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import nearkin as nk

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
LEVELS = ["light", "unused", "mid", "heavy"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.parquet"


@pytest.mark.parametrize("row_group_size", [1, 10])
def test_ordered_categories_keep_their_order(path, row_group_size):
    sizes = ["heavy", "light", None, "mid"]
    frame = pd.DataFrame({"size": pd.Categorical(sizes, LEVELS, True), "kind": pd.Categorical(list("abca"))})
    frame.to_parquet(path, row_group_size=row_group_size)
    table = nk.read_table(path)
    assert dict(nk.infer_schema(table)) == {"size": nk.Ordinal(LEVELS), "kind": nk.Nominal()}
    assert_array_equal(*(nk.pairwise_distances(each, metric="gower") for each in (table, frame)))


def test_parts_that_disagree_on_the_order_are_refused(path):
    parts = [pd.DataFrame({"size": pd.Categorical(["mid"], order, True)}) for order in (LEVELS, LEVELS[::-1])]
    with pq.ParquetWriter(path, pa.Table.from_pandas(parts[0]).schema) as writer:
        for part in parts:
            writer.write_table(pa.Table.from_pandas(part))
    with pytest.raises(ValueError, match='column "size": its parts list different ordered categories'):
        nk.read_table(path)


@pytest.mark.parametrize("years", [pd.RangeIndex(1990, 1996, 2), pd.Index([1990, 1991, 1999])])
def test_a_named_index_is_a_column(path, read, years):
    pd.DataFrame({"x": [1, 5, 2]}, years.rename("year")).to_parquet(path)
    assert read(path) == {"x": [1, 5, 2], "year": list(years)}


def test_notes_on_an_index_may_be_out_of_date(path, read):
    table = pa.Table.from_pandas(pd.DataFrame({"x": [1, 5, 2]}, pd.RangeIndex(3, name="year")))
    pq.write_table(table.slice(1), path)
    assert read(path) == {"x": [5, 2]}


@pytest.mark.parametrize("index", [pd.Index([4, 4], name="__null_dask_index__"), [[0, 1], [7, 3]]])
def test_unnamed_indexes_are_left_out(path, read, index):
    pd.DataFrame({"x": [1, 5]}, index).to_parquet(path)
    assert read(path, notice="row numbers") == {"x": [1, 5]}


@pytest.mark.parametrize(
    ("frequency", "start"),
    [("M", date(1990, 5, 1)), ("Q", date(1990, 4, 1)), ("h", datetime(1990, 5, 17, 9))],
)
def test_periods_are_dates(path, read, frequency, start):
    pd.DataFrame({"when": pd.PeriodIndex(["1990-05-17 09:30", None], freq=frequency)}).to_parquet(path)
    assert read(path) == {"when": [start, None]}


def test_intervals_are_text(path, read):
    pd.DataFrame({"age": pd.IntervalIndex.from_tuples([(0.5, 10.0), None])}).to_parquet(path)
    assert read(path) == {"age": ["0.5 to 10.0", None]}
