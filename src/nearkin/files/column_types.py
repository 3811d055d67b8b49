"""Decide what a column of text holds, and read it as that."""

import re
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from nearkin.files.cells import SPACE, spread_sample, trim
from nearkin.files.dates import (
    ANY_DATE,
    COMPACT_DATE,
    date_forms,
    read_dates,
    read_months,
    read_plain_dates,
    read_times,
)
from nearkin.files.formats import ColumnFormat, Conventions, Reading
from nearkin.files.gaps import (
    SPREADSHEET_ERROR,
    is_na_a_code,
    is_quantity_gap,
    nan_as_gap,
    quantity_gaps,
    text_gaps,
)
from nearkin.files.numbers import ANY_NUMBER, plain_forms, read_numbers, read_plain_numbers
from nearkin.tables.headers import clue_in
from nearkin.tables.levels import truth

# Words are strays in a column of numbers up to this share of it, or up to this many different ones.
STRAY_SHARE = 0.1
STRAY_WORDS = 3
_LEADING_ZERO = r"^0[0-9]+(?:\.[0-9]+)?$"
_LEADING_ZERO_LINE = re.compile(_LEADING_ZERO, re.MULTILINE)
_COULD_BE_QUANTITY = re.compile(r"^\W*\d|^\W*\w{1,3}[^\w-]+\d|^[A-Z]{3}\d|\d{4}")


def read_column(
    name: str, cells: pl.Series, conventions: Conventions, expected: ColumnFormat | None = None
) -> Reading:
    """Read a column of strings as what `expected` holds, or else as what most of its cells spell."""
    if cells.null_count() == len(cells):
        return Reading(cells, ColumnFormat("nothing"))
    if expected and expected.holds == "text":
        return read_text(cells, expected, is_postal=clue_in(name) == "postal")
    known = expected.holds if expected and expected.holds in _READERS else None
    if not known and clue_in(name) == "postal":
        return read_text(cells, is_postal=True)
    sample = _sample(cells) or _sample(cells.unique(maintain_order=True))
    if not known and _may_be_compact_dates(name, sample):
        reading = _read_as("dates", cells, conventions, is_known=False)
        if reading.misfits is None:
            return replace(reading, notice=f"is read as dates, since all its numbers are like {sample[0]}")
    if plain := _read_plainly(cells, sample, conventions, known):
        return plain
    if known:
        return _read_as(known, cells, conventions, is_known=True)
    if sample and (holds := _guess(sample)):
        reading = _read_as(holds, cells, conventions, is_known=False)
        if reading.misfits is None or _are_strays(cells, reading):
            return reading
        if reading.format.holds in ("numbers", "dates") and len(reading.misfits) < reading.values.count():
            return replace(
                read_text(cells), notice=f"mixes {holds} with much other text, so it is read as text"
            )
    return read_text(cells)


def read_text(cells: pl.Series, expected: ColumnFormat | None = None, *, is_postal: bool = False) -> Reading:
    """Trimmed text, with nulls for gaps."""
    is_varied = len(cells) > 1000 and cells.head(1000).n_unique() > 900  # then there is little to share
    spellings = (cells if is_varied else cells.unique()).drop_nulls()
    trimmed = trim(spellings)
    if is_postal:
        trimmed = trimmed.str.strip_suffix(".0")  # as pandas writes whole numbers beside gaps
    has_na_code = expected.has_na_code if expected else is_na_a_code(trimmed)
    gaps = text_gaps(trimmed, has_na_code)
    if not trimmed.equals(spellings):
        is_first = spellings.is_first_distinct()
        cells = _expand(cells, spellings.filter(is_first), trimmed.filter(is_first))
    for gap in gaps:
        cells = cells.set(cells == gap, None)
    holds_nothing = cells.null_count() == len(cells)
    return Reading(cells, ColumnFormat("nothing" if holds_nothing else "text", has_na_code=has_na_code))


