"""The words that stand for a missing value."""

from collections.abc import Iterable
from itertools import islice, product

from nearkin.tables.text.spelling import Spelling

# A byte-order mark, zero-width spaces and NULs pad cells as invisibly as spaces do.
SPACE = " \t\r\n\x00\x0b\x0c\x1a\u00a0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
FULL_WIDTH = "^[ -~]*[\uff01-\uff5e][ -~\u3000\uff01-\uff5e]*$"  # Latin text, some of it typed wide
SPREADSHEET_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
# The trimmed cells that are gaps among numbers, dates and booleans.
GAP_WORDS = {
    *("", "?", "-", "#N/A", "<NA>", "\\N", "NaT", "n.a.", ".", "--", "–", "—"),
    *(
        "".join(cased)
        for word in ("na", "n/a", "nan", "null")
        for cased in product(*zip(word, word.upper(), strict=True))
    ),
}
_NAMES = ("Na", "Nan", "Null")  # sodium, and people


def is_gap_word(word: str, spelling: Spelling) -> bool:
    """Whether a trimmed cell is a gap in a column so spelled. Among text, signs such as ? are values."""
    if word.upper() in spelling.kept or spelling.holds in ("other", "categories"):
        return False
    if spelling.holds != "text":
        return word in GAP_WORDS or word in SPREADSHEET_ERRORS
    return not word or (word in GAP_WORDS and any(map(str.isalpha, word)) and word not in _NAMES)


def text_spelling(words: Iterable[str]) -> Spelling:
    """For a column of these distinct words. Among two-letter codes, NA is a value, such as Namibia."""
    others = [word for word in islice(words, 1000) if word not in GAP_WORDS]
    codes = [word for word in others if len(word) == 2 and word.isalpha()]
    # A stray spelling among many codes does not change what the column is.
    are_codes = any(map(str.isupper, codes)) and len(codes) >= 0.9 * len(others)
    return Spelling("text", kept=("NA",) if are_codes else ())
