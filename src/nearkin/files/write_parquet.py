"""Stream blocks of rows into one Parquet file."""

from collections.abc import Iterator
from typing import IO

import polars as pl

GROUP_CELLS = 16_000_000
# The file's index has an entry per column and row group, of about 4 kB, which stays in memory to the end.
MAX_INDEX_ENTRIES = 100_000


def check_parquet_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table so wide that Parquet cannot be written in bounded memory."""
    if columns > 1000 and columns * (rows // _group_rows(columns) + 1) > MAX_INDEX_ENTRIES:
        raise ValueError(
            f"{name}: {rows:,} rows of {columns:,} columns are too wide for Parquet; write .npy or .csv"
        )


def write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    """Small blocks are gathered, so that each row group is full."""
    import pyarrow.parquet as pq

    waiting = next(frames)
    types, height = waiting.schema, _group_rows(waiting.width)
    with pq.ParquetWriter(
        file, waiting.clear().to_arrow().schema, compression="zstd", use_dictionary=False
    ) as writer:
        for frame in frames:
            waiting = pl.concat(
                [waiting, frame if frame.schema == types else frame.cast(types)], rechunk=False
            )
            if full := waiting.height // height * height:
                writer.write_table(waiting[:full].to_arrow(), height)
                waiting = waiting[full:]
        writer.write_table(waiting.to_arrow(), height)


def _group_rows(columns: int) -> int:
    return max(1, min(250_000, GROUP_CELLS // max(1, columns)))
