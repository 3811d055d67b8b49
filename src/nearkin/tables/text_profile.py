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
from nearkin.tables.text import parser
from nearkin.tables.text.columns import as_text, gap_words
from nearkin.tables.text.gaps import GAP_WORDS, SPACE, text_spelling
from nearkin.tables.text.spelling import Parsed, Spelling


def parsed_profiles(
    columns: Mapping[Hashable, ColumnProfile], declared: Mapping[Any, Kind]
) -> dict[Hashable, ColumnProfile]:
    """For the columns of one table. What one leaves open, such as the decimal mark, the others may settle."""
    profiles, quantities = dict(columns), {}
    for name, column in columns.items():
        kind = declared.get(name, UNDECLARED)
        if kind.takes == "quantities" and not (column.content in QUANTITIES and column.count):
            # Without cells, the ends of a declared range show what the column holds.
            quantities[name] = _parse_declared(name, column.tally or dict.fromkeys(kind.named_values, 1))
        elif column.content == "text":
            parsed = _parse_guessed(name, column.tally or {}, kind)
            if parsed.spelling.holds in ("text", "booleans"):
                profiles[name] = _as_labels(column, kind, parsed)
            else:
                quantities[name] = parsed
    spellings = [parsed.spelling for parsed in quantities.values()]
    for name, parsed in quantities.items():
        kind = declared.get(name, UNDECLARED)
        profiles[name] = _as_quantities(name, columns[name], kind, _settled(parsed, spellings))
    return profiles


def _parse_declared(name: Hashable, tally: dict[Any, int]) -> Parsed:
    """Cells that must be quantities. They are numbers, unless they look like dates or times."""
    if not tally:
        return Parsed(Spelling("nothing"))
    if (content := from_objects(list(tally)).content) in TEMPORAL:
        return Parsed(Spelling(content))
    holds = parser.guess(name, _sample(tally))
    holds = {"compact dates": "dates", "text": "numbers", "booleans": "numbers"}.get(holds, holds)
    return parser.parse(as_text(tally), Spelling(holds))


def _parse_guessed(name: Hashable, tally: dict[Any, int], kind: Kind) -> Parsed:
    """Cells that stay text, unless they bear out a guess at something else."""
    holds = parser.guess(name, _sample(tally))
    if holds == "text" or (kind.takes == "labels" and holds != "booleans"):
        return Parsed(Spelling("text"))
    cells = as_text(tally)
    parsed = parser.parse_guessed(cells, np.array([*tally.values()]), Spelling(holds))
    if parsed.misfits and parsed.values.dtype.kind in "iu":  # as in 2, 4 and "5more"
        notice = f"it mixes whole numbers with words such as {quote(cells[parsed.misfits[0]])}, so it is text"
        return Parsed(Spelling("text"), notice=notice)
    is_too_large = parsed.values.dtype == object  # whole numbers that no array holds
    return Parsed(Spelling("text")) if is_too_large else parsed


def _sample(tally: dict[Any, int]) -> list[str]:
    """Cells from all over the column, the common ones more often, as a file's reader would see them."""
    first = parser.filled(as_text(islice(tally, parser.SAMPLE_CELLS)))
    if len(tally) <= parser.SAMPLE_CELLS and not any(map(parser.COULD_BE_QUANTITY.search, first)):
        return first
    # Take evenly spaced rows of the column as it would be with equal cells side by side.
    levels, ends = list(tally), np.fromiter(tally.values(), np.int64, len(tally)).cumsum()
    rows = np.linspace(0, ends[-1], min(ends[-1], parser.SAMPLE_CELLS), endpoint=False)
    cells = [levels[at] for at in ends.searchsorted(rows, "right").tolist()]
    return parser.filled(as_text(cells)) or first


def _settled(parsed: Parsed, spellings: list[Spelling]) -> Parsed:
    """A column in doubt takes the decimal mark, or the order of day and month, that the others agree on."""
    field = "decimal" if parsed.spelling.holds == "numbers" else "day_first"
    if parsed.doubt is None or len(choices := parser.choices_of(spellings, field)) != 1:
        return parsed
    return replace(parsed, spelling=replace(parsed.spelling, **{field: choices.pop()}))


def _as_quantities(name: Hashable, column: ColumnProfile, kind: Kind, parsed: Parsed) -> ColumnProfile:
    spelling = parsed.spelling
    if spelling.holds == "nothing":
        return ColumnProfile("numbers", 0, spelling=spelling)
    notice: Words = parsed.notice or ()
    if parsed.has_zone is not None and parsed.has_zone[parsed.is_read.argmax()]:  # the first date decides
        spelling, notice = replace(spelling, holds="zoned dates"), ()
    if parsed.errors:
        notice = "its spreadsheet errors, such as #DIV/0!, are read as gaps"
    elif not notice and not kind.is_declared and parsed.values.dtype.kind in "iu" and parsed.is_read.all():
        notice = ("its digits are read as numbers; if they are codes, ", Declaration("nominal", name))
    return replace(column.as_quantities(name, spelling), notice=notice)


def _as_labels(column: ColumnProfile, kind: Kind, parsed: Parsed) -> ColumnProfile:
    """Without the words that stand for a gap, and with one spelling each for yes and no."""
    tally, spelling, notice = dict(column.tally or {}), parsed.spelling, parsed.notice or ""
    if spelling.holds == "text":
        spelling = text_spelling(str(level).strip(SPACE) for level in tally)
    if named := [str(value).upper() for value in kind.named_values if str(value) in GAP_WORDS]:
        spelling = replace(spelling, kept=(*spelling.kept, *named))
    words = gap_words(tally, spelling)
    count = column.count - sum(map(tally.pop, words))
    if spelling.holds == "booleans" and len(set(map(folded, tally))) > len(set(map(truth, tally))):
        tally = merged_by(tally, list(map(truth, tally)))
    if words and not kind.is_declared:
        remedy = "if it is a category, give the column a categorical dtype"
        notice = f"{listing(words)} is read as a gap; {remedy}"
    return replace(column, count=count, tally=column.tally and tally, spelling=spelling, notice=notice)
