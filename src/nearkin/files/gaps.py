"""The words that stand for a missing value."""

import polars as pl

from nearkin.columns.parsing import is_gap_word

_FROM_PROGRAMS = ("#N/A", "<NA>", "\\N", "NaT")
_AMONG_QUANTITIES = (".", "--", "–", "—", "n.a.")
_NAMES = ("Na", "Nan", "Null")  # sodium, and people
SPREADSHEET_ERROR = r"^#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$"


def quantity_gaps(spellings: pl.Series) -> list[str]:
    """Those of these trimmed cells that are gaps among numbers, dates or booleans."""
    short = spellings.filter(spellings.str.contains(r"^[^0-9]{0,4}$")).unique()
    return [word for word in short if is_gap_word(word) or word in _FROM_PROGRAMS + _AMONG_QUANTITIES]


def text_gaps(spellings: pl.Series, has_na_code: bool) -> list[str]:
    """Those that are gaps among text, where signs such as ? and - are values."""
    return [
        word
        for word in quantity_gaps(spellings)
        if (not word or any(map(str.isalpha, word)))
        and word not in _NAMES
        and not (has_na_code and word.upper() == "NA")
    ]


def is_na_a_code(spellings: pl.Series) -> bool:
    """Whether NA would be one of these values, as it is among the two-letter codes of countries."""
    others = spellings.filter(~spellings.is_in(quantity_gaps(spellings)))
    is_code = others.str.contains("^[A-Za-z]{2}$")
    # A stray spelling among many codes does not change what the column is.
    return bool(others.str.contains("^[A-Z]{2}$").any() and is_code.sum() >= 0.9 * len(others))
