"""The levels of a column of categories, numbered from 0: in their own order, or else sorted."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER, Integers
from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Argument, listing, quote
from nearkin.preprocessing.base import Examined, examine_column, refuse_objects
from nearkin.tables.column import Column
from nearkin.tables.kind import UNDECLARED, fit_column
from nearkin.tables.kinds.nominal import Categories, Nominal
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.labels import Labels, remarks_on_case
from nearkin.tables.levels import case_variants
from nearkin.tables.scales import known_scale

GAP, UNSEEN = -1, -2


@dataclass
class Levels:
    """A column's levels, and how to find the number of each cell's level."""

    names: list[Any]
    encoding: Labels  # gives a level its position in `names`, and an unseen value the next number
    are_ordered: bool

    @classmethod
    def learn(cls, name: Hashable, column: Column, found: Examined | None = None) -> tuple[Self, Integers]:
        """The levels of a column, of the kind that was `found` or else inferred, and each row's number."""
        is_quantity, column = column.levels is None, _with_levels(column)
        found = found or examine_column(name, column, Nominal() if is_quantity else UNDECLARED)
        refuse_objects(name, found.profile)
        is_quantity &= found.is_declared or found.kind.takes != "labels"  # postal codes have no order
        if found.kind.takes not in ("labels", "either") or found.profile.tally is None:
            found = examine_column(name, column, Nominal())
        levels = cls._of(name, found, is_quantity)
        return levels, levels.numbers(name, column)

    @classmethod
    def _of(cls, name: Hashable, found: Examined, is_quantity: bool) -> Self:
        kind, profile = found.kind, found.profile
        fitted = fit_column(name, Ordinal(kind.named_values or None) if kind.is_ordered else kind, profile)
        if fitted.skips_joint_zeros:
            return cls([fitted.decode(0), fitted.decode(1)], fitted, True)
        if kind.is_ordered:
            # An ordinal column refuses an undeclared level, so the levels are looked up as categories.
            names, fold_case = fitted.levels, not case_variants(fitted.levels)
            encoding = Categories(levels=names, scores=fitted.scores, fold_case=fold_case)
            return cls(list(names), replace(encoding, spelling=fitted.spelling), True)
        if fitted.takes_quantities:
            fitted = fit_column(name, Nominal(), profile)
        for remark in (
            remarks_on_case(profile, True)
            if len(fitted.levels) < len(profile.tally or ()) and fitted.fold_case
            else ()
        ):
            announce(remark.finding, column=name)
        names = _sorted(fitted.levels)
        return cls(names, replace(fitted, levels=tuple(names)), len(names) <= 2 or is_quantity)

    def numbers(self, name: Hashable, column: Column, *, allow_unseen: bool = False) -> Integers:
        """The number of each row's level, or `GAP`. Any other value is refused, or if allowed `UNSEEN`."""
        values, rows = _with_levels(column).factorized
        # Each distinct value is looked up once. The table's last entry is for gaps, whose index is -1.
        used = np.zeros(len(values) + 1, bool)
        used[rows] = True
        distinct = np.where(used[:-1], np.arange(len(values)), -1)
        content = "text" if column.content != "objects" else column.content
        try:
            if column.values.dtype.kind == "f" and (ends := {-np.inf, np.inf} & {*values[:1], *values[-1:]}):
                infinity, remedy = ends.pop(), "replace it with a level or a gap"
                raise Fault(f"{infinity} is not finite", remedy=remedy, row=values.index(infinity))
            scores = self.encoding.read(Column(content, np.append(distinct, -1), values))
            is_unseen = scores == len(self.names)
            if not allow_unseen and is_unseen.any():
                first = int(rows[is_unseen[rows].argmax()])
                problem = f"{quote(values[first])} is not one of the levels {listing(self.names)}"
                ignoring = Argument("handle_unknown", "ignore")
                raise Fault(problem, remedy=("correct it, or pass ", ignoring), row=first)
        except Fault as fault:
            raise fault.at(table="X", column=name, row=(rows == fault.row).argmax()) from None
        table = np.where(is_unseen, UNSEEN, np.nan_to_num(scores, nan=GAP)).astype(np.intp)
        return table.take(rows, mode="wrap")

    def values(self, numbers: Integers) -> NDArray[Any]:
        """The level with each number. A gap is NaN among floats, and otherwise None."""
        if all(isinstance(name, float) for name in self.names):
            return np.array([*self.names, np.nan])[numbers]
        if all(type(name) is int for name in self.names) and (numbers >= 0).all():
            return np.array(self.names)[numbers]
        return np.fromiter([*self.names, None], object, len(self.names) + 1)[numbers]


def _with_levels(column: Column) -> Column:
    """Turn whole numbers in a narrow range, such as bin numbers, into levels without a sort."""
    values = column.values
    if column.content != "numbers" or column.gaps is not None or not len(values):
        return column
    low, high = values.min().item(), values.max().item()
    if not (high - low <= 4 * len(values) and max(-low, high) < LARGEST_EXACT_INTEGER):
        return column
    codes = values.astype(np.intp)
    if values.dtype.kind == "f" and (codes != values).any():
        return column
    codes -= int(low)
    is_used = np.zeros(int(high - low) + 1, bool)
    is_used[codes] = True
    levels = (np.flatnonzero(is_used) + int(low)).astype(values.dtype).tolist()
    return Column("categories", codes if is_used.all() else (np.cumsum(is_used) - 1)[codes], levels)


def _sorted(levels: tuple[Any, ...]) -> list[Any]:
    """Two words of a well-known scale keep its order. Values that cannot be compared sort as text."""
    if len(levels) == 2 and (scale := known_scale(levels)):
        return sorted(levels, key=lambda level: scale.index(str(level).strip()))
    try:
        return sorted(levels)
    except TypeError:
        return sorted(levels, key=str)
