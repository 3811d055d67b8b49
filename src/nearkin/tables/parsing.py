"""Read text as the quantities that it spells, where a column is to be compared by differences."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.base.wording import CellError, quote
from nearkin.tables.column import Column, Content, from_objects, is_gap
from nearkin.tables.levels import as_number, folded

_GAP_WORDS = frozenset(("", "na", "n/a", "nan", "null", "?", "-"))
_SINGULAR = {
    "numbers": "a number",
    "dates": "a date without a time zone, such as 2024-12-31",
    "zoned dates": "a date with a time zone, such as 2024-12-31T09:00Z",
    "durations": "a duration",
    "times": "a time of day",
}


def is_gap_word(value: Any) -> bool:
    """Whether this value, among numbers or dates, stands for a gap."""
    return folded(value) in _GAP_WORDS


def parse(value: Any, content: Content) -> Any:
    """The value as a number, date or time, as `content` asks, or None if it is not one."""
    if not isinstance(value, str):
        if isinstance(value, bool | np.bool_):
            return int(value) if content == "numbers" else None
        return value if not is_gap(value) and from_objects([value]).content == content else None
    if content == "numbers":
        return as_number(value)
    try:
        if content == "times":
            return dt.time.fromisoformat(value.strip())
        moment = dt.datetime.fromisoformat(value.strip())
    except ValueError:
        return None
    return moment if content == ("zoned dates" if moment.tzinfo else "dates") else None


def content_spelled(values: Sequence[Any]) -> Content:
    """The kind of quantity that the first readable value spells; numbers by default."""
    contents: tuple[Content, ...] = ("numbers", "dates", "zoned dates", "durations", "times")
    readings = (
        content for value in values[:100] for content in contents if parse(value, content) is not None
    )
    return next(readings, "numbers")


def as_quantities(column: Column, content: Content) -> Column:
    """The column as quantities of this content. A cell that is not one raises `CellError`."""
    if column.content == content:
        return column
    levels, codes = column.factorized
    parsed = [parse(level, content) for level in levels]
    is_bad = [value is None and not is_gap_word(level) for level, value in zip(levels, parsed, strict=True)]
    if any(is_bad) and (rows := np.flatnonzero(np.array([*is_bad, False])[codes])).size:
        problem = f"{quote(levels[codes[rows[0]]])} is not {_SINGULAR[content]}"
        raise CellError(int(rows[0]), problem, "nominal")
    quantities = from_objects(parsed).take(codes)
    if quantities.levels is None:
        return quantities
    if (rows := np.flatnonzero(~quantities.missing())).size:
        raise CellError(int(rows[0]), "the whole numbers here are too large to compare exactly", "nominal")
    return Column(content, np.full(len(column), np.nan))
