"""Present or absent, where a shared absence says nothing."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.base.faults import Fault
from nearkin.base.wording import correct_or, listing, quote
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.kind import Kind
from nearkin.tables.labels import Labels, categories, commonest_in_words, folds_case, two_categories
from nearkin.tables.levels import LevelIndex, truth
from nearkin.tables.profile import ColumnProfile


@dataclass(frozen=True, repr=False)
class Asymmetric(Kind):
    """Present or absent, where a shared absence says nothing: a symptom, a species.

    Parameters
    ----------
    present : optional
        The value that means present. By default true, 1, yes or positive.
    weight : float

    Examples
    --------
    >>> Asymmetric("seen")
    Asymmetric(present='seen')
    """

    present: Any = None
    weight: float = 1

    takes = "labels"
    text_forms = ("asymmetric:VALUE",)
    file_settings = 'weight, present = "yes"'

    @classmethod
    def from_details(cls, details: str) -> Self:
        return cls(details)

    @property
    def named_values(self) -> tuple[Any, ...]:
        return () if self.present is None else (self.present,)

    def fit(self, column: ColumnProfile) -> FittedColumn:
        fold_case = folds_case(column)
        if self.present is None:
            levels = tuple(level for level in categories(column, fold_case) if truth(level) is not None)
            scores = np.array([*map(truth, levels)], float)
            return Presences(levels=levels, scores=scores, fold_case=fold_case)
        levels = two_categories(column, self)
        position = LevelIndex(levels, fold_case=fold_case).find(self.present)
        if position is None and column.content == "booleans" and truth(self.present) is not None:
            levels, position = (False, True), int(bool(truth(self.present)))
        if position is None and len(levels) == 2:
            problem = f"{quote(self.present)} is not one of its values, {listing(levels)}"
            raise Fault(problem, ", so it cannot mean present")
        if position is None:
            levels, position = (*levels, self.present), len(levels)
        scores = np.eye(len(levels))[position]
        return Presences(levels=levels, scores=scores, fold_case=fold_case, is_named=True)

    fit_as_number = fit

    def observed(self, column: ColumnProfile) -> str:
        return column.range_in_words() if column.extent else commonest_in_words(column, folds_case(column))


@dataclass(frozen=True, eq=False, kw_only=True)
class Presences(Labels):
    """1 for present and 0 for absent."""

    is_named: bool = False  # the user said which value means present

    skips_joint_zeros = True

    def score_unseen(self, level: Any) -> float:
        if self.is_named:
            if len(self.levels) < 2:
                return 0
            raise Fault(f"{quote(level)} is neither of the values {listing(self.levels)}")
        if (answer := truth(level)) is None:
            problem = f"{quote(level)} says neither present (true, 1, yes, positive) nor absent"
            raise Fault(problem, remedy=correct_or("asymmetric:VALUE"))
        return answer

    def decode(self, *slots: float) -> Any:
        levels = (level for level, score in zip(self.levels, self.scores, strict=True) if score == slots[0])
        return next(levels, "present" if slots[0] else "absent")
