"""Turn the profile of a text column into that of the values which it spells, as a file's reader would."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from nearkin.base.wording import Declaration, Words, listing, quote
from nearkin.tables.column import QUANTITIES, TEMPORAL, from_objects
from nearkin.tables.kind import UNDECLARED, Kind
from nearkin.tables.levels import folded, merged_by, truth
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.text.columns import as_text, gap_words
from nearkin.tables.text.gaps import GAP_WORDS, text_spelling
from nearkin.tables.text.parser import (
    COULD_BE_QUANTITY,
    SAMPLE_CELLS,
    choices_of,
    filled,
    guess,
    parse,
    parse_guessed,
)
from nearkin.tables.text.spelling import Parsed, Spelling

_QUANTITIES = ("numbers", "dates", "compact dates", "months", "times")


def parsed_profiles(
    columns: Mapping[Hashable, ColumnProfile], declared: Mapping[Any, Kind]
) -> dict[Hashable, ColumnProfile]:
    """For the columns of one table. What one leaves open, such as the decimal mark, the others may settle."""
    kinds = {name: declared.get(name, UNDECLARED) for name in columns}
    found = {name: _parse(name, column, kinds[name]) for name, column in columns.items()}
    spellings = [parsed.spelling for parsed in found.values() if parsed]
    choices = {field: choices_of(spellings, field) for field in ("decimal", "day_first")}
    agreed = {field: options.pop() for field, options in choices.items() if len(options) == 1}
    return {name: _as_parsed(name, columns[name], kinds[name], found[name], agreed) for name in columns}


def _parse(name: Hashable, column: ColumnProfile, kind: Kind) -> Parsed | None:
    """None for a column that has no text to read."""
    tally = column.tally or {}
    if kind.takes == "quantities" and (column.content not in QUANTITIES or not column.count):
        tally = tally or dict.fromkeys(kind.named_values, 1)
    elif column.content != "text":
        return None
    holds = guess(name, _sample(tally))
    if kind.takes == "quantities":
        if tally and (content := from_objects(list(tally)).content) in TEMPORAL:
            return Parsed(Spelling(content))
        holds = holds.removeprefix("compact ") if holds in _QUANTITIES else "numbers"
        return (
            parse(as_text(list(tally), Spelling()), Spelling(holds)) if tally else Parsed(Spelling("nothing"))
        )
    if holds == "text" or (kind.takes == "labels" and holds != "booleans"):
        return Parsed(Spelling("text"))
    cells = as_text(list(tally), Spelling())
    parsed = parse_guessed(cells, np.array([*tally.values()]), Spelling(holds))
    if parsed.misfits and parsed.values.dtype.kind in "iu":  # as in 2, 4 and "5more"
        word = quote(cells[parsed.misfits[0]])
        return Parsed(
            Spelling("text"), notice=f"it mixes whole numbers with words such as {word}, so it is text"
        )
    return (
        Parsed(Spelling("text"))
        if parsed.spelling.holds == "text" or parsed.values.dtype == object
        else parsed
    )


def _sample(tally: dict[Any, int]) -> list[str]:
    """Cells from all over the column, the common ones more often, as a file's reader would see them."""
    first = filled(as_text(list(islice(tally, SAMPLE_CELLS)), Spelling()))
    if len(tally) <= SAMPLE_CELLS and not any(map(COULD_BE_QUANTITY.search, first)):
        return first
    levels, ends = list(tally), np.fromiter(tally.values(), np.int64, len(tally)).cumsum()
    rows = np.linspace(0, ends[-1], min(ends[-1], SAMPLE_CELLS), endpoint=False)
    return (
        filled(as_text([levels[at] for at in ends.searchsorted(rows, "right").tolist()], Spelling())) or first
    )


def _as_parsed(
    name: Hashable, column: ColumnProfile, kind: Kind, parsed: Parsed | None, agreed: dict[str, Any]
) -> ColumnProfile:
    if parsed is None:
        return column
    spelling = parsed.spelling
    notice: Words = parsed.notice or ()
    if spelling.holds == "nothing":
        return ColumnProfile("numbers", 0, spelling=spelling)
    if spelling.holds in ("text", "booleans"):
        return _as_labels(column, kind, spelling, notice)
    spelling = replace(
        spelling, **{field: value for field, value in agreed.items() if parsed.doubt is not None}
    )
    if parsed.has_zone is not None and parsed.has_zone[parsed.is_read.argmax()]:
        spelling, notice = replace(spelling, holds="zoned dates"), ()
    if parsed.errors:
        notice = "its spreadsheet errors, such as #DIV/0!, are read as gaps"
    elif not notice and not kind.is_declared and parsed.values.dtype.kind in "iu" and parsed.is_read.all():
        notice = ("its digits are read as numbers; if they are codes, ", Declaration("nominal", name))
    return replace(column.as_quantities(name, spelling), notice=notice)


def _as_labels(column: ColumnProfile, kind: Kind, spelling: Spelling, notice: Words) -> ColumnProfile:
    """Without the words that stand for a gap, and with one spelling each for yes and no."""
    tally = dict(column.tally or {})
    if spelling.holds == "text":
        spelling = text_spelling(str(level).strip() for level in tally)
    if named := [str(value).upper() for value in kind.named_values if str(value) in GAP_WORDS]:
        spelling = replace(spelling, kept=(*spelling.kept, *named))
    words = gap_words(tally, spelling)
    count = column.count - sum(map(tally.pop, words))
    if spelling.holds == "booleans" and len(set(map(folded, tally))) > len(set(map(truth, tally))):
        tally = merged_by(tally, list(map(truth, tally)))
    if words and not kind.is_declared:
        notice = (
            f"{listing(words)} is read as a gap; if it is a category, give the column a categorical dtype"
        )
    return replace(column, count=count, tally=column.tally and tally, spelling=spelling, notice=notice)
