"""Put a profile into words: what was observed in a column, and what the user should be told."""

from collections.abc import Hashable, Sequence
from heapq import nlargest
from typing import Any

from nearkin.base.notices import announce
from nearkin.base.wording import column_listing, declare, listing, quote
from nearkin.tables.column import TEMPORAL, readable
from nearkin.tables.kinds import Binary, Ignore, Interval, Kind, Nominal, Ordinal, Ratio
from nearkin.tables.levels import LevelIndex, are_short_codes, case_variants, merge_spellings, tidy
from nearkin.tables.profile import ColumnProfile, TableProfile
from nearkin.tables.schema import Schema

RARE_SHARE = 0.1
ROWS_FOR_HINTS = 20
# A range is flattened when, without its one extreme value, it would shrink to less than this share.
FLATTENED_SHARE = 0.1
LEVELS_SHOWN = 6
# The same remark is not made for more columns than this.
MOST_REMARKS = 5


def folds_case(column: ColumnProfile, kind: Kind) -> bool:
    """Whether letter case is disregarded. Two short codes that differ only in case are kept apart."""
    if isinstance(kind, Nominal):
        return kind.fold_case
    spellings = set(map(tidy, column.tally or ()))
    is_exact = column.content == "categories" or are_short_codes(spellings)
    return not (is_exact and len(spellings) == 2 and case_variants(spellings))


def categories(column: ColumnProfile, kind: Kind) -> dict[Any, int]:
    """The rows in each category, once spellings are merged. A categorical dtype is taken as it is."""
    if column.content == "text" or (isinstance(kind, Nominal) and kind.fold_case):
        return merge_spellings(column.tally or {}, fold_case=folds_case(column, kind))
    return column.tally or {}


def rare_value(column: ColumnProfile) -> Any:
    """The value of a two-valued column that few rows have, or None."""
    counts = categories(column, Binary())
    if not counts and (extent := column.extent):
        counts = {extent.low: extent.low_count, extent.high: extent.high_count}
    if len(counts) != 2 or column.count < ROWS_FOR_HINTS:
        return None
    rarest = min(counts, key=counts.__getitem__)
    return rarest if counts[rarest] < RARE_SHARE * column.count else None


def _shown(quantity: Any, column: ColumnProfile) -> str:
    if column.content in TEMPORAL:
        return str(readable(quantity, column.content))
    return str(int(quantity)) if quantity % 1 == 0 and abs(quantity) < 1e19 else f"{quantity:.6g}"


def observed(column: ColumnProfile, kind: Kind) -> str:
    """A column's range or levels."""
    if column.extent and not isinstance(kind, Nominal | Ordinal):
        ends = dict.fromkeys(_shown(end, column) for end in (column.extent.low, column.extent.high))
        return (", " if len(column.extent.ends) == 2 else " to ").join(ends)
    if not column.tally or column.content == "objects":
        return ""
    if isinstance(kind, Ignore) or len(column.tally) > 1000:
        return f"{len(column.tally):,} distinct values"
    counts = categories(column, kind)
    if isinstance(kind, Ordinal) and kind.levels:
        positions = set(LevelIndex(kind.levels, fold_case=True).find_all(list(counts)))
        levels = [tidy(level) for at, level in enumerate(kind.levels) if at in positions]
        return " < ".join(levels if len(levels) <= 2 * LEVELS_SHOWN else [*levels[:3], "...", *levels[-3:]])
    commonest = ", ".join(map(tidy, nlargest(LEVELS_SHOWN, counts, key=counts.__getitem__)))
    return commonest + (f" and {len(counts) - LEVELS_SHOWN:,} more" if len(counts) > LEVELS_SHOWN else "")


def announce_findings(
    schema: Schema, profile: TableProfile, inferred: Sequence[Hashable], *, for_gower: bool
) -> None:
    """Issue the notices for a schema in which these columns were inferred."""
    left_out: dict[str, list[Hashable]] = {}
    for name in inferred:
        if isinstance(schema[name], Ignore):
            left_out.setdefault(schema.reasons[name], []).append(name)
    for reason, group in left_out.items():
        message = f"left out {column_listing(group, len(group))} ({reason})"
        column = profile.columns[group[0]]
        if column.count and column.content != "objects":
            which = "it" if len(group) == 1 else "the first"
            message += (
                f"; to compare {which}, {declare(group[0], 'interval' if column.extent else 'nominal')}"
            )
        announce(message)
    if not for_gower:
        return
    for remark, names in (
        (_on_rarity, inferred),
        (_on_storage, inferred),
        (_on_case, inferred),
        (_on_range, [*profile.columns]),
    ):
        remarks = {
            name: text for name in names if (text := remark(name, profile.columns[name], schema[name]))
        }
        shown = list(remarks)[: MOST_REMARKS if len(remarks) <= MOST_REMARKS else 1]
        for name in shown:
            others = f" (likewise {column_listing(list(remarks)[1:])})" if len(shown) < len(remarks) else ""
            announce(f"column {quote(name)}: {remarks[name]}{others}")


def _on_rarity(name: Hashable, column: ColumnProfile, kind: Kind) -> str | None:
    if not isinstance(kind, Binary) or (rare := rare_value(column)) is None:
        return None
    return (
        f"{quote(rare)} is rare; if two rows are no more alike for both lacking it, "
        f"{declare(name, f'asymmetric:{tidy(rare)}')}"
    )


def _on_storage(name: Hashable, column: ColumnProfile, kind: Kind) -> str | None:
    if column.order == "enum":
        return f"its stored order makes it ordinal; if that order means nothing, {declare(name, 'nominal')}"
    levels = column.tally or ()
    if (
        column.content == "text"
        and len(levels) > LEVELS_SHOWN
        and kind == Nominal(kind.weight)
        and all(isinstance(level, str) and level.isdecimal() and level[0] != "0" for level in levels)
    ):
        return f"digits stored as text are compared as categories; for amounts, {declare(name, 'ratio')}"
    return None


def _on_case(name: Hashable, column: ColumnProfile, kind: Kind) -> str | None:
    if column.content != "text" or not isinstance(kind, Nominal | Binary | Ordinal):
        return None
    if not (variants := case_variants(column.tally or ())):
        return None
    examples = "; ".join(listing(group, 4) for group in variants[:3]) + "; ..." * (len(variants) > 3)
    if folds_case(column, kind):
        return f"merged spellings that differ only in case ({examples})"
    return (
        f"kept apart short codes that differ only in case ({examples}); "
        f"to merge them, {declare(name, 'nominal:fold_case')}"
    )


def _on_range(name: Hashable, column: ColumnProfile, kind: Kind) -> str | None:
    extent = column.extent
    if not isinstance(kind, Interval | Ratio) or kind.range or getattr(kind, "log", False):
        return None
    if extent is None or len(extent.ends) < 4 or column.count < ROWS_FOR_HINTS / 2:
        return None
    low, above_low, below_high, high = extent.ends
    for extreme, start, end in ((high, low, below_high), (low, above_low, high)):
        if end - start < FLATTENED_SHARE * (high - low):
            first, last = _shown(start, column), _shown(end, column)
            return (
                f"the extreme value {_shown(extreme, column)} flattens the range, as all others lie from "
                f"{first} to {last}; correct it, or {declare(name, f'{kind.name}:{first},{last}')}"
            )
    return None
