"""Two values that are equally telling."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nearkin.base.wording import Declaration, quote
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.kind import Kind, Remark
from nearkin.tables.kinds.asymmetric import Asymmetric
from nearkin.tables.kinds.interval import Quantities
from nearkin.tables.kinds.nominal import Categories
from nearkin.tables.labels import categories, commonest_in_words, folds_case, remarks_on_case, two_categories
from nearkin.tables.levels import tidy, truth
from nearkin.tables.profile import ColumnProfile

# A value is rare if under this share of the rows has it, in a column that is long enough to tell.
RARE_SHARE, ROWS_FOR_RARITY = 0.1, 20
_IF_ABSENCE_SAYS_NOTHING = "if two rows are no more alike for both lacking it, "


@dataclass(frozen=True, repr=False)
class Binary(Kind):
    """Two values that are equally telling.

    Examples
    --------
    >>> Binary(weight=0.5).weight
    0.5
    """

    weight: float = 1

    takes = "either"

    def fit(self, column: ColumnProfile) -> FittedColumn:
        # Two numbers are at distance 1 either way, and a query that lies between them should be between them.
        if column.content == "numbers" and column.extent and len(column.extent.ends) <= 2:
            return Quantities.scaled(column)
        return Categories.of(two_categories(column, self), column, folds_case(column))

    def fit_as_number(self, column: ColumnProfile) -> FittedColumn | None:
        if column.content == "numbers":
            return Quantities.as_they_are(column)
        return None if column.extent or None in map(truth, column.tally or ()) else Asymmetric().fit(column)

    def observed(self, column: ColumnProfile) -> str:
        return column.range_in_words() if column.extent else commonest_in_words(column, folds_case(column))

    def remarks(self, column: ColumnProfile, is_inferred: bool) -> Iterator[Remark]:
        if not is_inferred:
            return
        if (rare := rare_value(column)) is not None:
            remedy = (_IF_ABSENCE_SAYS_NOTHING, Declaration(f"asymmetric:{tidy(rare)}"))
            yield Remark("rarity", f"{quote(rare)} is rare", remedy)
        yield from remarks_on_case(column, folds_case(column))


def rare_value(column: ColumnProfile) -> Any:
    """The value of a two-valued column that few rows have, or None."""
    counts = categories(column, folds_case(column))
    if not counts and (extent := column.extent):
        counts = {extent.low: extent.low_count, extent.high: extent.high_count}
    if len(counts) != 2 or column.count < ROWS_FOR_RARITY:
        return None
    rarest = min(counts, key=counts.__getitem__)
    return rarest if counts[rarest] < RARE_SHARE * column.count else None
