"""Read and write Parquet, restoring what Polars drops: the order of categories, periods and indexes."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.files.cells import Cells, typed_cells, unnamed
from nearkin.files.typed_column import as_days_if_whole, nan_as_gap

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# The most in one row group. Larger groups make a smaller index, and take more memory to write.
GROUP_CELLS, GROUP_ROWS = 16_000_000, 250_000
# The writer holds about 4 kB per column and row group until the end. More admits wider tables.
MAX_INDEX_ENTRIES = 100_000


def read_parquet(source: str, content: Path | bytes) -> Cells:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    try:
        frame = pl.read_parquet(content, glob=False, hive_partitioning=False)
        pandas_notes = pl.read_parquet_metadata(file).get("pandas")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"{source} cannot be read as Parquet ({error}); export it again") from None
    frame, orders = frame.drop(row_number_columns(source, frame)), {}
    if pl.Categorical in frame.dtypes:
        from pyarrow.parquet import ParquetFile

        with ParquetFile(file) as reader:
            names = ordered_columns(reader.schema_arrow, frame)
            orders = {name: level_order(source, name, [reader.read([name])]) for name in names}
    return typed_cells(source, restored(source, frame, orders, named_ranges(pandas_notes, frame.height)))


def row_number_columns(source: str, frame: pl.DataFrame) -> list[str]:
    """The columns that hold pandas' unnamed index. They are announced as left out."""
    names = [c.name for c in frame if UNNAMED_INDEX.fullmatch(c.name) and c.dtype.is_integer()]
    if names:
        announce(f"{source}: pandas' unnamed index holds row numbers, and is left out")
    return names


def named_ranges(pandas_notes: str | bytes | None, rows: int) -> dict[str, range]:
    """The evenly spaced indexes, such as years, that pandas keeps only in its notes, unless out of date."""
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
    """`frame` in plain types, with null for NaN, its categories in order, and `ranges` as columns."""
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
        return _period_starts(source, name, values, json.loads(dtype.ext_metadata() or "")["freq"])
    if dtype.ext_name() == "pandas.interval":
        left, right = (values.struct.field(end).cast(pl.String) for end in ("left", "right"))
        return left + " to " + right
    return values


def _period_starts(source: str, name: str, periods: pl.Series, frequency: str) -> pl.Series:
    try:
        import pandas as pd
    except ImportError:
        remedy = "install pandas, or save them as dates"
        raise Fault("it holds pandas' periods", remedy=remedy, table=source, column=name) from None
    starts = pd.PeriodIndex.from_ordinals(periods.fill_null(0).to_numpy(), freq=frequency).to_timestamp()
    moments = pl.Series(starts.to_numpy().astype("M8[us]")).set(periods.is_null(), None)
    return as_days_if_whole(moments)


def check_parquet_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table so wide that Parquet cannot be written in bounded memory."""
    if columns > 1000 and columns * (rows // _group_rows(columns) + 1) > MAX_INDEX_ENTRIES:
        raise ValueError(
            f"{name}: {rows:,} rows of {columns:,} columns are too wide for Parquet; write .npy or .csv"
        )


def write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    """Write blocks of rows, gathering small ones so that each row group is full."""
    from pyarrow.parquet import ParquetWriter

    waiting = next(frames)
    types, height = waiting.schema, _group_rows(waiting.width)
    schema = waiting.clear().to_arrow().schema
    with ParquetWriter(file, schema, compression="zstd", use_dictionary=False) as writer:
        for frame in frames:
            block = frame if frame.schema == types else frame.cast(types)
            waiting = pl.concat([waiting, block], rechunk=False)
            if full := waiting.height // height * height:
                writer.write_table(waiting[:full].to_arrow(), height)
                waiting = waiting[full:]
        writer.write_table(waiting.to_arrow(), height)


def _group_rows(columns: int) -> int:
    return max(1, min(GROUP_ROWS, GROUP_CELLS // max(1, columns)))
