"""Numbers as people write them: decimal commas, thousands marks, signs, currencies and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.tables.text.spelling import Parsed, Spelling, joined, shapes_of

_CURRENCY = "(?:US|AU?|CA?|NZ|HK|R|S)?[$]|[€£¥₹₩₽₺₪฿₫₱₦元円]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr|zł|Kč"
_MEASURES = (
    "[kmμ]?g|lbs?|oz|[kcmμn]?m[23]?|in|ft|mi|[mdc]?[lL]|ms|sec|min|h|°[CF]?|k?Wh?|[kMG]?Hz|[kKMGT]B|kcal|"
    "km/h|m/s|mph|mpg|hp|bpm|ppm|mmHg|sq ?ft|(?:second|minute|hour|hr|day|week|month|year|yr)s?"
)
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
# By decimal mark: digits with any exponent, or else in groups of thousands (or in India, of hundreds).
_DIGITS = {
    ".": rf"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}|"
    r"(?:[1-9][0-9]{0,2}(?:[, '’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?",
    ",": f"(?:[0-9]+(?:,[0-9]+)?|,[0-9]+){_EXPONENT}|[1-9][0-9]{{0,2}}(?:[. '’][0-9]{{3}})+(?:,[0-9]+)?",
}
_INFINITY = "(?ai:inf|infinity)"
_FRACTION = re.compile("[¼-¾⅐-⅞]|[0-9][²³¹⁰-⁹]")
_UNIT = re.compile(
    rf"[-+( ]*({_CURRENCY}).*\d.*|[-+( ]*[\d.,'’ ]+{_EXPONENT} ?(%|{_CURRENCY}|{_MEASURES})[-)]?"
)
_UNIT_MARK = "¤"  # stands for the column's unit once that is known


def _pattern(digits: str, before: str, after: str) -> str:
    """A number with its sign in front, behind, or as accountants' brackets."""
    before, after = f"(?:(?:{before}) ?)?" * bool(before), f"(?: ?(?:{after}))?"
    bare = f"{before}(?:{digits}|{_INFINITY}){after}"
    return rf"[-+]? ?{bare}|{before}[-+](?:{digits})|{bare}-|{before}\({bare}\){after}"


_ANY_NUMBER = _pattern("|".join(_DIGITS.values()), _CURRENCY, f"%|{_CURRENCY}|{_MEASURES}")


def is_number(cell: str) -> bool:
    """Whether a trimmed cell is a number, with either decimal mark and any unit."""
    return re.fullmatch(_ANY_NUMBER, _plain(cell)) is not None


def _plain(cell: str) -> str:
    """With full-width characters and typographic minus signs in ASCII."""
    if cell.isascii() or _FRACTION.search(cell):  # these would run into the digits before them
        return cell
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")


def read_numbers(cells: Sequence[str], given: Spelling) -> Parsed:
    """Read trimmed cells, with the unit and decimal mark that are given, or else that most of them show."""
    if not (lines := joined(cells)).isascii():
        lines = joined(cells := list(map(_plain, cells)))
    unit = _common_unit(cells[:: len(cells) // 200 + 1]) if given.unit is None else given.unit
    if unit:
        spelled = f"{re.escape(unit.removesuffix('s'))}s?(?![a-z])" if unit.isalpha() else re.escape(unit)
        lines = re.sub(spelled, _UNIT_MARK, lines)
    shapes, codes = shapes_of(lines, b"23456789")

    def matching(pattern: str) -> NDArray[np.bool_]:
        match = re.compile(pattern).fullmatch
        return np.array([match(shape) is not None for shape in shapes])[codes]

    before = _UNIT_MARK * _is_currency(unit)
    fits = {mark: matching(_pattern(digits, before, _UNIT_MARK)) for mark, digits in _DIGITS.items()}
    points, commas = (np.count_nonzero(fits[mark] & ~fits[other]) for mark, other in (".,", ",."))
    shown = given.decimal or (None if points == commas == 0 else "." if points >= commas else ",")
    is_read = fits[shown or "."]
    if given.unit is None and not unit and len(cells) >= 200 and not is_read.all():
        # The sample may have missed the few cells that have a currency.
        unread = sorted(compress(cells, (~is_read).tolist()))
        if _is_currency(missed := _common_unit(unread[:: len(unread) // 200 + 1])):
            return read_numbers(cells, replace(given, unit=missed))
    doubts = np.flatnonzero(is_read & matching(".*[0-9][.,][0-9].*") & (not shown))

    bare = [cell.strip(f"()+- {_UNIT_MARK}") for cell in compress(lines.split("\n"), is_read.tolist())]
    marks = str.maketrans(",", ".", " '’.") if shown == "," else str.maketrans("", "", " '’,")
    numbers = _values("\n".join(bare).translate(marks), matching("[^0-9]*[-(].*|.*-")[is_read], unit == "%")
    values = np.zeros(len(cells), numbers.dtype)
    values[is_read] = numbers
    if unit == "%":
        is_read &= matching(f".*{_UNIT_MARK}.*") | (values == 0)
    notice = f'read as numbers, without their "{unit}"' if unit not in ("", "%") and not before else None
    doubt = int(doubts[0]) if len(doubts) else None
    return Parsed(Spelling("numbers", shown, unit), values, is_read, doubt=doubt, notice=notice)


def _is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def _common_unit(sample: Sequence[str]) -> str:
    """The commonest unit, if most cells have one. A currency changes no number, so a few are enough."""
    units = Counter(found[1] or found[2] for cell in sample if (found := _UNIT.fullmatch(cell)))
    unit = max(units, key=units.__getitem__, default="")
    return unit if _is_currency(unit) or 2 * units.total() >= len(sample) else ""


def _values(lines: str, is_negative: NDArray[np.bool_], is_percent: bool) -> NDArray[Any]:
    """From lines of bare digits. Whole numbers are never rounded: those beyond 64 bits stay text."""
    digits = lines.split()
    if is_percent:  # shifting the exponent rounds once, so 12.3% is the same number as 0.123
        shares = [float(f"{n}e-2") if n.replace(".", "").isdecimal() else float(n) / 100 for n in digits]
        values = np.array(shares)
    elif re.search("[^0-9\n]", lines):
        values = np.array(digits, np.float64)
    else:
        signed = [f"-{n}" if minus else n for n, minus in zip(digits, is_negative.tolist(), strict=True)]
        for dtype in (np.int64, np.uint64):
            with suppress(OverflowError, ValueError):
                return np.array(list(map(int, signed)), dtype)
        return np.array(signed, object)
    return np.where(is_negative, -values, values)
