"""Decide when two spellings are the same category."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

from nearkin.base.caching import cached_property
from nearkin.tables.text.gaps import FULL_WIDTH, SPACE

LONGEST_SHORT_CODE = 3  # in longer words, a difference of case is a slip rather than a meaning
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "positive", "present"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "negative", "absent"), False),
}


def tidy(value: Any) -> str:
    """A value's text without stray spaces, and with its accents and full-width Latin letters in one form."""
    if type(value) is not str:
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = " ".join(value.strip(SPACE).split())
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC" if re.match(FULL_WIDTH, text) else "NFC", text)


def folded(value: Any) -> str:
    return tidy(value).casefold()


def truth(value: Any) -> bool | None:
    """What a yes/no value says, or None for any other value."""
    return _TRUTH.get(folded(value))


def as_number(value: Any) -> int | float | None:
    """The number that a value is or spells, or None."""
    if not isinstance(value, str):
        return value if isinstance(value, int | float) else None
    try:
        number = float(value)
    except ValueError:
        return None
    if "_" in value or number != number:
        return None
    return int(value) if value.strip().lstrip("+-").isdecimal() else number


class LevelIndex:
    """Finds a value's position among distinct levels.

    Stray spaces never matter, and letter case does not with `fold_case`. A number finds the text that
    spells it, and a boolean finds yes or no, because files and dataframes type the same cell differently.
    """

    def __init__(self, levels: Sequence[Any], *, fold_case: bool) -> None:
        self.levels = levels
        self._spell = folded if fold_case else tidy
        self._exact = dict(zip(levels, range(len(levels)), strict=True))

    def find(self, value: Any) -> int | None:
        """None for a gap too, which is not the word "None"."""
        if value is None:
            return None
        position = self._exact.get(value)
        if position is None:
            position = self._by_spelling.get(self._spell(value))
        is_text = isinstance(value, str) and self._is_text
        if position is None and not is_text:
            position = self._by_number.get(as_number(value))
        if position is None and (not is_text or len(self._by_truth) == len(self.levels)):
            position = self._by_truth.get(truth(value))
        return position

    def find_all(self, values: Sequence[Any]) -> list[int | None]:
        positions = list(map(self._exact.get, values))
        if None in positions:
            return [self.find(v) if at is None else at for v, at in zip(values, positions, strict=True)]
        return positions

    @cached_property
    def _is_text(self) -> bool:
        return all(isinstance(level, str) for level in self.levels)

    @cached_property
    def _by_spelling(self) -> dict[Hashable, int]:
        return _unambiguous(map(self._spell, self.levels))

    @cached_property
    def _by_number(self) -> dict[Hashable, int]:
        return _unambiguous(map(as_number, self.levels))

    @cached_property
    def _by_truth(self) -> dict[Hashable, int]:
        return _unambiguous(map(truth, self.levels)) if len(self.levels) <= 2 else {}


def _unambiguous(keys: Iterable[Hashable]) -> dict[Hashable, int]:
    """The position of each key that occurs once."""
    positions: dict[Hashable, int] = {}
    for position, key in enumerate(keys):
        positions[key] = -1 if key in positions else position
    return {key: position for key, position in positions.items() if key is not None and position >= 0}


def merge_spellings(counts: dict[Any, int], *, fold_case: bool) -> dict[Any, int]:
    """Add up the counts of each category under its commonest spelling."""
    return merged_by(counts, list(map(folded if fold_case else tidy, counts)))


def merged_by(counts: dict[Any, int], keys: Sequence[Hashable]) -> dict[Any, int]:
    """Add up the counts of the values that share a key, under the commonest of them.

    A tie goes to the first in the alphabet, so that the order of the rows does not matter.
    """
    if len(set(keys)) == len(keys):
        return counts
    groups: dict[Hashable, list[Any]] = {}
    for key, level in zip(keys, counts, strict=True):
        groups.setdefault(key, []).append(level)

    def commonest(group: list[Any]) -> Any:
        return group[0] if len(group) == 1 else min(group, key=lambda level: (-counts[level], str(level)))

    return {commonest(group): sum(map(counts.__getitem__, group)) for group in groups.values()}


def are_short_codes(levels: Collection[Any]) -> bool:
    """Whether letter case may carry meaning, as in the genotypes AA, Aa and aa, but not in M/F or Y/N."""
    if any(len(str(level).strip().strip(SPACE)) > LONGEST_SHORT_CODE for level in levels):
        return False
    words = set(map(folded, levels))
    return not words <= {"m", "f"} and None in map(truth, words)


def spellings_of(value: str, levels: Iterable[Any]) -> list[Any]:
    """The levels that spell this value. Letter case counts only where it tells short codes apart."""
    key = folded(value)
    alike = [level for level in levels if folded(level) == key]
    exact = [level for level in alike if tidy(level) == tidy(value)]
    return exact if exact and len(key) <= LONGEST_SHORT_CODE else alike


def case_variants(levels: Iterable[Any]) -> list[list[str]]:
    """The groups of spellings that differ only in letter case."""
    spellings = dict.fromkeys(map(tidy, levels))
    if len(set(map(str.casefold, spellings))) == len(spellings):
        return []
    groups: dict[str, list[str]] = {}
    for spelling in spellings:
        groups.setdefault(spelling.casefold(), []).append(spelling)
    return [group for group in groups.values() if len(group) > 1]
