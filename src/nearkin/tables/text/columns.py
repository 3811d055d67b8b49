"""Read the text cells of a `Column` as its spelling says."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from nearkin.base.faults import Fault
from nearkin.base.wording import correct_or, quote
from nearkin.tables.column import Column, from_array, is_gap
from nearkin.tables.text.gaps import GAP_WORDS, SPACE, SPREADSHEET_ERRORS, is_gap_word
from nearkin.tables.text.parser import SINGULAR, parse
from nearkin.tables.text.spelling import UNKNOWN, Parsed, Spelling
from nearkin.tables.text.zones import settle_zone, without_zone, zone_problem

AMBIGUOUS_DATE = "could have the day or the month first"
_SUSPECTS = GAP_WORDS | SPREADSHEET_ERRORS


def content_of(spelling: Spelling) -> Any:
    return {"months": "dates", "zoned times": "times"}.get(spelling.holds, spelling.holds)


def as_text(values: Iterable[Any], spelling: Spelling = UNKNOWN) -> list[str]:
    """A column may mix text with numbers or dates, which are then read from how they print."""

    def text(value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return str(int(value) if spelling.holds == "numbers" else value)
        if is_gap(value):
            return ""
        is_share = spelling.unit == "%" and isinstance(value, int | float)
        spelled = f"{Decimal(str(value)).scaleb(2):f}%" if is_share else str(value)
        return spelled.replace(".", spelling.decimal or ".")

    return [value if isinstance(value, str) else text(value) for value in values]


def quantities_of(values: Sequence[Any], spelling: Spelling) -> tuple[Column, Parsed]:
    """The quantities that distinct values spell. A misfit is a gap in the column."""
    holds = without_zone(spelling.holds)
    # What is left open has one meaning here, so that a cell is read alike whatever is beside it.
    known = replace(spelling, holds=holds, decimal=spelling.decimal or ".", unit=spelling.unit or "")
    parsed = settle_zone(parse(as_text(values, spelling), known), spelling.holds)
    is_misfit = parsed.is_read & (parsed.values.dtype == object)
    parsed = replace(parsed, misfits=[*parsed.misfits, *np.flatnonzero(is_misfit).tolist()])
    if not (is_read := parsed.is_read & ~is_misfit).any():
        return Column(content_of(spelling), np.full(len(values), np.nan)), parsed
    return from_array(parsed.values, ~is_read, content_of(spelling)), parsed


def as_quantities(column: Column, spelling: Spelling) -> Column:
    """The column as the quantities that `spelling` holds. A cell that is not one raises a `Fault`."""
    if column.content == content_of(spelling) and spelling.holds != "zoned times":  # only text has those
        return column
    if spelling.holds not in SINGULAR:  # the reference had no values, so nothing is compared with these
        zeros = Column("numbers", np.where(column.missing(), np.nan, 0))
        return column if column.content == "numbers" else zeros
    levels, codes = column.factorized
    quantities, parsed = quantities_of(levels, spelling)
    if parsed.misfits and (rows := np.flatnonzero(np.isin(codes, parsed.misfits))).size:
        code = codes[rows[0]]
        problem = (
            "is too large to compare exactly"
            if parsed.is_read[code]
            else f"is not {SINGULAR[spelling.holds]}"
        )
        problem, remedy = zone_problem(str(levels[code]), spelling.holds) or (problem, correct_or("nominal"))
        raise Fault(f"{quote(levels[code])} {problem}", remedy=remedy, row=rows[0])
    if parsed.doubt is not None and (rows := np.flatnonzero(codes == parsed.doubt)).size:
        remedy = "convert the column to dates, or write them like 2024-12-31"
        raise Fault(f"{quote(levels[parsed.doubt])} {AMBIGUOUS_DATE}", remedy=remedy, row=rows[0])
    return quantities.take(codes)


def gap_words(levels: Collection[Any], spelling: Spelling) -> list[str]:
    """The levels that stand for a gap."""
    suspects = (
        level
        for level in levels
        if isinstance(level, str) and (level.strip(SPACE) in _SUSPECTS or spelling.is_ordinal)
    )
    return [level for level in suspects if is_gap_word(level.strip(SPACE), spelling)]


def without_gap_words(column: Column, spelling: Spelling) -> Column:
    is_text = column.content == "text" or (column.content == "categories" and spelling.holds == "text")
    if not is_text or not (words := set(gap_words(column.levels or (), spelling))):
        return column
    return replace(column, levels=[None if level in words else level for level in column.levels or ()])
