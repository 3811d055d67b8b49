"""Decide what a column of text holds, and read it as that."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from nearkin.columns.headers import clue_in
from nearkin.columns.levels import truth
from nearkin.files.cells import SPACE, spread_sample, trim
from nearkin.files.dates import ANY_DATE, date_forms, read_dates, read_months, read_times
from nearkin.files.formats import ColumnFormat, Conventions, Reading
from nearkin.files.gaps import SPREADSHEET_ERROR, is_na_a_code, quantity_gaps, text_gaps
from nearkin.files.numbers import ANY_NUMBER, plain_forms, read_numbers, read_plain

# Words are strays in a column of numbers up to this share of it, or up to this many different ones.
STRAY_SHARE = 0.1
STRAY_WORDS = 3
_LEADING_ZERO = r"^0[0-9]+(?:\.[0-9]+)?$"


def read_column(cells: pl.Series, conventions: Conventions, expected: ColumnFormat | None = None) -> Reading:
    """Read a column of strings as what `expected` holds, or else as what most of its cells spell."""
    if cells.null_count() == len(cells):
        return Reading(cells, ColumnFormat("nothing"))
    sample = _without_gaps(trim(spread_sample(cells)))
    if sample.is_empty():
        sample = spread_sample(_without_gaps(trim(cells.drop_nulls().unique())))
    if expected and expected.holds == "text":
        return read_text(cells, expected)
    if expected and expected.holds in _READERS:
        return _read_as(expected.holds, cells, sample, conventions, is_known=True)
    if not sample.is_empty() and clue_in(cells.name) != "postal" and (holds := _guess(sample)):
        reading = _read_as(holds, cells, sample, conventions, is_known=False)
        if reading.misfits is None or _are_strays(cells, reading):
            return reading
        if reading.format.holds in ("numbers", "dates") and len(reading.misfits) < reading.values.count():
            return replace(
                read_text(cells), notice=f"mixes {holds} with much other text, so it is read as text"
            )
    return read_text(cells)


def read_text(cells: pl.Series, expected: ColumnFormat | None = None) -> Reading:
    """Trimmed text, with nulls for gaps."""
    spellings = cells.unique().drop_nulls()
    trimmed = trim(spellings)
    if clue_in(cells.name) == "postal":
        trimmed = trimmed.str.strip_suffix(".0")  # as pandas writes whole numbers beside gaps
    has_na_code = expected.has_na_code if expected else is_na_a_code(trimmed)
    gaps = text_gaps(trimmed, has_na_code)
    if not trimmed.equals(spellings):
        cells = _expand(cells, spellings, trimmed)
    for gap in gaps:
        cells = cells.set(cells == gap, None)
    holds_nothing = cells.null_count() == len(cells)
    return Reading(cells, ColumnFormat("nothing" if holds_nothing else "text", has_na_code=has_na_code))


def _without_gaps(trimmed: pl.Series) -> pl.Series:
    return trimmed.filter(~trimmed.is_in(quantity_gaps(trimmed)))


def _guess(sample: pl.Series) -> str | None:
    if not sample.cast(pl.Float64, strict=False).null_count():
        return "numbers"
    if not sample.str.contains(r"\d").any():
        words = set(sample.str.to_lowercase())
        is_norway = set(sample) == {"NO"}
        return "booleans" if words <= {"yes", "no", "true", "false"} and not is_norway else None
    sample = sample.filter(~sample.str.contains(SPREADSHEET_ERROR))
    if plain_forms(sample).str.contains(ANY_NUMBER).sum() >= len(sample) / 3:
        return "numbers"
    if date_forms(sample).str.contains(ANY_DATE).sum() >= len(sample) / 3:
        return "dates"
    whole_column_only = (("months", read_months), ("times", read_times))
    return next((holds for holds, read in whole_column_only if not read(sample).values.null_count()), None)


def _read_booleans(spellings: pl.Series) -> Reading:
    return Reading(pl.Series(list(map(truth, spellings)), dtype=pl.Boolean), ColumnFormat("booleans"))


_READERS: dict[str, Callable[[pl.Series, Conventions], Reading]] = {
    "numbers": read_numbers,
    "dates": read_dates,
    "months": lambda spellings, _: read_months(spellings),
    "times": lambda spellings, _: read_times(spellings),
    "booleans": lambda spellings, _: _read_booleans(spellings),
}


def _read_as(
    holds: str, cells: pl.Series, sample: pl.Series, conventions: Conventions, is_known: bool
) -> Reading:
    if holds == "numbers" and (plain := _read_plainly(cells, sample, conventions, is_known)):
        return plain
    spellings = cells.unique(maintain_order=True).drop_nulls()
    trimmed = trim(spellings)
    is_gap = trimmed.is_in(quantity_gaps(trimmed))
    spellings, trimmed = spellings.filter(~is_gap), trimmed.filter(~is_gap)
    if holds == "numbers" and not is_known and trimmed.str.contains(_LEADING_ZERO).any():
        return read_text(cells)
    reading = _READERS[holds](trimmed, conventions)
    misfits = spellings.filter(reading.values.is_null())
    return replace(
        reading,
        values=_expand(cells, spellings, reading.values),
        misfits=cells.is_in(misfits.implode()).arg_true() if len(misfits) else None,
        doubt=None if reading.doubt is None else cells.index_of(spellings[reading.doubt]),
    )


def _read_plainly(
    cells: pl.Series, sample: pl.Series, conventions: Conventions, is_known: bool
) -> Reading | None:
    """The quick way for most columns of numbers, if it leaves nothing but gaps unread."""
    if cells.head(20).str.contains("^ | $").any():
        cells = cells.str.strip_chars(SPACE)
    if (reading := read_plain(cells, sample, conventions)) is None:
        return None
    values = reading.values
    if values.null_count() > cells.null_count():
        unread = trim(cells.filter(values.is_null()).unique().drop_nulls())
        if len(quantity_gaps(unread)) < unread.n_unique():
            return None
    padded = (cells >= "00") & (cells < "0:")  # a zero and then a digit, found without a pattern
    if not is_known and padded.any() and cells.filter(padded).str.contains(_LEADING_ZERO).any():
        return None
    has_nan = values.dtype.is_float() and values.is_nan().any()
    return replace(reading, values=values.fill_nan(None)) if has_nan else reading


def _expand(cells: pl.Series, spellings: pl.Series, values: pl.Series) -> pl.Series:
    """Each cell's value, given that of each distinct spelling."""
    if spellings.is_empty():
        return pl.repeat(None, len(cells), dtype=values.dtype, eager=True).alias(cells.name)
    if len(spellings) == len(cells) and spellings.equals(cells):
        return values.alias(cells.name)
    return cells.replace_strict(spellings, values, default=None, return_dtype=values.dtype)


def _are_strays(cells: pl.Series, reading: Reading) -> bool:
    """Whether the misfits are faults in a column of numbers or dates, rather than signs that it is text."""
    assert reading.misfits is not None
    fits, words = reading.values.drop_nulls(), trim(cells.gather(reading.misfits))
    if reading.format.holds not in ("numbers", "dates") or fits.is_empty():
        return False
    words = words.filter(~words.str.contains(SPREADSHEET_ERROR))
    if reading.format.holds == "numbers":
        words = words.filter(~plain_forms(words).str.contains(ANY_NUMBER))
    if len(words) <= STRAY_SHARE * (len(fits) + len(words)):
        return True
    is_varied = len(words) <= 2 or fits.n_unique() > 12  # unlike 1, 2, 3 and "4+"
    return len(fits) >= max(2, len(words)) and is_varied and words.n_unique() <= STRAY_WORDS
