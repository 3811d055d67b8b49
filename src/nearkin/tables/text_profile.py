"""Turn the profile of a text column into that of the values which it spells, as a file's reader would."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from nearkin.base.wording import Declaration, Words, listing, quote
from nearkin.tables.column import QUANTITIES, TEMPORAL, from_objects
from nearkin.tables.extent import scattered_rows
from nearkin.tables.headers import clue_in, mark_of, names_codes, names_no_order
from nearkin.tables.kind import UNDECLARED, Kind
from nearkin.tables.levels import as_number, folded, merged_by, truth
from nearkin.tables.orders import Order, find_order
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.scales import squeezed
from nearkin.tables.text import parser
from nearkin.tables.text.columns import as_text, gap_words
from nearkin.tables.text.gaps import GAP_WORDS, SPACE, is_non_answer, text_spelling
from nearkin.tables.text.spelling import Parsed, Spelling
from nearkin.tables.text.zones import settle_zone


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
                profiles[name] = _as_labels(name, column, kind, parsed)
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
    parsed = parser.parse_guessed(name, cells, np.array([*tally.values()]), Spelling(holds))
    if parsed.misfits and parsed.values.dtype.kind in "iu":  # as in 2, 4 and "5more"
        notice = f"it mixes whole numbers with words such as {quote(cells[parsed.misfits[0]])}, so it is text"
        return Parsed(Spelling("text"), notice=notice)
    is_too_large = parsed.values.dtype == object  # whole numbers that no array holds
    are_codes = parsed.values.dtype.kind in "iu" and names_codes(name)
    return Parsed(Spelling("text")) if is_too_large or are_codes else parsed


def _sample(tally: dict[Any, int]) -> list[str]:
    """Cells from all over the column, the common ones more often, as a file's reader would see them."""
    first = parser.filled(as_text(islice(tally, parser.SAMPLE_CELLS)))
    if len(tally) <= parser.SAMPLE_CELLS and not any(map(parser.COULD_BE_QUANTITY.search, first)):
        return first
    # Take rows from all over the column as it would be with equal cells side by side.
    levels, ends = list(tally), np.fromiter(tally.values(), np.int64, len(tally)).cumsum()
    rows = scattered_rows(int(ends[-1]), parser.SAMPLE_CELLS)
    cells = [levels[at] for at in ends.searchsorted(rows, "right").tolist()]
    return parser.filled(as_text(cells)) or first


def _settled(parsed: Parsed, spellings: list[Spelling]) -> Parsed:
    """A column in doubt takes the decimal mark, or the order of day and month, that the others agree on."""
    field = "decimal" if parsed.spelling.holds == "numbers" else "day_first"
    if parsed.doubt is None or len(choices := parser.choices_of(spellings, field)) != 1:
        return parsed
    return replace(parsed, spelling=replace(parsed.spelling, **{field: choices.pop()}))


def _as_quantities(name: Hashable, column: ColumnProfile, kind: Kind, parsed: Parsed) -> ColumnProfile:
    spelling = settle_zone(parsed).spelling
    if spelling.holds == "nothing":
        return ColumnProfile("numbers", 0, spelling=spelling)
    notice: Words = parsed.notice or ()
    if parsed.errors:
        notice = "its spreadsheet errors, such as #DIV/0!, are read as gaps"
    elif not notice and not kind.is_declared and parsed.values.dtype.kind in "iu" and parsed.is_read.all():
        notice = ("its digits are read as numbers; if they are codes, ", Declaration("nominal", name))
    # Numbers that are spelled as amounts, such as $5 and 1,200, are no codes under any name.
    could_be_codes = mark_of(name) and None not in map(as_number, parser.filled(as_text(column.tally or ())))
    return replace(column.as_quantities(name if could_be_codes else None, spelling), notice=notice)


def _as_labels(name: Hashable, column: ColumnProfile, kind: Kind, parsed: Parsed) -> ColumnProfile:
    """Without the words that stand for a gap, and with one spelling each for yes and no."""
    tally, spelling = dict(column.tally or {}), parsed.spelling
    notice: Words = parsed.notice or ""
    if spelling.holds == "text":
        spelling = text_spelling(name, (str(level).strip(SPACE) for level in tally))
    spelling = _keeping(spelling, kind.named_values)
    gaps = {word: tally.pop(word) for word in gap_words(tally, spelling)}
    # A declared kind says nothing of whether NA is a value, unless it lists the values.
    if words := [word for word in gaps if not kind.is_declared or (word == "NA" and not kind.named_values)]:
        notice = f"{_read_as_gaps(words)}; if that is a category, give the column a categorical dtype"
    order = _shown_order(name, tally, kind) if spelling.holds == "text" else None
    if order or kind.is_ordered:
        spelling = _keeping(replace(spelling, is_ordinal=True), order.levels if order else ())
        if (words := gap_words(tally, spelling)) and not kind.is_declared:
            remedy = ("; to compare the answers without their order, ", Declaration("nominal", name))
            notice = (_read_as_gaps([*gaps, *words]), remedy)
        gaps |= {word: tally.pop(word) for word in words}
    if spelling.holds == "booleans" and len(set(map(folded, tally))) > len(set(map(truth, tally))):
        tally = merged_by(tally, list(map(truth, tally)))
    count, left = column.count - sum(gaps.values()), column.tally and tally
    return replace(column, count=count, tally=left, spelling=spelling, notice=notice, shown_order=order)


def _read_as_gaps(words: list[str]) -> str:
    return f"{listing(words)} {'is read as a gap' if len(words) == 1 else 'are read as gaps'}"


def _keeping(spelling: Spelling, levels: Iterable[Any]) -> Spelling:
    """A level is never a gap, whatever it says."""
    kept = [level.upper() for level in map(str, levels) if level in GAP_WORDS or is_non_answer(level)]
    return replace(spelling, kept=(*spelling.kept, *kept)) if kept else spelling


def _shown_order(name: Hashable, tally: dict[Any, int], kind: Kind) -> Order | None:
    """The order that makes a column ordinal, or that a column declared ordinal without levels takes."""
    if kind.is_declared:
        return find_order(tally) if kind.is_ordered and not kind.named_values else None
    if len(tally) < 3 or clue_in(name) == "postal" or mark_of(name) == "individual":
        return None
    if not (order := find_order(tally)) or (order.is_only_numbered and names_no_order(name)):
        return None
    # Two labels are binary, and one answer beside several that are none has no order.
    labels = set(map(squeezed, tally))
    return order if len(labels) > 2 and len(labels.intersection(map(squeezed, order.levels))) > 1 else None
