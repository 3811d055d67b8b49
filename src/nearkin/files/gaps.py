"""The words that stand for a missing value."""

import math

import polars as pl

from nearkin.tables.parsing import is_gap_word

_OTHER_GAPS = ("#N/A", "<NA>", "\\N", "NaT", "n.a.", ".", "--", "–", "—")
_NAMES = ("Na", "Nan", "Null")  # sodium, and people
SPREADSHEET_ERROR = r"^#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$"


def is_quantity_gap(word: str) -> bool:
    """Whether a trimmed cell is a gap among numbers, dates or booleans."""
    return len(word) < 5 and not word[-1:].isdigit() and (is_gap_word(word) or word in _OTHER_GAPS)


def quantity_gaps(spellings: pl.Series) -> list[str]:
    """Those of these trimmed cells that are such gaps."""
    if len(spellings) > 100:
        spellings = spellings.filter(spellings.str.contains(r"^[^0-9]{0,4}$")).unique()
    return list(filter(is_quantity_gap, spellings.to_list()))


def text_gaps(spellings: pl.Series, has_na_code: bool) -> list[str]:
    """Those that are gaps among text, where signs such as ? and - are values."""
    return [
        word
        for word in quantity_gaps(spellings)
        if (not word or any(map(str.isalpha, word)))
        and word not in _NAMES
        and not (has_na_code and word.upper() == "NA")
    ]


def nan_as_gap(values: pl.Series) -> pl.Series:
    """Any column, with null for NaN."""
    # The sum is the quickest test, on a short column as on a long one.
    may_have_nan = values.dtype.is_float() and math.isnan(values.sum())
    return values.fill_nan(None) if may_have_nan else values


def is_na_a_code(spellings: pl.Series) -> bool:
    """Whether NA would be one of these values, as it is among the two-letter codes of countries."""
    others = [word for word in spellings.head(1000).to_list() if not is_quantity_gap(word)]
    codes = [word for word in others if len(word) == 2 and word.isalpha()]
    # A stray spelling among many codes does not change what the column is.
    return any(map(str.isupper, codes)) and len(codes) >= 0.9 * len(others)
