"""Dates, months and times of day in their usual spellings."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers
from nearkin.tables.text.spelling import Parsed, Spelling, joined, shapes_of

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ANY_MONTH = "|".join(_MONTHS)
# These take out weekdays, the ends of long month names, the "th" of 4th, and commas.
_SIMPLIFYING = {
    r"(?m)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ": "",
    rf"\b({_ANY_MONTH})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?": r"\1",
    r"(?<=[0-9])(?:st|nd|rd|th|\.)(?= [a-z0-9]{3}|,)": "",
    "[, ]+(?:of |at )?": " ",
}

# The patterns see shapes, in which every digit is 1. `first` and `second` are day and month, either way.
_YEAR, _SHORT_YEAR, _NAME = "(?P<year>1111)", "(?P<short_year>11)", f"(?P<name>{_ANY_MONTH})"
_MONTH, _DAY, _FIRST, _SECOND = (f"(?P<{field}>11?)" for field in ("month", "day", "first", "second"))
_DAYS = (
    f"{_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}",
    f"{_FIRST}(?P<mark>[-/]){_SECOND}(?P=mark){_YEAR}",
    f"{_FIRST}/{_SECOND}/{_SHORT_YEAR}",
    f"(?P<first>11)-(?P<second>11)-{_SHORT_YEAR}",
    rf"{_DAY}\. ?{_MONTH}[. ] ?{_YEAR}",  # with points, the day always comes first
    rf"(?P<day>11)\.(?P<month>11)\.{_SHORT_YEAR}",
    f"{_DAY}(?P<mark>[- /]?){_NAME}(?P=mark){_YEAR}",
    f"{_DAY}(?P<mark>[- /]){_NAME}(?P=mark){_SHORT_YEAR}",
    f"{_NAME}(?P<mark>[- ]){_DAY}(?P=mark){_YEAR}",
    f"{_YEAR}(?P<mark>[- ]){_NAME}(?P=mark){_DAY}",
    f"{_YEAR}年{_MONTH}月{_DAY}日",
    f"(?P<compact>){_YEAR}(?P<month>11)(?P<day>11)",
)
_CLOCK = (
    r"(?P<hour>11?):(?P<minute>11)(?::(?P<seconds>11)(?:\.(?P<fraction>1{1,6})1*)?)?(?: ?(?P<half>[ap])m|"
    "(?P<zone>z| utc| gmt| ?(?P<sign>[-+])(?P<zone_hour>11)(?::?(?P<zone_minute>11))?))?"
)
_PATTERNS = {
    "dates": [f"{day}(?:[ t]{_CLOCK})?" for day in _DAYS],
    "months": [f"{_YEAR}[-/](?:(?P<month>11)|{_NAME})", f"(?:(?P<month>11)|{_NAME})[-/ ]{_YEAR}"],
    "times": [_CLOCK],
}
_YEARS = {"dates": (1, 9999), "months": (1000, 2999), "times": (1970, 1970), "compact": (1900, 2099)}


@functools.lru_cache(1024)
def _match(holds: str, shape: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, shape) for pattern in _PATTERNS[holds])), None)


def _shapes(cells: Sequence[str]) -> tuple[str, list[str], Integers]:
    """The cells as simplified lines, with their shapes."""
    shapes, codes = shapes_of(lines := joined(cells).lower(), b"023456789")
    if not re.search(f"(?m){_ANY_MONTH}|^[a-z]|,|  ", "\n".join(shapes)):
        return lines, shapes, codes
    for pattern, replacement in _SIMPLIFYING.items():
        lines = re.sub(pattern, replacement, lines)
    return lines, *shapes_of(lines, b"023456789")


def share_of_dates(cells: Sequence[str]) -> float:
    """The share of these trimmed cells that look like a date, whether or not the calendar has it."""
    _, shapes, codes = _shapes(cells)
    return float(np.array([_match("dates", shape) is not None for shape in shapes])[codes].mean())


def read_moments(cells: Sequence[str], given: Spelling) -> Parsed:
    """Read trimmed cells as what `given` holds. A month is its first day, and a time with a zone is in UTC.

    Day and month are in the order that is given, or else that most cells show.
    """
    holds = given.holds
    lines, shapes, codes = _shapes(cells)
    # Each character's value as a digit, and where each cell starts among them.
    digits = np.frombuffer(lines.encode("ascii", "replace"), np.uint8) - np.uint8(ord("0"))
    lengths = np.array([len(shape) + 1 for shape in shapes])[codes]
    starts = np.cumsum(lengths) - lengths
    # Every cell is read both with the day first and with the month first.
    by_day, by_month = np.full((2, len(cells)), np.datetime64("NaT", "us"))
    has_zone = np.zeros(len(cells), bool)
    notice = None
    for number, shape in enumerate(shapes):
        if match := _match(holds, shape):
            rows, found = np.flatnonzero(codes == number), match.groupdict()
            by_day[rows], by_month[rows] = _both_ways(match, digits, starts[rows], holds)
            has_zone[rows] = bool(found.get("zone"))
            if "short_year" in found:
                notice = "its two-digit years are read as 1970 to 2069"
    day_first, no_day, no_month = given.day_first, np.isnat(by_day), np.isnat(by_month)
    if day_first is None and (no_day != no_month).any():
        day_first = bool(no_day.sum() <= no_month.sum())
    doubts = np.flatnonzero((by_day != by_month) & ~no_day & (day_first is None))
    values = by_month if day_first is False else by_day
    is_read, doubt = ~np.isnat(values), int(doubts[0]) if len(doubts) else None
    if holds == "times":  # a zone may have moved it into another day
        values = (values.view(np.int64) % (86_400 * 10**6)).view("m8[us]")
    spelling = Spelling(holds, day_first=day_first)
    return Parsed(spelling, values, is_read, doubt=doubt, has_zone=has_zone, notice=notice)


def _both_ways(
    match: re.Match[str], digits: NDArray[np.uint8], starts: Integers, holds: str
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The cells of one shape with the day first, and with the month first; NaT where that is no date."""
    found = {name: text for name, text in match.groupdict().items() if text is not None}

    def field(name: str, default: int = 0) -> Any:
        """The number that each cell has at this group's place."""
        if name not in found:
            return default
        places = np.arange(*match.span(name))
        return digits[starts[:, None] + places] @ 10 ** (places[-1] - places)

    year = 1970 + (field("short_year") + 30) % 100 if "short_year" in found else field("year", 1970)
    hour, minute, seconds = map(field, ("hour", "minute", "seconds"))
    first_year, last_year = _YEARS["compact" if "compact" in found else holds]
    is_valid = (first_year <= year) & (year <= last_year) & (hour < 24) & (minute < 60) & (seconds <= 60)
    if "half" in found:
        is_valid = is_valid & (hour >= 1) & (hour <= 12)
        hour = hour % 12 + 12 * (found["half"] == "p")
    offset = (field("zone_hour") * 60 + field("zone_minute")) * (-1 if found.get("sign") == "-" else 1)
    microseconds = field("fraction") * 10 ** (6 - len(found.get("fraction", "")))
    microseconds += ((hour * 60 + minute - offset) * 60 + seconds) * 10**6

    def moments(day: Any, month: Any) -> NDArray[Any]:
        months = np.asarray((year - 1970) * 12 + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (day - 1)
        is_date = is_valid & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
        return np.where(is_date, days.astype("M8[us]") + microseconds, np.datetime64("NaT"))

    if "first" in found:
        return moments(field("first"), field("second")), moments(field("second"), field("first"))
    month = _MONTHS.index(found["name"]) + 1 if "name" in found else field("month", 1)
    values = moments(field("day", 1), month)
    return values, values
