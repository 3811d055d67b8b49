"""Read labels such as "20-29", "70+", "under 18" and "(0, 5]" as the stretches of numbers that they cover."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

Stretch = tuple[float, float]  # its lowest and highest number

_CURRENCY = "[$€£¥₹]"
_NUMBER = re.compile(
    rf"(?P<minus>(?:^|(?<=[-<>=(])|(?<=[a-z<>=-] ))-)?(?P<currency>{_CURRENCY} ?)?"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:[,. ']\d{3})+(?!\d))(?P<cents>\.\d+)?|(?P<plain>\d+(?:[.,]\d+)?|\.\d+))"
    r"(?:st\b|nd\b|rd\b|th\b| ?(?P<size>k|thousand|million|billion|bn|(?(currency)m|k))\b)?"
)
_SIZES = {None: 1, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_END = r" ?([-+]?(?:inf|[\d.]+(?:e[-+]?\d+)?)) ?"
_BRACKETED = re.compile(rf"([(\[]){_END}[,;]{_END}([)\]])")  # as pandas and R write their bins
_LESS = "less|fewer|lower|younger|shorter|smaller|earlier"
_MORE = "more|greater|higher|older|longer|larger|later"
_UNDER = rf"<|\b(?:(?:{_LESS}) than|under|below|before|lt)\b"
# The words before a lone number, or after it, that open its band. Those with * leave the number itself out.
_BEFORE = {
    "down": r"<=|=<|\b(?:up ?to|at most|no more than|within|le)\b",
    "down*": _UNDER,
    "up": r">=|=>|\b(?:at least|ge)\b",
    "up*": rf">|\b(?:(?:{_MORE}) than|over|above|after|gt)\b",
}
_AFTER = {
    "down": rf"\b(?:(?:or|and|&) ?)?(?:{_LESS}|under|below)\b",
    "up": rf"\+|^ ?-$|\b(?:(?:or|and|&) ?)?(?:{_MORE}|over|above|up|plus)\b",
}
_JOINER = re.compile(
    rf"(?:-+|~|\.\.|\b(?:up to|to|t|through|thru|and|or|but|bis)\b) ?(?P<under>{_UNDER})? ?$"
)
_FILLERS = {"from", "between", "age", "aged", "old", "of", "a"}
_SHORT = {
    "yr": "year",
    "y": "year",
    "mo": "month",
    "mth": "month",
    "wk": "week",
    "hr": "hour",
    "min": "minute",
}
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30.4375, "year": 365.25}
_ZERO = ("none", "never", "zero")


class _Band(NamedTuple):
    low: float
    high: float
    units: tuple[str, str] = ("", "")  # the words around each of the two
    excludes: tuple[bool, bool] = (False, False)


def read_bands(labels: Sequence[str]) -> list[Stretch] | None:
    """The stretch of each label, or None unless all are bands of one unit. Labels are in lower case.

    Examples
    --------
    >>> read_bands(["$10,000 to $19,999", "$20k+"])
    [(10000.0, 19999.0), (20000.0, inf)]
    """
    bands = []
    for label in labels:
        if (band := _band(label)) is None:
            return None
        bands.append(band)
    counted = [band for band, label in zip(bands, labels, strict=True) if label not in _ZERO]
    ends = [end for band in counted for end in band[:2] if math.isfinite(end)]
    if all(band.low == band.high for band in bands):
        # Bare numbers are quantities, and "12a" and "site 3" are codes. "2 doses" has an order.
        if not all(re.match(r"[\d.]+[ _]?(?:[a-z]{3}|(?:st|nd|rd|th|(?<=0)s)\b)", label) for label in labels):
            return None
    elif len(counted) < len(bands) and min(ends, default=0) > 1:  # "None" beside "18-29" is no age
        return None
    if (scales := _scales(bands)) is None:
        return None
    stretches = [_stretch(band, scales) for band in bands]
    if min(ends, default=0) >= 0 and any(low == -math.inf for low, _ in stretches):
        return [
            (-math.inf, 0) if stretch == (0, 0) else stretch for stretch in stretches
        ]  # 0, then "under 5"
    return stretches


def _scales(bands: list[_Band]) -> dict[str, float] | None:
    """The size of each unit. Only lengths of time may be mixed, as in "6-11 months" and "1-2 years"."""
    units = {unit for band in bands if band[:2] != (0, 0) for unit in band.units}
    if len(units - {""}) <= 1:
        return {}
    lengths = {unit: _DAYS.get(unit.removesuffix(" ago"), 0) for unit in units}
    return lengths if all(lengths.values()) else None


def _stretch(band: _Band, scales: dict[str, float]) -> Stretch:
    low, high = band.low * scales.get(band.units[0], 1), band.high * scales.get(band.units[1], 1)
    return (
        math.nextafter(low, math.inf) if band.excludes[0] and math.isfinite(low) else low,
        math.nextafter(high, -math.inf) if band.excludes[1] and math.isfinite(high) else high,
    )


@lru_cache(maxsize=1024)  # the levels are read again for each new value of a query
def _band(label: str) -> _Band | None:
    if label in _ZERO:
        return _Band(0, 0)
    if found := _BRACKETED.fullmatch(label):
        try:
            band = _Band(float(found[2]), float(found[3]), excludes=(found[1] == "(", found[4] == ")"))
        except ValueError:
            return None
        return band if band.low < band.high else None
    label = re.sub(r"(?<=\d)_(?=\d)", "-", label).replace("_", " ").replace("≤", "<=").replace("≥", ">=")
    match list(_NUMBER.finditer(label)):
        case [only] if not label[: only.start()].endswith("-"):
            return _around_one(label[: only.start()], _value(only), label[only.end() :])
        case [first, second]:
            return _between_two(label, first, second)
    return None


def _around_one(before: str, value: float, after: str) -> _Band:
    side = ""
    if opening := next((pair for pair in _BEFORE.items() if re.search(pair[1], before)), None):
        side, before = opening[0], re.sub(opening[1], " ", before)
    elif opening := next((pair for pair in _AFTER.items() if re.search(pair[1], after)), None):
        side, after = opening[0], re.sub(opening[1], " ", after)
    low, high = -math.inf if "down" in side else value, math.inf if "up" in side else value
    unit = _unit(f"{before} {after}")
    return _Band(low, high, (unit, unit), (side == "up*", side == "down*"))


def _between_two(label: str, first: re.Match[str], second: re.Match[str]) -> _Band | None:
    before, between = label[: first.start()], label[first.end() : second.start()]
    if not (joiner := _JOINER.search(between)):
        return None
    low, high = _value(first), _value(second)
    if not first["size"] and low * _SIZES[second["size"]] < high:  # 10-20k
        low *= _SIZES[second["size"]]
    if re.fullmatch(r"(?:1[89]|20)\d\d-\d\d", label):  # 1960-64
        high = low + (high - low) % 100
    before, is_over = re.subn(_BEFORE["up*"], " ", before)
    own, unit = _unit(between[: joiner.start()]), _unit(f"{before} {label[second.end() :]}")
    if own in unit:
        own = unit
    band = _Band(low, high, (own, unit), (bool(is_over), bool(joiner["under"])))
    return band if low * _DAYS.get(own, 1) < high * _DAYS.get(unit, 1) else None


def _value(number: re.Match[str]) -> float:
    grouped = number["grouped"] and re.sub(r"\D", "", number["grouped"]) + (number["cents"] or "")
    value = float(grouped or number["plain"].replace(",", ".")) * _SIZES[number["size"]]
    return -value if number["minus"] else value


def _unit(text: str) -> str:
    """The words of a text, in the singular and without those that say nothing."""
    words = [word.removesuffix("s") or word for word in re.findall(r"[^\W\d]+|[/%]", text)]
    return " ".join(_SHORT.get(word, word) for word in words if word not in _FILLERS)
