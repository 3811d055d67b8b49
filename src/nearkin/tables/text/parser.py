"""Decide what a column of text holds, and read it as that."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.base.arrays import Integers
from nearkin.tables.headers import clue_in, names_codes
from nearkin.tables.levels import folded, truth
from nearkin.tables.orders import MOST_LABELS, find_order
from nearkin.tables.text.dates import read_moments, share_of_dates
from nearkin.tables.text.gaps import GAP_WORDS, SPACE, SPREADSHEET_ERRORS
from nearkin.tables.text.numbers import is_number, read_numbers
from nearkin.tables.text.spelling import Parsed, Spelling, joined

SINGULAR = {
    "numbers": "a number",
    "dates": "a date",
    "zoned dates": "a date with a time zone",
    "months": "a month",
    "times": "a time of day",
    "zoned times": "a time of day with a time zone",
    "durations": "a duration",
    "booleans": "yes or no",
}
SAMPLE_CELLS = 200  # enough to guess from; every cell is then checked
# Words are strays in a column of numbers up to this share of it, or up to this many different ones.
STRAY_SHARE, STRAY_WORDS = 0.1, 3
LEADING_ZERO = r"(?m)^0[0-9]+(?:\.[0-9]+)?$"
_PLAIN_LINES = re.compile(r"(?:[-+]?(?:[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?|inf)\n)+")
COULD_BE_QUANTITY = re.compile(r"^\W*\d|^\W*\w{1,3}[^\w-]+\d|^[A-Z]{3}\d|\d{4}")
_COMPACT_DATE = re.compile("(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]")
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")  # no postal code, as under "income_by_home_zip"
_TEXT = Parsed(Spelling("text"))


def filled(cells: Iterable[str]) -> list[str]:
    """The cells that are not gaps, trimmed."""
    words = [cell.strip(SPACE) for cell in cells]
    return [word for word in words if word not in GAP_WORDS]


def are_plain_numbers(sample: Sequence[str]) -> bool:
    """Whether these are all numbers as programs write them."""
    return _PLAIN_LINES.fullmatch("\n".join(sample) + "\n") is not None


def guess(name: Hashable, sample: list[str]) -> str:
    """What a column may hold, from its name and some of its `filled` cells."""
    sample = [word for word in sample if word not in SPREADSHEET_ERRORS]
    if not sample or (clue_in(name) == "postal" and not any(map(_FRACTION.fullmatch, sample))):
        return "text"
    if all(map(_COMPACT_DATE.fullmatch, sample)) and clue_in(name) != "identifier":
        return "compact dates"
    if are_plain_numbers(sample):
        return "numbers"
    if set(map(folded, set(sample))) <= {"yes", "no", "true", "false"}:
        return "text" if set(sample) == {"NO"} else "booleans"  # Norway
    if sum(map(bool, map(COULD_BE_QUANTITY.search, sample))) < len(sample) / 3:
        return "text"
    if sum(map(is_number, sample)) >= len(sample) / 3:
        return "numbers"
    if not any(re.search(r"\d\d", word) for word in sample):
        return "text"
    if share_of_dates(sample) >= 1 / 3:
        return "dates"
    # These are so like codes and ranges that every cell must be one.
    holds = "times" if ":" in sample[0] else "months"
    return holds if read_moments(sample, Spelling(holds)).is_read.all() else "text"


def parse(cells: Sequence[str], given: Spelling) -> Parsed:
    """Read distinct cells as what `given` holds. What it leaves open is settled by the cells."""
    words = [cell.strip(SPACE) for cell in cells] or [""]
    if given.holds == "numbers":
        parsed = read_numbers(words, given)
    elif given.holds in ("dates", "months", "times"):
        parsed = read_moments(words, given)
    else:  # booleans, or durations, which text cannot spell
        truths = [truth(word) if given.holds == "booleans" else None for word in words]
        parsed = Parsed(given, np.array(truths, bool), np.array([each is not None for each in truths]))
    unread = [at for at in np.flatnonzero(~parsed.is_read).tolist() if words[at] not in GAP_WORDS]
    errors = [at for at in unread if words[at] in SPREADSHEET_ERRORS]
    return replace(parsed, misfits=sorted({*unread} - {*errors}), errors=errors)


def parse_guessed(name: Hashable, cells: Sequence[str], counts: Integers, given: Spelling) -> Parsed:
    """As `parse`, for what `guess` said. The result holds "text" if the cells do not bear that out.

    `counts` are the rows that have each cell.
    """
    if given.holds == "compact dates":
        parsed = parse(cells, replace(given, holds="dates"))
        is_named = re.search("(?i)date|day|born|birth|dob", str(name))
        if not parsed.misfits and (is_named or len(set(filled(cells))) >= 10):
            return replace(
                parsed, notice=f"read as dates, since all its numbers are like {min(filled(cells))}"
            )
        given = replace(given, holds="numbers")
    if given.holds == "numbers" and re.search(LEADING_ZERO, joined([cell.strip(SPACE) for cell in cells])):
        return _TEXT
    parsed = parse(cells, given)
    if not parsed.misfits:
        return parsed
    if given.holds not in ("numbers", "dates"):
        return _TEXT
    if given.holds == "numbers" and _are_labels(name, cells, counts, parsed):
        return _TEXT
    if _are_strays(cells, counts, parsed):
        return parsed
    is_mostly_read = counts[parsed.misfits].sum() < counts[parsed.is_read].sum()
    notice = f"it mixes {given.holds} with much other text, so it is read as text"
    return replace(_TEXT, notice=notice) if is_mostly_read else _TEXT


def _are_labels(name: Hashable, cells: Sequence[str], counts: Integers, parsed: Parsed) -> bool:
    """Whether whole numbers and the misfits among them are ids, as 14 and 15A, or bands, as 2 and 3+."""
    if parsed.values.dtype.kind == "f":
        return False
    if names_codes(name):
        return all(re.search(r"\d", cells[at]) for at in parsed.misfits)
    if len(cells) > MOST_LABELS:
        return False
    return (
        find_order({cell: rows for cell, rows in zip(cells, counts, strict=True) if filled([cell])})
        is not None
    )


def _are_strays(cells: Sequence[str], counts: Integers, parsed: Parsed) -> bool:
    """Whether the misfits are faults in a column of numbers or dates, rather than signs that it is text."""
    is_numeric = parsed.spelling.holds == "numbers"
    words = [at for at in parsed.misfits if not (is_numeric and is_number(cells[at].strip(SPACE)))]
    fitting, stray = counts[parsed.is_read].sum(), counts[words].sum()
    if stray <= STRAY_SHARE * (fitting + stray):
        return bool(fitting)
    if fitting < max(2, stray) or len({cells[at].strip(SPACE) for at in words}) > STRAY_WORDS:
        return False
    return bool(stray <= 2 or len(np.unique(parsed.values[parsed.is_read])) > 12)  # unlike 1, 2, 3 and "4+"


def choices_of(spellings: Iterable[Spelling], field: str) -> set[Any]:
    """The decimal marks, or the orders of day and month, that these columns have settled on."""
    return {getattr(each, field) for each in spellings} - {None}
