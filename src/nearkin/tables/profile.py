"""Small summaries of columns, from which kinds and scales are learned.

The profiles of a table's partitions merge into the profile of the whole, so nothing needs a table in
one piece.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.wording import column_listing, declare, quote
from nearkin.tables.column import QUANTITIES, Column, Content, from_objects, is_gap
from nearkin.tables.frames import Columns, read_columns
from nearkin.tables.headers import clue_in
from nearkin.tables.kinds import UNDECLARED, Asymmetric, Binary, Inferred, Kind, Nominal, Ordinal
from nearkin.tables.parsing import parse
from nearkin.tables.schema import Schema, SchemaLike, declared_schema

# More distinct values than this are not categories, unless the user says so. This bounds a profile's size.
MOST_LEVELS = 500_000


@dataclass(frozen=True)
class Extent:
    """The ends of a column of quantities. Dates and times are in nanoseconds."""

    # The two lowest and the two highest distinct values, in order: one to four values.
    ends: tuple[Any, ...]
    low_count: int
    high_count: int
    is_whole: bool

    @property
    def low(self) -> Any:
        return self.ends[0]

    @property
    def high(self) -> Any:
        return self.ends[-1]

    def merge(self, other: "Extent") -> "Extent":
        ends = sorted({*self.ends, *other.ends})
        return Extent(
            tuple(ends[:2] + ends[2:][-2:]),
            sum(part.low_count for part in (self, other) if part.low == ends[0]),
            sum(part.high_count for part in (self, other) if part.high == ends[-1]),
            self.is_whole and other.is_whole,
        )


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
    # Whether each row holds one more than the row before it.
    is_running: bool = False
    # The levels of an ordered dtype, used or not, and where their order comes from.
    ordered_levels: tuple[Any, ...] | None = None
    order: str | None = None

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
        if tally and len(tally) > MOST_LEVELS and not is_declared:
            tally, has_overflowed = None, True
        content = self._common_content(later)
        if tally and content in ("numbers", "booleans") and self.content == later.content:
            tally = dict(sorted(tally.items()))  # the order that the whole column would give
        extent, is_running = None, False
        if content in QUANTITIES:
            first, second = self.as_quantities(content).extent, later.as_quantities(content).extent
            extent = first.merge(second) if first and second else first or second
            is_running = (
                self.is_running
                and later.is_running
                and bool(first and second and second.low == first.high + 1)
            )
        orders = sorted(filter(None, (self.ordered_levels, later.ordered_levels)), key=len)
        if len(orders) == 2 and orders[0] != tuple(filter(set(orders[0]).__contains__, orders[1])):
            if not is_declared:
                raise ValueError("its categories are ordered in two different ways")
            orders = []
        levels, order = (orders[-1], self.order or later.order) if orders else (None, None)
        count = self.count + later.count
        return ColumnProfile(content, count, extent, tally, has_overflowed, is_running, levels, order)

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
        raise ValueError(f"it holds {self.content} in one place and {other.content} in another")

    def as_quantities(self, content: Content) -> "ColumnProfile":
        """The profile of those values that can be read as this content; encoding reports the others."""
        if self.content in QUANTITIES:
            return self
        tally = self.tally or {}
        values = from_objects([parse(level, content) for level in tally])
        extent = None
        if values.content == content:
            is_known = ~values.missing()
            extent = _extent(values.values[is_known], values.tick, np.array([*tally.values()])[is_known])
        return ColumnProfile(content, self.count, extent)


def _extent(known: NDArray[Any], tick: int, counts: NDArray[Any] | None = None) -> Extent | None:
    if not len(known):
        return None
    low, high = known.min(), known.max()
    if low == -np.inf or high == np.inf:  # encoding reports these, with their row
        is_finite = np.isfinite(known)
        return _extent(known[is_finite], tick, None if counts is None else counts[is_finite])
    is_low, is_high = known == low, known == high
    inner = known[~(is_low | is_high)]
    ends = {low, high, inner.min(), inner.max()} if len(inner) else {low, high}
    is_whole = known.dtype.kind != "f" or (
        all(float(end).is_integer() for end in ends) and (np.rint(inner) == inner).all()
    )
    low_count, high_count = (
        int(np.count_nonzero(rows) if counts is None else counts[rows].sum()) for rows in (is_low, is_high)
    )
    return Extent(tuple(sorted(_plain(end) * tick for end in ends)), low_count, high_count, bool(is_whole))


def _plain(number: Any) -> int | float:
    return float(number) if isinstance(number, np.floating) else int(number)


def _tally(column: Column) -> dict[Any, int]:
    levels, codes = column.factorized
    counts = np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(levels) + 1)[1:].tolist()
    pairs = zip(levels, counts, strict=True)
    if column.content == "text":
        return {level: n for level, n in pairs if n and (not isinstance(level, str) or level.strip())}
    return {level: n for level, n in pairs if n and not is_gap(level)}


def profile_column(name: Hashable, column: Column, kind: Kind) -> ColumnProfile:
    """Summarise a column, as far as is needed for its kind, which may be still to infer."""
    is_declared = not isinstance(kind, Inferred)
    if column.levels is not None:
        if len(column.levels) > MOST_LEVELS and column.content == "text" and not is_declared:
            return ColumnProfile("text", int(np.count_nonzero(column.values >= 0)), has_overflowed=True)
        tally = _tally(column)
        levels = tuple(column.levels) if column.order else None
        count = sum(tally.values())
        return ColumnProfile(column.content, count, tally=tally, ordered_levels=levels, order=column.order)
    missing = column.missing()
    known = column.values[~missing] if missing.any() else column.values
    extent = _extent(known, column.tick)
    is_whole = column.content == "numbers" and extent is not None and extent.is_whole
    is_running = bool(
        extent and is_whole and extent.high - extent.low == len(known) - 1 and (known[1:] > known[:-1]).all()
    )
    profile = ColumnProfile(column.content, len(known), extent, is_running=is_running)
    if isinstance(kind, Nominal | Ordinal | Binary | Asymmetric):
        return replace(profile, tally=_tally(column))
    if is_whole and not is_declared and clue_in(name) in ("identifier", "postal"):
        distinct, counts = np.unique(known, return_counts=True)
        if len(distinct) > MOST_LEVELS:
            return replace(profile, has_overflowed=True)
        return replace(profile, tally=dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
    return profile


@dataclass(frozen=True)
class TableProfile:
    """The profiles of a table's columns. It pickles, and is small unless categories are very many."""

    names: tuple[Hashable, ...]
    rows: int
    # What the user declared. A column that they left out has no profile.
    declared: Schema
    columns: Mapping[Hashable, ColumnProfile]
    # Of separate tables, the largest. It alone shows what is an identifier, as the others may repeat it.
    largest: "TableProfile | None" = None

    def merge(self, later: "TableProfile") -> "TableProfile":
        """The profile of one table, from those of two partitions of it. Merge partitions in row order."""
        columns = {}
        for name in {**self.columns, **later.columns}:
            if name not in self.columns or name not in later.columns:
                raise ValueError(f"one table lacks column {quote(name)}; {declare(name, 'ignore')}")
            is_declared = not isinstance(self.declared.get(name, UNDECLARED), Inferred)
            try:
                columns[name] = self.columns[name].merge(later.columns[name], is_declared=is_declared)
            except ValueError as error:
                raise ValueError(f"column {quote(name)}: {error}; give it one type throughout") from None
        names = tuple(dict.fromkeys(self.names + later.names))
        return TableProfile(names, self.rows + later.rows, self.declared, columns)

    def pool(self, other: "TableProfile") -> "TableProfile":
        """The profile of two separate tables, such as X and Y, that may have rows in common."""
        largest = max(self.largest or self, other.largest or other, key=lambda table: table.rows)
        return replace(self.merge(other), largest=largest)


