"""Notice a range that is so wide, through stray codes or a long tail, that most differences hardly count."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.wording import Declaration, Words
from nearkin.tables.extent import END_VALUES, LONGEST_SORTED, Extent
from nearkin.tables.kind import Remark
from nearkin.tables.profile import ColumnProfile

# A range is flattened when the ordinary values take up less than this share of it.
FLATTENED_SHARE = 0.1
SHARE_BESIDE_CODES = 0.2  # values such as 99 and 777 are suspect sooner
ROWS_FOR_STRAYS, ROWS_FOR_TAIL = 10, 30
TAIL_SHARE = 0.1  # of the rows; the rest are ordinary
_CODE = re.compile(r"-?(?:([6-9])\1+|9+[5-8])(?:\.0|\.9+)?")

Span = tuple[Any, Any]


def remarks_on_range(column: ColumnProfile, kind_name: str, *, offers_log: bool = False) -> Iterator[Remark]:
    """The remedy is a range or a logarithm under which the ordinary values are no longer flattened."""
    extent = column.extent
    if extent is None or len(extent.ends) < 4 or extent.count < ROWS_FOR_STRAYS:
        return
    rest = _without_strays(extent)
    strays = [] if rest == (extent.low, extent.high) else _outside(extent.ends, rest)
    most = _without_tail(extent, rest, bool(strays))
    if not (strays or most):
        return
    first, last = (_in_remedy(column, end, most or rest) for end in most or rest)
    if first == last:  # closer than text can spell
        return
    remedy: Words = Declaration(f"{kind_name}:{first},{last}")
    if most and offers_log and not _are_codes(strays) and _suits_logarithms(extent, most):
        remedy = Declaration("ratio:log")
    if column.content == "durations":
        first, last = (column.shown(int(end)) for end in most or rest)
    is_exact = len(strays) == 1 or extent.count <= LONGEST_SORTED
    others = f"{1 - TAIL_SHARE:.0%} of the {'others' if strays else 'values'}" if most else "all others"
    others = f"{'nearly ' * (not most and not is_exact)}{others} lie from {first} to {last}"
    shown = ", ".join(map(column.shown, strays))
    if len(strays) == 1:
        finding = f"the extreme value {shown} flattens the range, as {others}"
        remedy = ("make it a gap if it is a code or a mistake, or ", remedy)
    elif strays:
        finding = f"the extreme values {shown} flatten the range, as {others}"
        remedy = ("make them gaps if they are codes or mistakes, or ", remedy)
    else:
        finding = f"a long tail flattens the range of {column.range_in_words()}, as {others}"
    yield Remark("range", finding, remedy)


def _outside(values: Sequence[Any], span: Span) -> list[Any]:
    return [value for value in values if not span[0] <= value <= span[1]]


def _are_codes(values: Sequence[Any]) -> bool:
    return bool(values) and all(_CODE.fullmatch(str(value)) for value in values)


def _without_strays(extent: Extent) -> Span:
    """The lowest and highest value, once the few that lie far from the others are set aside."""
    ends, last = extent.ends, len(extent.ends) - 1
    low, high = ends[0], ends[-1]
    is_cut = len(ends) == 2 * END_VALUES  # there may be more values in the middle
    if is_cut and ends[END_VALUES] - ends[END_VALUES - 1] >= SHARE_BESIDE_CODES * (high - low):
        return low, high
    spans = [
        (ends[start], ends[stop])
        for start in range(min(END_VALUES, last - 1))
        for stop in range(max(start + 2, last - END_VALUES + 1), last + 1)
        if (width := ends[stop] - ends[start]) < SHARE_BESIDE_CODES * (high - low)
        and (start == 0 or ends[start] - ends[start - 1] > width)
        and (stop == last or ends[stop + 1] - ends[stop] > width)
    ]
    # Widest first, since strays such as 99 may still flatten the range once 9999 is gone.
    for span in sorted(spans, key=lambda span: span[0] - span[1]):
        strays = _outside([end for end in ends if low <= end <= high], span)
        share = SHARE_BESIDE_CODES if _are_codes(strays) else FLATTENED_SHARE
        is_most = len(strays) == 1 or 2 * len(_within(extent.sample, span)) > len(extent.sample)
        if is_most and low <= span[0] and span[1] <= high and span[1] - span[0] < share * (high - low):
            low, high = span
    return low, high


def _within(sample: NDArray[Any], span: Span) -> NDArray[Any]:
    inside: NDArray[Any] = sample[(sample >= float(span[0])) & (sample <= float(span[1]))]
    return inside


def _without_tail(extent: Extent, span: Span, has_strays: bool) -> Span | None:
    """The narrowest stretch of `span` that holds the ordinary values, if they are flattened in it."""
    sample = _within(extent.sample, span) if has_strays else extent.sample
    tail, limit = int(TAIL_SHARE * len(sample)), FLATTENED_SHARE * (span[1] - span[0])
    if len(sample) < ROWS_FOR_TAIL or sample.item(-1 - tail) - sample.item(tail) >= limit:
        return None
    with np.errstate(over="ignore"):
        start = int((sample[-1 - tail :].astype(float) - sample[: tail + 1]).argmin())
    ordinary = np.unique(sample[start : start + len(sample) - tail]).tolist()
    # Where nearly all rows are equal, as in a column of zeros, no differences are lost.
    return (ordinary[0], ordinary[-1]) if len(ordinary) > 2 and ordinary[-1] - ordinary[0] < limit else None


def _suits_logarithms(extent: Extent, span: Span) -> bool:
    if extent.low <= 0:
        return False
    low, first, last, high = map(math.log, (extent.low, *span, extent.high))
    return last - first >= SHARE_BESIDE_CODES * (high - low)


def _in_remedy(column: ColumnProfile, value: Any, span: Span) -> str:
    """One end of a span as a kind's text form takes it, with enough digits to keep the span's width."""
    if column.content not in ("numbers", "durations"):
        return column.shown(round(value / 1000) * 1000 if isinstance(value, float) else value)
    unit, suffix = (10**9, "s") if column.content == "durations" else (1, "")
    if value % unit == 0 and abs(value) < 1e19 * unit:
        return f"{int(value) // unit}{suffix}"
    spellings = (f"{value / unit:.{digits}g}" for digits in range(6, 18))
    near = (text for text in spellings if abs(float(text) * unit - value) <= (span[1] - span[0]) / 1000)
    return next(near, repr(value / unit)) + suffix
