"""Read a file as a typed table."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from nearkin.files.atomic import PathLike


@dataclass(frozen=True)
class TableFile:
    """A table, and how its file spelled each column."""

    frame: pl.DataFrame
    formats: dict[str, Any] = field(default_factory=dict)

    def parse_value(self, column: str, text: str) -> Any:
        """Read `text` as a cell of `column`."""
        return pl.Series([text]).cast(self.frame[column].dtype)[0]


def open_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    like: TableFile | None = None,
    text_columns: Iterable[str] = (),
) -> TableFile:
    """Read a CSV or Parquet file; "-" is standard input."""
    if str(path).endswith(".parquet"):
        return TableFile(pl.read_parquet(str(path)))
    source = sys.stdin.buffer.read() if path == "-" else str(path)
    return TableFile(pl.read_csv(source, skip_rows=skip_rows or 0, infer_schema_length=None))


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
) -> pl.DataFrame:
    """Read a file as a typed Polars frame."""
    return open_table(path, sheet=sheet, encoding=encoding, skip_rows=skip_rows).frame
