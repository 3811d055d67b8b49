"""Dates and times in their usual spellings."""

import re

import polars as pl

from nearkin.files.formats import ColumnFormat, Conventions, Reading

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_LONG_MONTH = rf"\b({_MONTH})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_SHORT, _TWO, _YEAR = "[0-9]{1,2}", "[0-9]{2}", "[0-9]{4}"
COMPACT_DATE = "(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]"

# Patterns, and their strptime formats. In {0} and {1} go the day and the month, in the file's order.
_DAYS = {
    **{f"{_YEAR}[{m}]{_SHORT}[{m}]{_SHORT}": f"%Y{m}%m{m}%d" for m in "-/."},
    **{f"{_SHORT}{m}{_SHORT}{m}{_YEAR}": f"{{0}}{m}{{1}}{m}%Y" for m in "-/"},
    f"{_SHORT}/{_SHORT}/{_TWO}": "{0}/{1}/%y",
    f"{_TWO}-{_TWO}-{_TWO}": "{0}-{1}-%y",
    rf"{_SHORT}\. ?{_SHORT}\. ?{_YEAR}": "%d.%m.%Y",  # with points, the day always comes first
    rf"{_TWO}\.{_TWO}\.{_TWO}": "%d.%m.%y",
    **{f"{_SHORT}{m}{_MONTH}{m}{_YEAR}": f"%d{m}%b{m}%Y" for m in ("-", " ", "/", "")},
    **{f"{_SHORT}{m}{_MONTH}{m}{_TWO}": f"%d{m}%b{m}%y" for m in "- /"},
    **{f"{_MONTH}{m}{_SHORT}{m}{_YEAR}": f"%b{m}%d{m}%Y" for m in "- "},
    **{f"{_YEAR}{m}{_MONTH}{m}{_SHORT}": f"%Y{m}%b{m}%d" for m in "- "},
    f"{_YEAR}年{_SHORT}月{_SHORT}日": "%Y年%m月%d日",
    COMPACT_DATE: "%Y%m%d",
}
_CLOCKS = {f"{_SHORT}:{_TWO}": ":%M", rf"{_SHORT}:{_TWO}:{_TWO}(?:\.[0-9]+)?": ":%M:%S%.f"}
_ENDINGS = {
    "": "",
    "z": "z",
    " utc": " utc",
    " gmt": " gmt",
    " ?[ap]m": " %p",
    f" ?[-+]{_TWO}(?::?{_TWO})?": " %#z",
}
_TIMES = {"": ""} | {
    f"{gap}{clock}{ending}": f"{gap}{'%I' if '%p' in ending_format else '%H'}{clock_format}{ending_format}"
    for gap in " t"
    for clock, clock_format in _CLOCKS.items()
    for ending, ending_format in _ENDINGS.items()
}
_DAY = "|".join(_DAYS)
ANY_DATE = f"^(?:{_DAY})(?:[ t](?:{'|'.join(_CLOCKS)})(?:{'|'.join(_ENDINGS)}))?$"
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?")


def date_forms(cells: pl.Series) -> pl.Series:
    """Lower case, without weekdays, commas, long month names or the "th" of 4th."""
    cells = cells.str.to_lowercase()
    if cells.str.contains(f"{_MONTH}|^[a-z]|,|  ").any():
        cells = cells.str.replace(_WEEKDAY, "").str.replace(_LONG_MONTH, "${1}")
        cells = cells.str.replace(r"([0-9])(?:st|nd|rd|th|\.)( [a-z0-9]{3}|,)", "${1}${2}")
        cells = cells.str.replace_all("[, ]+(?:of |at )?", " ")
    return cells


def read_plain_dates(cells: pl.Series, sample: list[str], given: Conventions) -> Reading | None:
    """Parse a column if its `sample` is timestamps as programs write them. Other cells become null."""
    if not sample or not all(map(_TIMESTAMP.fullmatch, sample)):
        return None
    spec = f"%Y-%m-%d{sample[0][10]}%H:%M:%S{'%.f' * ('.' in ''.join(sample))}{'Z' * sample[0].endswith('Z')}"
    return Reading(as_days_if_whole(_parse(cells, spec)), ColumnFormat("dates"))


def read_dates(spellings: pl.Series, given: Conventions) -> Reading:
    """Read distinct, trimmed cells, with day and month in the order that is given or else that most show."""
    texts = date_forms(spellings)
    blank = pl.repeat(None, len(texts), dtype=pl.Datetime("us"), eager=True)
    by_order = {True: blank, False: blank}
    formats = []
    waiting = texts.str.contains(ANY_DATE)
    while waiting.any():
        pattern, spec = _spelling_of(texts[waiting.arg_max() or 0])
        matches = texts.str.contains(f"^{pattern}$")
        waiting &= ~matches
        formats.append(spec)
        alike = texts if matches.all() else texts.set(~matches, None)
        if "%d.%m" in spec:
            alike = alike.str.replace_all(". ", ".", literal=True)
        first = _parse(alike, spec.format("%d", "%m"))
        second = _parse(alike, spec.format("%m", "%d")) if "{" in spec else first
        by_order = {True: by_order[True].fill_null(first), False: by_order[False].fill_null(second)}
    day_first = given.day_first
    if day_first is None and not by_order[True].is_null().equals(by_order[False].is_null()):
        day_first = by_order[True].count() >= by_order[False].count()
    doubt = (by_order[True] != by_order[False]).index_of(True) if day_first is None else None
    values = as_days_if_whole(by_order[day_first is not False])
    notice = None
    if any("%y" in spec for spec in formats):
        notice = "has two-digit years, which are read as 1970 to 2069"
    elif len({bool(re.search("z$|utc|gmt", spec)) for spec in formats if ":" in spec}) == 2:
        notice = "has times with and without a time zone; the latter are taken as UTC"
    return Reading(
        values, ColumnFormat("dates", day_first=day_first), doubt=doubt, assumed=True, notice=notice
    )


def read_months(spellings: pl.Series) -> Reading:
    """A month such as 2024-03 or March 2024 is its first day."""
    texts = date_forms(spellings).str.replace(f"^({_TWO}|{_MONTH})[-/ ]({_YEAR})$", "${2}-${1}")
    days = (
        texts.set(~texts.str.contains(f"^[12][0-9]{{3}}[-/](?:{_TWO}|{_MONTH})$"), None).str.replace("/", "-")
        + "-1"
    )
    values = _parse(days, "%Y-%m-%d").fill_null(_parse(days, "%Y-%b-%d"))
    return Reading(values.dt.date(), ColumnFormat("months"))


def read_times(spellings: pl.Series) -> Reading:
    """Times of day, by the 12-hour or the 24-hour clock."""
    moments = read_dates("2000-01-01 " + spellings, Conventions()).values
    return Reading(moments.cast(pl.Datetime).dt.time(), ColumnFormat("times"))


def as_days_if_whole(moments: pl.Series) -> pl.Series:
    return moments.dt.date() if (moments.dt.truncate("1d") == moments).all() else moments


def _spelling_of(text: str) -> tuple[str, str]:
    return next(
        (day + time, day_format + time_format)
        for day, day_format in _DAYS.items()
        if re.match(day, text)
        for time, time_format in _TIMES.items()
        if re.fullmatch(day + time, text)
    )


def _parse(texts: pl.Series, spec: str) -> pl.Series:
    """Times with an offset become UTC, which keeps their differences right."""
    return texts.str.to_datetime(spec, strict=False, time_unit="us", cache=False).dt.replace_time_zone(None)
