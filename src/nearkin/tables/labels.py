"""What the kinds share that look each distinct value up in a list of levels."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault
from nearkin.base.wording import Declaration, correct_or, listing
from nearkin.tables.column import Column
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.kind import Kind, Remark
from nearkin.tables.levels import LevelIndex, are_short_codes, case_variants, merge_spellings, tidy
from nearkin.tables.profile import ColumnProfile

LEVELS_SHOWN = 6
MOST_LEVELS_COUNTED = 1000  # more are not worth merging just to describe them


@dataclass(frozen=True, eq=False, kw_only=True)
class Labels(FittedColumn):
    levels: tuple[Any, ...]
    scores: Floats  # the encoded value of each level
    fold_case: bool

    @cached_property
    def index(self) -> LevelIndex:
        return LevelIndex(self.levels, fold_case=self.fold_case)

    @cached_property
    def _scores_and_gap(self) -> Floats:
        return np.append(self.scores, np.nan)

    def encode(self, column: Column) -> Floats:
        if column.content == "objects" and len(column):
            raise Fault("lists and other objects cannot be compared", remedy=correct_or("ignore"), row=0)
        levels, codes = column.factorized
        if len(levels) > len(codes):  # a few rows of a categorical dtype with many levels
            used, inverse = np.unique(codes, return_inverse=True)
            levels, codes = [levels[code] if code >= 0 else None for code in used.tolist()], inverse
        positions: list[Any] = self.index.find_all(levels)
        unseen = [code for code, at in enumerate(positions) if at is None] if None in positions else []
        for code in unseen:
            positions[code] = -1
        table = self._scores_and_gap[[*positions, -1]]
        for code in unseen:
            try:
                if levels[code] is not None and tidy(levels[code]):
                    table[code] = self.score_unseen(levels[code])
            except Fault as fault:
                if (codes == code).any():
                    raise fault.at(row=(codes == code).argmax()) from None
        return table.take(codes, mode="wrap")

    @abstractmethod
    def score_unseen(self, level: Any) -> float:
        """The encoding of a value that is none of the levels, or a `Fault`."""


def categories(column: ColumnProfile, fold_case: bool) -> dict[Any, int]:
    """The rows in each category, once the spellings of text are merged."""
    tally = column.tally or {}
    return merge_spellings(tally, fold_case=fold_case) if column.content == "text" else tally


def folds_case(column: ColumnProfile) -> bool:
    """For a column of two values. Two short codes that differ only in case are kept apart."""
    spellings = set(map(tidy, column.tally or ()))
    is_exact = column.content == "categories" or are_short_codes(spellings)
    return not (is_exact and len(spellings) == 2 and case_variants(spellings))


def two_categories(column: ColumnProfile, kind: Kind) -> tuple[Any, ...]:
    if len(levels := tuple(categories(column, folds_case(column)))) > 2:
        values = f"{len(levels):,} values ({listing(levels, 5)})"
        problem = f"it has {values}, so it cannot be {kind.name} as declared"
        raise Fault(problem, remedy=Declaration("interval" if column.content == "numbers" else "nominal"))
    return levels


def commonest_in_words(column: ColumnProfile, fold_case: bool) -> str:
    if not column.tally or column.content == "objects" or len(column.tally) > MOST_LEVELS_COUNTED:
        return column.range_in_words()
    counts = categories(column, fold_case)
    commonest = ", ".join(map(tidy, nlargest(LEVELS_SHOWN, counts, key=counts.__getitem__)))
    return commonest + (f" and {len(counts) - LEVELS_SHOWN:,} more" if len(counts) > LEVELS_SHOWN else "")


def remarks_on_case(column: ColumnProfile, fold_case: bool) -> Iterator[Remark]:
    if column.content != "text" or not (variants := case_variants(column.tally or ())):
        return
    examples = "; ".join(listing(group, 4) for group in variants[:3]) + "; ..." * (len(variants) > 3)
    if fold_case:
        yield Remark("case", f"merged spellings that differ only in case ({examples})")
    else:
        remedy = ("to merge them, ", Declaration("nominal:fold_case"))
        yield Remark("case", f"kept apart short codes that differ only in case ({examples})", remedy)