def _sample(cells: pl.Series) -> list[str]:
    """Some trimmed cells that are not gaps. A list, since a wide table would pay for each call to Polars."""
    words = [cell.strip(SPACE) for cell in spread_sample(cells).to_list()]
    return [word for word in words if word[-1:].isdigit() or not is_quantity_gap(word)]


def _may_be_compact_dates(name: str, sample: list[str]) -> bool:
    if not sample or not all(len(word) == 8 and re.fullmatch(COMPACT_DATE, word) for word in sample):
        return False
    is_named = re.search("(?i)date|day|born|birth|dob", name)
    return clue_in(name) != "identifier" and bool(is_named or len(set(sample)) >= 10)


def _guess(sample: list[str]) -> str | None:
    if {word.lower() for word in sample} <= {"yes", "no", "true", "false"}:
        return None if set(sample) == {"NO"} else "booleans"  # Norway
    sample = [word for word in sample if not re.match(SPREADSHEET_ERROR, word)]
    if not sample or sum(map(bool, map(_COULD_BE_QUANTITY.search, sample))) < len(sample) / 3:
        return None
    texts = trim(pl.Series(sample))
    if plain_forms(texts).str.contains(ANY_NUMBER).sum() >= len(sample) / 3:
        return "numbers"
    if not any(re.search(r"\d\d", word) for word in sample):
        return None
    if date_forms(texts).str.contains(ANY_DATE).sum() >= len(sample) / 3:
        return "dates"
    # These are so like codes and ranges that every cell must be one.
    holds = "times" if ":" in sample[0] else "months"
    return None if _READERS[holds](texts, Conventions()).values.null_count() else holds


def _read_booleans(spellings: pl.Series) -> Reading:
    return Reading(pl.Series(list(map(truth, spellings)), dtype=pl.Boolean), ColumnFormat("booleans"))


_PLAIN_READERS = {"numbers": read_plain_numbers, "dates": read_plain_dates}
_READERS: dict[str, Callable[[pl.Series, Conventions], Reading]] = {
    "numbers": read_numbers,
    "dates": read_dates,
    "months": lambda spellings, _: read_months(spellings),
    "times": lambda spellings, _: read_times(spellings),
    "booleans": lambda spellings, _: _read_booleans(spellings),
}


def _read_as(holds: str, cells: pl.Series, conventions: Conventions, is_known: bool) -> Reading:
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
    cells: pl.Series, sample: list[str], given: Conventions, known: str | None
) -> Reading | None:
    """The quick way for most numbers and timestamps, if it leaves nothing but gaps unread."""
    readers = (read for holds, read in _PLAIN_READERS.items() if known in (None, holds))
    if (reading := next(filter(None, (read(cells, sample, given) for read in readers)), None)) is None:
        return None
    values = reading.values
    if values.null_count() > cells.null_count():
        unread = trim(cells.filter(values.is_null()).unique().drop_nulls())
        if not all(map(is_quantity_gap, unread)):
            stripped = cells.str.strip_chars(SPACE)
            return None if stripped.equals(cells) else _read_plainly(stripped, sample, given, known)
    if not known and _has_leading_zero(cells, sample):
        return None
    return replace(reading, values=nan_as_gap(values))


def _has_leading_zero(cells: pl.Series, sample: list[str]) -> bool:
    if len(sample) == cells.count():
        return _LEADING_ZERO_LINE.search("\n".join(sample)) is not None
    padded = (cells >= "00") & (cells < "0:")  # a zero and then a digit, found without a pattern
    return padded.any() and cells.filter(padded).str.contains(_LEADING_ZERO).any()


def _expand(cells: pl.Series, spellings: pl.Series, values: pl.Series) -> pl.Series:
    """Each cell's value, given that of each distinct spelling."""
    if spellings.is_empty():
        return pl.repeat(None, len(cells), dtype=values.dtype, eager=True)
    if len(spellings) == len(cells) and spellings.equals(cells):
        return values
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
