"""A file's column as values, with how they were spelled."""

import math
from dataclasses import dataclass

import polars as pl

from nearkin.files.cells import unnamed
from nearkin.tables.text.spelling import Spelling


@dataclass(frozen=True)
class TypedColumn:
    """A column's values, with nulls for gaps and misfits. The rest is as in `Parsed`, but by row."""

    values: pl.Series
    spelling: Spelling
    misfits: pl.Series | None = None
    errors: pl.Series | None = None
    doubt: int | None = None
    assumed: str | bool | None = None  # the decimal mark or `day_first` that a doubtful column was read with
    notice: str | None = None
    has_lost_na: bool = False  # NA was read as a gap among words, where it might have been a name


def declared_spelling(column: pl.Series) -> Spelling:
    """The spelling of a column whose file declares its type."""
    dtype = column.dtype
    if dtype.is_numeric():
        return Spelling("numbers")
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return Spelling("text", kept=("NA",) if (unnamed(column).cast(pl.String) == "NA").any() else ())
    if dtype in (pl.Date, pl.Datetime):
        return Spelling("zoned dates" if getattr(dtype, "time_zone", None) else "dates")
    return Spelling("booleans" if dtype == pl.Boolean else "times" if dtype == pl.Time else "other")


def nan_as_gap(values: pl.Series) -> pl.Series:
    """The column, of any type, with null in place of NaN."""
    # The sum is the quickest test, on a short column as on a long one.
    may_have_nan = values.dtype.is_float() and math.isnan(values.sum())
    return values.fill_nan(None) if may_have_nan else values


def as_days_if_whole(moments: pl.Series) -> pl.Series:
    return moments.dt.date() if (moments.dt.truncate("1d") == moments).all() else moments