def profile_table(table: Any, schema: SchemaLike = None) -> TableProfile:
    """Summarise a table, or one partition of it.

    Examples
    --------
    >>> whole = profile_table({"mass": [3, 9]}).merge(profile_table({"mass": [1, None]}))
    >>> whole.rows, whole.columns["mass"].count, whole.columns["mass"].extent.low
    (4, 3, 1)
    """
    columns = read_columns(table)
    return _profile(columns, declared_schema(schema, list(columns)))


def _profile(table: Columns, declared: Schema) -> TableProfile:
    kinds = {name: declared.get(name, UNDECLARED) for name in table}
    columns = {name: profile_column(name, table[name], kind) for name, kind in kinds.items() if kind.weight}
    return TableProfile(tuple(table), table.rows, declared, columns)


def read_together(tables: Sequence[Any], labels: Sequence[str] | None = None) -> list[tuple[str, Columns]]:
    """Each table's label (by default X, Y) and columns. An array takes the names of a table beside it."""
    labels = labels or ["X", "Y", *(f"table {number}" for number in range(2, len(tables)))]
    read = [(label, read_columns(table, label)) for label, table in zip(labels, tables, strict=False)]
    names = list(next((columns for _, columns in read if columns.is_named), read[0][1]))
    return [(label, columns.named_like(names, label)) for label, columns in read]


def profile_together(tables: Sequence[tuple[str, Columns]], schema: SchemaLike) -> TableProfile:
    """One profile of separate tables, given as `read_together` gives them."""
    names = list(dict.fromkeys(name for _, table in tables for name in table))
    declared = declared_schema(schema, names)
    used = [name for name in names if declared.get(name, UNDECLARED).weight]
    for label, table in tables:
        if absent := [name for name in used if name not in table]:
            raise ValueError(
                f"{label} lacks {column_listing(absent)}; add it, or {declare(absent[0], 'ignore')}"
            )
    return reduce(TableProfile.pool, (_profile(table, declared) for _, table in tables))
