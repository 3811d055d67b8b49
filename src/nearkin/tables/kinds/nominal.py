"""Categories without an order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.base.faults import Fault
from nearkin.base.wording import quote
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.kind import Kind, Remark
from nearkin.tables.labels import Labels, categories, commonest_in_words, remarks_on_case
from nearkin.tables.levels import merge_spellings, truth
from nearkin.tables.profile import ColumnProfile


@dataclass(frozen=True, repr=False)
class Nominal(Kind):
    """Categories without an order: two values are equal or not.

    Parameters
    ----------
    weight : float
        The column's weight in Gower's coefficient. A weight of 0 leaves it out.
    fold_case : bool
        Whether text that differs only in letter case is one category.

    Examples
    --------
    >>> Nominal(fold_case=True)
    Nominal(fold_case=True)
    """

    weight: float = 1
    fold_case: bool = False

    takes = "labels"
    text_forms = ("nominal:fold_case",)
    file_settings = "weight, fold_case = true"

    @classmethod
    def from_details(cls, details: str) -> Self | None:
        return cls(fold_case=True) if details == "fold_case" else None

    def fit(self, column: ColumnProfile) -> FittedColumn:
        # A categorical dtype is taken as it is, unless the user asks to fold its case.
        tally = column.tally or {}
        levels = merge_spellings(tally, fold_case=True) if self.fold_case else categories(column, False)
        return Categories.of(tuple(levels), column, self.fold_case)

    def observed(self, column: ColumnProfile) -> str:
        return commonest_in_words(column, self.fold_case)

    def remarks(self, column: ColumnProfile, is_inferred: bool) -> Iterator[Remark]:
        return remarks_on_case(column, self.fold_case) if is_inferred else iter(())


@dataclass(frozen=True, eq=False, kw_only=True)
class Categories(Labels):
    """Codes from 0. Every value that was not seen in fitting gets the next code."""

    is_boolean: bool = False

    @classmethod
    def of(cls, levels: tuple[Any, ...], column: ColumnProfile, fold_case: bool) -> Self:
        scores = np.arange(len(levels), dtype=float)
        is_boolean = column.content == "booleans" and column.count > 0
        return cls(levels=levels, scores=scores, fold_case=fold_case, is_boolean=is_boolean)

    def score_unseen(self, level: Any) -> float:
        if self.is_boolean and truth(level) is None:
            raise Fault(f"{quote(level)} is neither true nor false")
        return len(self.levels)

    def decode(self, *slots: float) -> Any:
        if slots[0] < len(self.levels):
            return self.levels[int(slots[0])]
        return not self.levels[0] if self.is_boolean else "(a new value)"
