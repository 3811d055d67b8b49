import csv

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

_BUILDERS = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow in chunks": lambda columns: pa.Table.from_batches(pa.table(columns).to_batches(max_chunksize=2)),
}


@pytest.fixture(params=_BUILDERS)
def build(request):
    """Makes a table from a dict of lists, with each library in turn."""
    return _BUILDERS[request.param]


@pytest.fixture
def as_file(tmp_path):
    """Writes a dict of lists as a CSV file, and gives its path."""

    def write(columns):
        with (tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return tmp_path / "table.csv"

    return write
