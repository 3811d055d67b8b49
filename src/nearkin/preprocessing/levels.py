"""The levels of a column of categories, numbered from 0: in their own order, or else sorted."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers
from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Argument, Words, listing, quote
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
    names: list[Any]
    # Whether their order means something.
    are_ordered: bool
    # Whether they say absent and present, where only presence is telling.
    is_presence: bool
    encoding: Labels
    # The code for each of the encoding's own, and last for a value that it has not seen.
    numbering: Integers

    @classmethod
    def learn(
        cls, name: Hashable, column: Column, found: Examined | None = None
    ) -> tuple["Levels", Integers]:
        """The levels of a column, of the kind that was `found` or else inferred, and each row's code."""
        is_quantity, column = column.levels is None, _with_levels(column)
        found = found or examine_column(name, column, Nominal() if is_quantity else UNDECLARED)
        refuse_objects(name, found.profile)
        is_quantity &= found.is_declared or found.kind.takes != "labels"  # postal codes have no order
        if found.kind.takes not in ("labels", "either") or found.profile.tally is None:
            found = examine_column(name, column, Nominal())
        levels = cls._of(name, found, is_quantity)
        return levels, levels.codes(name, column)

    @classmethod
    def _of(cls, name: Hashable, found: Examined, is_quantity: bool) -> "Levels":
        kind, profile = found.kind, found.profile
        encoding = fit_column(name, Ordinal(kind.named_values or None) if kind.is_ordered else kind, profile)
        if encoding.skips_joint_zeros:
            return cls([encoding.decode(0), encoding.decode(1)], True, True, encoding, np.array([0, 1]))
        if kind.is_ordered:
            # As a nominal column it gives a code to an undeclared level, where an ordinal one raises.
            names, fold_case = encoding.levels, not case_variants(encoding.levels)
            encoding = Categories(
                levels=names, scores=encoding.scores, fold_case=fold_case, spelling=encoding.spelling
            )
            return cls(list(names), True, False, encoding, np.append(np.arange(len(names)), UNSEEN))
        if encoding.takes_quantities:
            encoding = fit_column(name, Nominal(), profile)
        for remark in remarks_on_case(profile, True) if encoding.fold_case else ():
            announce(remark.finding, column=name)
        seen = encoding.levels
        order = _sorted_positions(list(seen))
        numbering = np.full(len(seen) + 1, UNSEEN)
        numbering[order] = np.arange(len(seen))
        are_ordered = len(seen) <= 2 or is_quantity
        return cls([seen[at] for at in order], are_ordered, False, encoding, numbering)

    def codes(self, name: Hashable, column: Column, *, allow_unseen: bool = False) -> Integers:
        """Each row's level, or `GAP`. A value that is no level is an error, or else `UNSEEN`."""
        values, rows = _with_levels(column).factorized
        # Each distinct value is looked up once, and a gap is last, where the rows' -1 points.
        used = np.zeros(len(values) + 1, bool)
        used[rows] = True
        distinct = np.where(used[:-1], np.arange(len(values)), -1)
        content = "text" if column.content != "objects" else column.content
        try:
            if column.values.dtype.kind == "f" and (ends := {-np.inf, np.inf} & {*values[:1], *values[-1:]}):
                infinity = ends.pop()
                remedy: Words = "replace it with a level or a gap"
                raise Fault(f"{infinity} is not finite", remedy=remedy, row=values.index(infinity))
            scores = self.encoding.read(Column(content, np.append(distinct, -1), values))
            table = np.append(self.numbering, GAP)[np.nan_to_num(scores, nan=-1).astype(np.intp)]
            if not allow_unseen and (is_unseen := table == UNSEEN).any():
                value = int(rows[is_unseen[rows].argmax()])
                remedy = ("correct it, or pass ", Argument("handle_unknown", "ignore"))
                raise Fault(
                    f"{quote(values[value])} is not one of the levels {listing(self.names)}",
                    remedy=remedy,
                    row=value,
                )
        except Fault as fault:
            raise fault.at(table="X", column=name, row=(rows == fault.row).argmax()) from None
        return table.take(rows, mode="wrap")

    def values(self, codes: Integers) -> NDArray[Any]:
        """The level of each code. A gap is NaN among floats, and otherwise None."""
        if all(isinstance(name, float) for name in self.names):
            return np.array([*self.names, np.nan])[codes]
        if all(type(name) is int for name in self.names) and (codes >= 0).all():
            return np.array(self.names)[codes]
        return np.fromiter([*self.names, None], object, len(self.names) + 1)[codes]


def _with_levels(column: Column) -> Column:
    """Whole numbers in a narrow range, such as bin numbers, as levels: by counting, which beats a sort."""
    values = column.values
    if column.content != "numbers" or column.gaps is not None or not len(values):
        return column
    low, high = values.min().item(), values.max().item()
    if not (high - low <= 4 * len(values) and -(2**53) < low <= high < 2**53):
        return column
    codes = values.astype(np.intp)
    if values.dtype.kind == "f" and (codes != values).any():
        return column
    codes -= int(low)
    is_used = np.zeros(int(high - low) + 1, bool)
    is_used[codes] = True
    levels = (np.flatnonzero(is_used) + int(low)).astype(values.dtype).tolist()
    return Column("categories", codes if is_used.all() else (np.cumsum(is_used) - 1)[codes], levels)


def _sorted_positions(levels: list[Any]) -> list[int]:
    keys = levels
    if len(levels) == 2 and (scale := known_scale(levels)):
        keys = [scale.index(str(level).strip()) for level in levels]
    try:
        return sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError:
        return sorted(range(len(keys)), key=lambda at: str(keys[at]))
