"""Encode nominal, binary, asymmetric and ordinal columns."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.wording import CellError, declare, listing, quote
from nearkin.tables.column import Column
from nearkin.tables.encoded import EncodedColumn
from nearkin.tables.kinds import Asymmetric, Binary, Kind, Ordinal
from nearkin.tables.levels import LevelIndex, as_number, tidy, truth
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.remarks import categories, folds_case

UNSEEN = "(a new value)"


class LevelColumn(EncodedColumn):
    """A column in which each distinct value is looked up once."""

    index: LevelIndex
    # The encoded value of each level of the index.
    scores: NDArray[np.float64]

    def fill(self, column: Column, out: NDArray[np.float64]) -> None:
        if column.content == "objects" and len(column):
            raise CellError(0, "lists and other objects cannot be compared", "ignore")
        levels, codes = column.factorized
        if len(levels) > len(codes):  # a few rows of a categorical dtype with many levels
            used, inverse = np.unique(codes, return_inverse=True)
            levels, codes = [levels[code] if code >= 0 else None for code in used.tolist()], inverse
        positions = self.index.find_all(levels)
        table = np.full(len(levels) + 1, np.nan)
        if None not in positions:
            table[:-1] = self.scores[positions]  # type: ignore[index]
        else:
            for code, (level, position) in enumerate(zip(levels, positions, strict=True)):
                if position is not None:
                    table[code] = self.scores[position]
                elif level is not None and tidy(level):
                    try:
                        table[code] = self._score_unseen(level)
                    except CellError as error:
                        if (codes == code).any():
                            raise CellError(
                                int((codes == code).argmax()), error.problem, error.way_out
                            ) from None
        table.take(codes, out=out, mode="wrap")

    @abstractmethod
    def _score_unseen(self, level: Any) -> float:
        """The encoding of a value that is none of the levels, or a `CellError` for any row."""


def _two_categories(name: Hashable, kind: Kind, profile: ColumnProfile) -> list[Any]:
    levels = list(categories(profile, kind))
    if len(levels) > 2:
        raise ValueError(
            f"it has {len(levels):,} values ({listing(levels, 5)}), so it cannot be {kind.name} as declared; "
            f"{declare(name, 'interval' if profile.content == 'numbers' else 'nominal')}"
        )
    return levels


class NominalColumn(LevelColumn):
    """Codes from 0. Every value that was not seen in fitting gets the next code."""

    def __init__(self, name: Hashable, kind: Kind, profile: ColumnProfile) -> None:
        super().__init__(name, kind)
        levels = (
            _two_categories(name, kind, profile) if isinstance(kind, Binary) else [*categories(profile, kind)]
        )
        self.index = LevelIndex(levels, fold_case=folds_case(profile, kind))
        self.scores = np.arange(len(levels), dtype=np.float64)
        self.is_boolean = profile.content == "booleans" and profile.count > 0

    def _score_unseen(self, level: Any) -> float:
        if self.is_boolean and truth(level) is None:
            raise CellError(0, f"{quote(level)} is neither true nor false")
        return len(self.scores)

    def _decode(self, value: float) -> Any:
        if value < len(self.scores):
            return self.index.levels[int(value)]
        return not self.index.levels[0] if self.is_boolean else UNSEEN


class PresenceColumn(LevelColumn):
    """1 for present and 0 for absent."""

    def __init__(self, name: Hashable, kind: Kind, profile: ColumnProfile) -> None:
        super().__init__(name, kind)
        self.rule = "asymmetric"
        self.present = kind.present if isinstance(kind, Asymmetric) else None
        fold_case = folds_case(profile, kind)
        if self.present is None:
            levels = [level for level in categories(profile, kind) if truth(level) is not None]
            is_present = [bool(truth(level)) for level in levels]
        else:
            levels = _two_categories(name, kind, profile)
            position = LevelIndex(levels, fold_case=fold_case).find(self.present)
            if position is None and profile.content == "booleans" and truth(self.present) is not None:
                levels, position = [False, True], int(bool(truth(self.present)))
            if position is None and len(levels) == 2:
                raise ValueError(f"present={quote(self.present)} is not one of its values, {listing(levels)}")
            if position is None:
                levels, position = [*levels, self.present], len(levels)
            is_present = [at == position for at in range(len(levels))]
        self.index = LevelIndex(levels, fold_case=fold_case)
        self.scores = np.array(is_present, np.float64)

    def _score_unseen(self, level: Any) -> float:
        if self.present is not None:
            if len(self.scores) < 2:
                return 0
            raise CellError(0, f"{quote(level)} is neither of the values {listing(self.index.levels)}")
        if (answer := truth(level)) is None:
            problem = f"{quote(level)} says neither present (true, 1, yes, positive) nor absent"
            raise CellError(0, problem, "asymmetric:VALUE")
        return answer

    def _decode(self, value: float) -> Any:
        levels = (
            level for level, score in zip(self.index.levels, self.scores, strict=True) if score == value
        )
        return next(levels, "present" if value else "absent")


class OrdinalColumn(LevelColumn):
    """Positions among the levels, or average ranks among the rows."""

    def __init__(self, name: Hashable, kind: Ordinal, profile: ColumnProfile) -> None:
        super().__init__(name, kind)
        tally = profile.tally or {}
        self.index = LevelIndex(kind.levels or _natural_order(list(tally)), fold_case=True)
        counts = np.zeros(len(self.index.levels))
        for position, count in zip(self.index.find_all(list(tally)), tally.values(), strict=True):
            if position is not None:  # encoding reports the others, with their row
                counts[position] += count
        self.scores = np.arange(len(counts), dtype=np.float64)
        self._ties = np.zeros(len(counts))
        ends = self._range_positions(kind.range) if kind.range else np.flatnonzero(counts).tolist()
        if len(ends) < 2:
            return
        low, high = ends[0], ends[-1]
        if kind.scoring != "levels":
            self.scores = np.cumsum(counts) - (counts - 1) / 2
        if kind.scoring == "podani":
            self._ties = np.maximum(counts - 1, 0) / 2
        self.span = float(self.scores[high] - self.scores[low] - self._ties[high] - self._ties[low])
        self.rule = "podani" if kind.scoring == "podani" else "difference"
        if self.span <= 0:
            raise ValueError(f"no row lies in the range {kind.range}, so it has no ranks")

    def _range_positions(self, ends: tuple[Any, Any]) -> list[int]:
        low, high = self.index.find_all(ends)
        if low is None or high is None or low >= high:
            raise ValueError(
                f"range must name a lower and a higher level of {listing(self.index.levels)}, not {ends}"
            )
        return [low, high]

    def _score_unseen(self, level: Any) -> float:
        problem = f"{quote(level)} is not one of the levels {listing(self.index.levels)}"
        raise CellError(0, problem, "ordinal:LOWEST,...,HIGHEST")

    def _position(self, scores: Any) -> Any:
        return np.minimum(np.searchsorted(self.scores, scores), len(self.scores) - 1)

    def ties(self, ranks: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.isnan(ranks), np.nan, self._ties[self._position(ranks)])

    def _decode(self, value: float) -> Any:
        return self.index.levels[self._position(value)]


def _natural_order(levels: list[Any]) -> Sequence[Any]:
    try:
        return sorted({as_number(level) if isinstance(level, str) else level for level in levels})
    except TypeError:
        raise ValueError(f"its values ({listing(levels, 5)}) have no order; give the levels") from None
