"""Small summaries of columns, from which kinds and scales are learned.

The profiles of a table's partitions merge into the profile of the whole, so nothing needs a table in
one piece.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from nearkin.base.arrays import Integers
from nearkin.base.faults import Fault
from nearkin.base.wording import Words
from nearkin.tables.column import QUANTITIES, TEMPORAL, Column, Content, is_gap, readable
from nearkin.tables.extent import Extent, extent_of
from nearkin.tables.headers import clue_in
from nearkin.tables.orders import Order
from nearkin.tables.text.columns import quantities_of
from nearkin.tables.text.parser import SAMPLE_CELLS, filled, guess
from nearkin.tables.text.spelling import Spelling

# More distinct values than this are not categories, unless the user says so. This bounds a profile's size.
MOST_LEVELS = 500_000
MOST_SORTED = 1000  # texts; nothing that is decided about more goes by their order, and sorting is slow
_ONE_TYPE = "give it one type throughout"


@dataclass(frozen=True)
class ColumnProfile:
    """What is known of one column."""

    content: Content
    # The number of cells that are not gaps.
    count: int
    extent: Extent | None = None
    # The rows for each distinct value: kept for categories, and for numbers that may be codes.
    tally: dict[Any, int] | None = None
    # Whether there were more than `MOST_LEVELS` distinct values to tally.
    has_overflowed: bool = False
    # The levels of an ordered dtype, used or not, and where their order comes from.
    ordered_levels: tuple[Any, ...] | None = None
    order: str | None = None
    # For a column of text, once it is parsed: how its cells are read, and what to tell the user of that.
    spelling: Spelling | None = None
    notice: Words = ()
    shown_order: Order | None = None  # the order that its labels show

    def merge(self, later: "ColumnProfile", *, is_declared: bool) -> "ColumnProfile":
        """The profile of these rows followed by the later ones."""
        if not (self.count and later.count):
            return later if later.count else self
        tally = None
        if self.tally is not None and later.tally is not None:
            tally = dict(self.tally)
            for level, count in later.tally.items():
                tally[level] = tally.get(level, 0) + count
        has_overflowed = self.has_overflowed or later.has_overflowed
        if tally and not is_declared and _are_too_many(tally):
            tally, has_overflowed = None, True
        content = self._common_content(later)
        if tally and content in ("numbers", "booleans") and self.content == later.content:
            tally = dict(sorted(tally.items()))  # the order that the whole column would give
        elif tally and content == "text":
            tally = _in_order(tally)
        extent = None
        if content in QUANTITIES:
            first, second = (each._extent_as(content) for each in (self, later))
            extent = first.merge(second) if first and second else first or second
        orders = sorted(filter(None, (self.ordered_levels, later.ordered_levels)), key=len)
        if len(orders) == 2 and orders[0] != tuple(filter(set(orders[0]).__contains__, orders[1])):
            if not is_declared:
                raise Fault("its categories are ordered in two different ways", remedy=_ONE_TYPE)
            orders = []
        levels, order = (orders[-1], self.order or later.order) if orders else (None, None)
        count = self.count + later.count
        return ColumnProfile(content, count, extent, tally, has_overflowed, levels, order)

    def _common_content(self, other: "ColumnProfile") -> Content:
        contents = {self.content, other.content}
        if len(contents) == 1:
            return self.content
        if "objects" in contents:
            return "objects"
        if contents == {"numbers", "booleans"}:
            return "numbers"
        if all(side.tally is not None or side.has_overflowed for side in (self, other)):
            return "categories" if self.order or other.order else "text"
        quantities = contents.intersection(QUANTITIES)
        if len(quantities) == 1:
            return quantities.pop()
        raise Fault(f"it holds {self.content} in one place and {other.content} in another", remedy=_ONE_TYPE)

    def _extent_as(self, content: Content) -> Extent | None:
        return (self if self.content in QUANTITIES else self.as_quantities(None, Spelling(content))).extent

    def as_quantities(self, name: Hashable, spelling: Spelling) -> "ColumnProfile":
        """The profile of the quantities that its tallied values spell. Encoding reports the other values."""
        tally = self.tally or {}
        column, counts = quantities_of(list(tally), spelling)[0], np.array([*tally.values()], np.int64)
        return replace(profile_column(name, column, counts=counts), spelling=spelling)

    def shown(self, quantity: Any) -> str:
        """A point of its extent, as a user would write it."""
        if self.content in TEMPORAL:
            return str(readable(quantity, self.content))
        return str(int(quantity)) if quantity % 1 == 0 and abs(quantity) < 1e19 else f"{quantity:.6g}"

    def range_in_words(self) -> str:
        if not self.extent:
            return f"{len(self.tally):,} distinct values" if self.tally and self.content != "objects" else ""
        ends = dict.fromkeys(map(self.shown, (self.extent.low, self.extent.high)))
        return (", " if len(self.extent.ends) == 2 else " to ").join(ends)


def _tally(column: Column) -> dict[Any, int]:
    levels, codes = column.factorized
    counts = np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(levels) + 1)[1:].tolist()
    pairs = zip(levels, counts, strict=True)
    if column.content == "text":
        return _in_order(
            {level: n for level, n in pairs if n and (not isinstance(level, str) or level.strip())}
        )
    return {level: n for level, n in pairs if n and not is_gap(level)}


def _in_order(tally: dict[Any, int]) -> dict[Any, int]:
    """Texts in the order of the alphabet, so that nothing learned from them depends on that of the rows."""
    return tally if len(tally) > MOST_SORTED else {level: tally[level] for level in sorted(tally, key=str)}


def _are_too_many(levels: Collection[Any]) -> bool:
    """Whether these are too many to be categories, and do not spell quantities."""
    if len(levels) <= MOST_LEVELS:
        return False
    texts = (
        level for level in islice(levels, 0, None, len(levels) // SAMPLE_CELLS + 1) if isinstance(level, str)
    )
    return guess(None, filled(texts)) == "text"


def profile_column(
    name: Hashable, column: Column, takes: str | None = None, *, counts: Integers | None = None
) -> ColumnProfile:
    """Summarise a column, as far as is needed for what its kind `takes`; None if that is to be inferred.

    With `counts`, each quantity stands for that many rows.
    """
    if column.levels is not None:
        if column.content == "text" and takes is None and _are_too_many(column.levels):
            return ColumnProfile("text", int(np.count_nonzero(column.values >= 0)), has_overflowed=True)
        tally = _tally(column)
        levels = tuple(column.levels) if column.order else None
        count = sum(tally.values())
        return ColumnProfile(column.content, count, tally=tally, ordered_levels=levels, order=column.order)
    missing = column.missing()
    known = column.values[~missing] if missing.any() else column.values
    counts = None if counts is None else counts[~missing]
    extent, count = extent_of(known, column.tick, counts), len(known) if counts is None else int(counts.sum())
    is_whole = column.content == "numbers" and extent is not None and extent.is_whole
    profile = ColumnProfile(column.content, count, extent)
    if takes in ("labels", "either"):
        return replace(profile, tally=_tally(column))
    if is_whole and takes is None and clue_in(name) in ("identifier", "postal"):
        distinct, rows = np.unique(known if counts is None else known.repeat(counts), return_counts=True)
        if len(distinct) > MOST_LEVELS:
            return replace(profile, has_overflowed=True)
        return replace(profile, tally=dict(zip(distinct.tolist(), rows.tolist(), strict=True)))
    return profile
