"""Bits that say which columns of a row have values. A few bit counts give the weight two rows share."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.formula.formula import Formula, Sweep, Tally, as_tuple
from nearkin.formula.trace import Value

# From the words of two rows, one from each plane, to a number of columns.
BitCount = Callable[[Sequence[Value], Sequence[Value]], Value]


def in_both(x: Sequence[Value], y: Sequence[Value]) -> Value:
    return np.bitwise_count(x[0] & y[0])


def in_query(x: Sequence[Value], y: Sequence[Value]) -> Value:
    return np.bitwise_count(x[0])


def _extra_at_a_gap(x: Value, y: Value, mask: Value, extra: Value) -> Value:
    return np.where(y & mask, 0, extra)


class Presence:
    """Packs a bit for each column, and weighs the bits that are set.

    Columns of equal weight form groups of up to a word's length, each weighed by one count under a mask.
    """

    def __init__(self, weights: Floats, dtype: str) -> None:
        self.dtype, self.bits = dtype, 8 * np.dtype(dtype).itemsize
        self.words = -(-len(weights) // self.bits)
        order = np.argsort(weights, kind="stable")
        alike = np.split(order, np.flatnonzero(np.diff(weights[order])) + 1)
        groups = [some[span] for some in alike for span in spans(len(some), self.bits)]
        self.weights = np.array([weights[columns[0]] for columns in groups], dtype)
        masks = [Counter[int]() for _ in groups]
        for by_word, columns in zip(masks, groups, strict=True):
            for column in columns.tolist():
                by_word[column // self.bits] += 1 << column % self.bits
        # [part, group] has a word and a mask. A group has several parts if its columns lie in several words.
        self.masks = np.zeros((max(map(len, masks)), len(groups), 2), np.uint64)
        for group, by_word in enumerate(masks):
            self.masks[: len(by_word), group] = np.array(list(by_word.items()), np.uint64)
        sizes = np.array(list(map(len, groups)), dtype)
        self.total = float(np.cumsum(sizes * self.weights)[-1])  # in a kernel's order, which `sum` is not

    def pack(self, flags: NDArray[np.bool_]) -> Floats:
        """The words of each row, viewed as floats."""
        padded = np.zeros((len(flags), self.words * self.bits), bool)
        padded[:, : flags.shape[1]] = flags
        return np.packbits(padded, bitorder="little").view(self.dtype).reshape(len(flags), self.words)

    def weigh(self, words: Floats) -> Floats:
        """The weight of each row's set bits, summed as a kernel sums it."""
        bits, total = words.view(f"u{words.itemsize}"), np.zeros(len(words), self.dtype)
        for weight, (slots, masks) in zip(self.weights, self.masks.transpose(1, 2, 0), strict=True):
            total += weight * np.bitwise_count(bits[:, slots] & masks).sum(axis=1, dtype=np.uint8)
        return total

    def tally(self, start: int, count: BitCount, planes: int = 1) -> Tally:
        """A total: the weight of the columns that `count` counts."""
        parts = len(self.masks)

        def term(x: Value, y: Value, mask: Value, weight: Value) -> Value:
            kept = [word & bits for word, bits in zip(as_tuple(x), as_tuple(mask), strict=True)]
            pairs = [(kept[part::parts], as_tuple(y)[part::parts]) for part in range(parts)]
            return weight * reduce(np.add, (count(*pair) for pair in pairs))

        shifts = [np.array([plane * self.words, 0]) for plane in range(planes)]  # move the word, not its mask
        masks = np.vstack([self.masks.view(np.int64) + shift for shift in shifts])
        return Tally((Sweep(term, start, len(self.weights), (self.weights,), len(masks), True, masks),))

    def adding_at_gaps(self, start: int, columns: Integers, extras: int) -> Sweep:
        """Adds the query's extra for each of these columns in which the other row has no value."""
        words, places = np.divmod(columns, self.bits)
        masks = np.column_stack([words, 1 << places])[None]
        return Sweep(_extra_at_a_gap, start, len(columns), holds_words=True, masks=masks, extras=extras)

    def counting(self, start: int, count: BitCount, planes: int = 1) -> Formula:
        """A formula for the number of columns that `count` counts, whatever their weights."""
        sweep = Sweep(lambda x, y: count(as_tuple(x), as_tuple(y)), start, self.words, (), planes, True)
        return Formula((Tally((sweep,)),), lambda pair: pair.totals[0], self.dtype)

    def if_enough(self, value: Value, overlap: Value, known: Value, min_overlap: float) -> Value:
        """NaN unless the pair shares a column, and at least `min_overlap` of the query's `known` weight."""
        is_enough = overlap > 0
        if min_overlap:
            rounding = 4 * (len(self.weights) + 1) * np.finfo(self.dtype).eps
            is_enough &= overlap >= known * (min_overlap * (1 - rounding))
        return np.where(is_enough, value, math.nan)
