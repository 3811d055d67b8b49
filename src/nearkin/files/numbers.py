"""Numbers as people write them: decimal commas, thousands marks, signs, currencies and units."""

import re
from collections import Counter

import polars as pl

from nearkin.files.cells import is_ascii, spread_sample
from nearkin.files.formats import ColumnFormat, Conventions, Reading

_CURRENCY = "(?:US|AU?|CA?|NZ|HK|R|S)?[$]|[€£¥₹₩₽₺₪฿₫₱₦元円]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr|zł|Kč"
_MEASURES = (
    "[kmμ]?g|lbs?|oz|[kcmμn]?m[23]?|in|ft|mi|[mdc]?[lL]|ms|sec|min|h|°[CF]?|k?Wh?|[kMG]?Hz|[kKMGT]B|kcal|"
    "km/h|m/s|mph|mpg|hp|bpm|ppm|mmHg|sq ?ft|(?:second|minute|hour|hr|day|week|month|year|yr)s?"
)
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_DIGITS = {
    ".": "(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[, '’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"
    rf"(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}",
    ",": f"(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[. '’][0-9]{{3}})+)(?:,[0-9]+)?|,[0-9]+){_EXPONENT}",
}
_EITHER_MARK = "^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_PLAIN_LINES = re.compile(f"(?:[-+]?(?:[0-9]+(?:[.,][0-9]+)?{_EXPONENT}|inf)\n)*")
_INFINITY = "(?i:inf|infinity)"


def _spelling(digits: str, before: str, after: str) -> str:
    """A number with its sign in front, behind, or as accountants' brackets."""
    before, after = (f"(?:(?:{before}) ?)?" if before else ""), (f"(?: ?(?:{after}))?" if after else "")
    bare = f"{before}(?:{digits}){after}"
    return rf"^(?:[-+]? ?{bare}|{before}[-+](?:{digits})|{bare}-|{before}\({bare}\){after})$"


ANY_NUMBER = _spelling("|".join([*_DIGITS.values(), _INFINITY]), _CURRENCY, f"%|{_CURRENCY}|{_MEASURES}")
_UNIT = re.compile(
    rf"[-+( ]*({_CURRENCY}).*\d.*|[-+( ]*[\d.,'’ ]+{_EXPONENT} ?(%|{_CURRENCY}|{_MEASURES})[-)]?"
)


def is_currency(unit: str) -> bool:
    """Whether a unit is money."""
    return bool(re.fullmatch(_CURRENCY, unit))


def plain_forms(cells: pl.Series) -> pl.Series:
    """Tidy cells, with full-width characters and typographic minus signs in ASCII."""
    if is_ascii(cells):
        return cells
    fractions = cells.str.contains("[¼-¾⅐-⅞]|[0-9][²³¹⁰-⁹]")  # these would run into the digits before them
    plain = cells.str.normalize("NFKC").str.replace_all("[−–]", "-")
    return cells.zip_with(fractions.fill_null(False), plain)


def read_plain_numbers(cells: pl.Series, sample: list[str], given: Conventions) -> Reading | None:
    """Cast a column if its `sample` is numbers as programs write them. Other cells become null."""
    text = "\n".join(sample) + "\n"
    if not _PLAIN_LINES.fullmatch(text):
        return None
    if not re.search("[.,eEf]", text):
        return Reading(cells.cast(pl.Int64, strict=False), ColumnFormat("numbers"))
    mark = "," if "," in text else "."
    if given.decimal not in (None, mark) or (mark == "," and cells.str.contains(".", literal=True).any()):
        return None
    values = (cells if mark == "." else cells.str.replace(",", ".", literal=True)).cast(
        pl.Float64, strict=False
    )
    if given.points_are_decimal and mark == ".":
        return Reading(values, ColumnFormat("numbers"))
    if given.decimal or any(mark in cell and not re.match(_EITHER_MARK, cell) for cell in sample):
        return Reading(values, ColumnFormat("numbers", mark))
    has_mark = cells.str.contains(mark, literal=True) & values.is_not_null()
    if (has_mark & ~cells.str.contains(_EITHER_MARK)).any():
        return Reading(values, ColumnFormat("numbers", mark))
    return Reading(values, ColumnFormat("numbers"), doubt=has_mark.index_of(True), assumed=mark)


def read_numbers(spellings: pl.Series, given: Conventions) -> Reading:
    """Read distinct, trimmed cells, with the decimal mark that is given or else that most of them show."""
    texts = plain_forms(spellings)
    unit = _common_unit(spread_sample(texts))
    sign = re.escape(unit.removesuffix("s")).replace("\\ ", " ") + ("s?" if unit.isalpha() else "")
    before = sign if is_currency(unit) else ""
    fits = {
        mark: texts.str.contains(_spelling(f"{digits}|{_INFINITY}", before, sign))
        for mark, digits in _DIGITS.items()
    }
    points, commas = (int((fits[mark] & ~fits[other]).sum()) for mark, other in (".,", ",."))
    shown = given.decimal or (None if points == commas == 0 else "." if points >= commas else ",")
    mark = shown or "."
    valid = fits[mark]
    doubt = None if shown else (valid & texts.str.contains("[0-9][.,][0-9]")).index_of(True)

    digits = (texts.str.replace(sign, "") if unit else texts).str.strip_chars("()+- ")
    digits = digits.str.replace_many(
        [" ", "'", "’", "," if mark == "." else ".", mark], ["", "", "", "", "."]
    )
    is_negative = texts.str.contains(r"^[^0-9]*[-(]|-$")
    digits = ("-" + digits).zip_with(is_negative, digits).set(~valid, None)
    values = _exact_values(digits)
    if unit == "%":
        # Shifting the exponent rounds once, so 12.3% is the same number as 0.123.
        shifted = (
            (digits + "e-2")
            .cast(pl.Float64, strict=False)
            .fill_null(digits.cast(pl.Float64, strict=False) / 100)
        )
        values = shifted.set(~texts.str.contains("%") & (shifted != 0).fill_null(False), None)
    notice = f'is read as numbers, without their "{unit}"' if unit not in ("", "%") and not before else None
    return Reading(values, ColumnFormat("numbers", shown, unit), doubt=doubt, assumed=mark, notice=notice)


def _common_unit(sample: pl.Series) -> str:
    """The commonest unit, if most cells have one. A currency changes no number, so a few are enough."""
    units = Counter(found[1] or found[2] for text in sample if (found := _UNIT.fullmatch(text)))
    if not units:
        return ""
    unit = units.most_common(1)[0][0]
    return unit if is_currency(unit) or 2 * units.total() >= len(sample) else ""


def _exact_values(digits: pl.Series) -> pl.Series:
    """Whole numbers are never rounded: those beyond 64 bits stay as their digits."""
    if digits.str.contains("[^-0-9]").any():
        return digits.cast(pl.Float64, strict=False).fill_nan(None)
    for dtype in (pl.Int64, pl.UInt64):
        if (values := digits.cast(dtype, strict=False)).null_count() == digits.null_count():
            return values
    return digits
