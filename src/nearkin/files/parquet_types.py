"""Restore what Polars does not read from a Parquet file: the order of categories, periods and indexes."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.files.cells import quote, unnamed
from nearkin.files.typed_column import as_days_if_whole, nan_as_gap

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def row_number_columns(source: str, frame: pl.DataFrame) -> list[str]:
    """The unnamed indexes that are to be left out."""
    names = [c.name for c in frame if UNNAMED_INDEX.fullmatch(c.name) and c.dtype.is_integer()]
    if names:
        announce(f"{source}: pandas' unnamed index holds row numbers, and is left out")
    return names


def named_ranges(pandas_notes: str | bytes | None, rows: int) -> dict[str, range]:
    """pandas keeps an evenly spaced index, such as years, only in its notes. Those may be out of date."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in json.loads(pandas_notes or "{}").get("index_columns", ())
        if isinstance(index, dict) and index.get("name") is not None
    }
    return {name: values for name, values in ranges.items() if len(values) == rows}


def ordered_columns(schema: Any, frame: pl.DataFrame) -> list[str]:
    """The columns to which Arrow's `schema` gives an order that `frame` has lost."""
    categorical = {name for name, dtype in frame.schema.items() if dtype == pl.Categorical}
    return [field.name for field in schema if field.name in categorical and field.type.ordered]


def level_order(source: str, name: str, tables: Iterable[Any]) -> list[str]:
    """The levels of an ordered column. Each part of an Arrow table lists its own, and some may lack a few."""
    lists = {tuple(chunk.dictionary.to_pylist()) for table in tables for chunk in table[name].chunks}
    fullest = max(lists, key=len, default=())
    for levels in lists:
        remaining = iter(fullest)
        if not all(level in remaining for level in levels):
            raise Fault(
                "its parts list different ordered categories",
                remedy="save them all with the same ones",
                table=source,
                column=name,
            )
    return list(fullest)


def restored(
    source: str, frame: pl.DataFrame, orders: Mapping[str, Sequence[str]], ranges: Mapping[str, range]
) -> pl.DataFrame:
    """`frame` in plain types, with NaN as a gap."""
    columns = {column.name: nan_as_gap(_plain(source, column.name, unnamed(column))) for column in frame}
    columns |= {name: columns[name].cast(pl.String).cast(pl.Enum(orders[name])) for name in orders}
    indexes = {
        name: pl.Series(values, dtype=pl.Int64) for name, values in ranges.items() if name not in columns
    }
    return pl.DataFrame(columns | indexes)


def _plain(source: str, name: str, column: pl.Series) -> pl.Series:
    if not isinstance(dtype := column.dtype, pl.BaseExtension):
        return column
    values = column.ext.storage()
    if dtype.ext_name() == "pandas.period":
        return _first_moments(source, name, values, json.loads(dtype.ext_metadata() or "")["freq"])
    if dtype.ext_name() == "pandas.interval":
        left, right = (values.struct.field(end).cast(pl.String) for end in ("left", "right"))
        return left + " to " + right
    return values


def _first_moments(source: str, name: str, periods: pl.Series, frequency: str) -> pl.Series:
    try:
        import pandas as pd
    except ImportError:
        raise ValueError(
            f"{source}, column {quote(name)} holds pandas' periods; install pandas, or save them as dates"
        ) from None
    starts = pd.PeriodIndex.from_ordinals(periods.fill_null(0).to_numpy(), freq=frequency).to_timestamp()
    moments = pl.Series(starts.to_numpy().astype("M8[us]")).set(periods.is_null(), None)
    return as_days_if_whole(moments)
