"""Categories in an order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.wording import Declaration, correct_or, listing, quote
from nearkin.formula.terms import Term
from nearkin.formula.trace import Value, larger
from nearkin.tables.column import Column
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.kind import Kind, Remark
from nearkin.tables.labels import LEVELS_SHOWN, Labels, commonest_in_words, remarks_on_case
from nearkin.tables.levels import LevelIndex, as_number, tidy
from nearkin.tables.orders import find_order, place_among
from nearkin.tables.profile import ColumnProfile

SCORINGS = ("levels", "ranks", "podani")


@dataclass(frozen=True, repr=False)
class Ordinal(Kind):
    """Categories in an order.

    Parameters
    ----------
    levels : list, optional
        From lowest to highest. By default the order of the dtype, of the numbers, or that the labels show.
    weight : float
    scoring : {"levels", "ranks", "podani"}
        A value's score is its position in `levels`, or its average rank among the rows.
        "podani" also takes the ties out of each difference of ranks (Podani 1999).
    range : (level, level), optional
        The two levels that are at distance 1. By default the lowest and highest observed.

    Examples
    --------
    >>> Ordinal(["S", "M", "L"]).levels
    ('S', 'M', 'L')
    """

    levels: Sequence[Any] | None = None
    weight: float = 1
    scoring: str = "levels"
    range: tuple[Any, Any] | None = None

    takes, is_ordered = "labels", True
    text_forms = ("ordinal:A,B,C",)
    file_settings = (
        'weight, levels = ["S", "M", "L"], scoring = "levels" | "ranks" | "podani", range = ["S", "L"]'
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scoring not in SCORINGS:
            raise ValueError(f"scoring must be one of {listing(SCORINGS)}, not {quote(self.scoring)}")
        if any(isinstance(level, list | dict) for level in self.levels or ()):
            raise TypeError(f"levels must be single values, not {self.levels}")
        if self.levels is not None and not 0 < len(self.levels) == len(set(self.levels)):
            raise ValueError(f"levels must name each level once, not [{listing(self.levels)}]")

    @classmethod
    def from_details(cls, details: str) -> Self:
        return cls([level.strip() for level in details.split(",")])

    @property
    def named_values(self) -> tuple[Any, ...]:
        return tuple(self.levels or ())

    def completed(self, column: ColumnProfile) -> Self:
        """Text gets its levels from its dtype or its labels. Numbers and dates bring their own order."""
        if self.levels is not None or not (tally := column.tally):
            return self
        has_words = any(isinstance(level, str) for level in tally) and None in map(as_number, tally)
        if column.ordered_levels is None and not has_words:
            return self
        order = None if column.ordered_levels else column.shown_order or find_order(tally)
        if (levels := order.levels if order else column.ordered_levels) is None:
            example = Declaration(f"ordinal:{','.join(map(str, islice(tally, 5)))}")
            remedy = (example, " with all the levels from lowest to highest")
            raise Fault("it cannot be ordinal, because its text has no known order", remedy=remedy)
        return replace(self, levels=levels)

    def fit(self, column: ColumnProfile) -> FittedColumn:
        tally = column.tally or {}
        levels = tuple(self.levels or _natural_order(list(tally)))
        index, counts = LevelIndex(levels, fold_case=True), np.zeros(len(levels))
        for position, count in zip(_positions(index, list(tally)), tally.values(), strict=True):
            if position is not None:  # encoding reports the others, with their row
                counts[position] += count
        positions = Steps(levels=levels, scores=np.arange(len(levels), dtype=float), fold_case=True)
        ends: list[Any] = index.find_all(self.range) if self.range else np.flatnonzero(counts).tolist()
        if self.range and (None in ends or ends[0] >= ends[1]):
            raise Fault(f"range must name a lower and a higher level of {listing(levels)}, not {self.range}")
        if len(ends) < 2:
            return positions
        low, high = ends[0], ends[-1]
        if self.scoring == "levels":
            return replace(positions, span=float(high - low))
        ranks = np.cumsum(counts) - (counts - 1) / 2  # the average over each level's rows
        span, ties = ranks[high] - ranks[low], None
        if self.scoring == "podani":
            ties = np.maximum(counts - 1, 0) / 2
            span -= ties[high] + ties[low]
        if span <= 0:
            raise Fault(f"no row lies in the range {self.range}, so it has no ranks")
        return replace(positions, scores=ranks, span=float(span), ties=ties)

    def observed(self, column: ColumnProfile) -> str:
        if not self.levels or not column.tally:
            return commonest_in_words(column, True)
        positions = set(_positions(LevelIndex(self.levels, fold_case=True), list(column.tally)))
        levels = [tidy(level) for at, level in enumerate(self.levels) if at in positions]
        return " < ".join(levels if len(levels) <= 2 * LEVELS_SHOWN else [*levels[:3], "...", *levels[-3:]])

    def remarks(self, column: ColumnProfile, is_inferred: bool) -> Iterator[Remark]:
        if is_inferred and column.order == "enum":
            remedy = ("if that order means nothing, ", Declaration("nominal"))
            yield Remark("order", "its stored order makes it ordinal", remedy)
        if is_inferred:
            yield from remarks_on_case(column, True)


def _positions(index: LevelIndex, values: list[Any]) -> list[int | None]:
    """The level of each value, also of those that spell it in another way."""
    positions = index.find_all(values)
    for at in (at for at, position in enumerate(positions) if position is None):
        place = place_among(index.levels, values[at])
        if place is not None and place in range(len(index.levels)):
            positions[at] = int(place)
    return positions


def _ranks_between(x: Value, y: Value) -> Value:
    return larger(larger(x[0] - y[1], y[0] - x[1]), 0)


# A cell is its level's first and last rank, so the ranks between two cells leave their ties out.
_PODANI = Term(_ranks_between, lambda x, low, high: _ranks_between(x, (low[0], high[1])), slots=2)


@dataclass(frozen=True, eq=False, kw_only=True)
class Steps(Labels):
    """Positions among the levels, or average ranks among the rows."""

    ties: Floats | None = None  # for Podani's scoring, half the number of other rows at each level

    @property
    def term(self) -> Term:
        return super().term if self.ties is None else _PODANI

    def encode(self, column: Column) -> Floats:
        scores = super().encode(column)
        if self.ties is None:
            return scores
        ties = self.ties[self._position(scores)]
        return np.array([scores - ties, scores + ties])

    def score_unseen(self, level: Any) -> float:
        place, positions = place_among(self.levels, level), range(len(self.levels))
        if place is not None and place in positions:
            return float(self.scores[int(place)])
        # Ranks say nothing of a level that no row has.
        if place is not None and np.array_equal(self.scores, positions):
            return place
        problem = f"{quote(level)} is not one of the levels {listing(self.levels)}"
        raise Fault(problem, remedy=correct_or("ordinal:LOWEST,...,HIGHEST"))

    def decode(self, *slots: float) -> Any:
        score = sum(slots) / len(slots)
        position = self._position(score)
        if score == self.scores[position]:
            return self.levels[position]
        return f"({'above' if score > self.scores[position] else 'below'} {tidy(self.levels[position])})"

    def _position(self, scores: Any) -> Any:
        return np.minimum(np.searchsorted(self.scores, scores), len(self.scores) - 1)


def _natural_order(levels: list[Any]) -> Sequence[Any]:
    try:
        return sorted({as_number(level) if isinstance(level, str) else level for level in levels})
    except TypeError:
        raise Fault(f"its values ({listing(levels, 5)}) have no order", remedy="give the levels") from None
