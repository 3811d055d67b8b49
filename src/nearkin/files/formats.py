"""How a column was spelled, and what came of reading it."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from nearkin.files.cells import unnamed


@dataclass(frozen=True)
class ColumnFormat:
    """What is needed to read more cells of a column in the same way. None is where nothing settled it."""

    holds: Literal["text", "booleans", "numbers", "dates", "months", "times", "nothing", "other"]
    decimal: str | None = None
    unit: str = ""  # "%", a currency or a unit of measure
    day_first: bool | None = None
    has_na_code: bool = False  # NA is a value here, such as Namibia


@dataclass(frozen=True)
class Reading:
    """A column's values, with nulls for its gaps and its misfits."""

    values: pl.Series
    format: ColumnFormat
    misfits: pl.Series | None = None  # the rows that are neither values nor gaps
    doubt: int | None = None  # a row with two readings, if the column does not tell which is meant
    assumed: str | bool | None = None  # the decimal mark or `day_first` that a doubtful column was read with
    notice: str | None = None


@dataclass(frozen=True)
class Conventions:
    """What is known beforehand about a file's spellings."""

    decimal: str | None = None
    day_first: bool | None = None
    points_are_decimal: bool = False  # they come from stored numbers, so 1.234 is just that


def declared_format(column: pl.Series) -> ColumnFormat:
    """The format of a column whose file gave its type."""
    dtype = column.dtype
    if dtype.is_numeric():
        return ColumnFormat("numbers")
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return ColumnFormat("text", has_na_code=bool((unnamed(column).cast(pl.String) == "NA").any()))
    if dtype in (pl.Date, pl.Datetime):
        return ColumnFormat("dates")
    return ColumnFormat("booleans" if dtype == pl.Boolean else "times" if dtype == pl.Time else "other")
