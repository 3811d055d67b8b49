"""Which columns a row has values for, as bits, so that the weight two rows share is a few popcounts."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats
from nearkin.formula.formula import Formula, Sweep, Tally


def shared_bits(x: Any, y: Any) -> Any:
    return np.bitwise_count(x & y)


class Presence:
    """Each word holds columns of one weight. A record's last slot is the weight of all that it has."""

    def __init__(self, weights: Floats, dtype: str) -> None:
        self.dtype, bits = dtype, 8 * np.dtype(dtype).itemsize
        order = np.argsort(weights, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(weights[order])) + 1)
        self.members = [
            group[start : start + bits] for group in groups for start in range(0, len(group), bits)
        ]
        self.count = len(self.members)
        self.weights = np.array([weights[columns[0]] for columns in self.members], dtype)
        self._complete = self._pack(np.ones((1, len(weights)), bool))
        self.total = float(self.weigh(self._complete)[0])

    def _pack(self, flags: NDArray[np.bool_]) -> Floats:
        words = np.zeros((len(flags), self.count), f"u{self.weights.itemsize}")
        for word, columns in zip(words.T, self.members, strict=True):
            word[:] = flags[:, columns] @ (words.dtype.type(1) << np.arange(len(columns), dtype=words.dtype))
        return words.view(self.dtype)

    def pack(self, flags: NDArray[np.bool_]) -> Floats:
        """The words of each row, viewed as floats; a single row of them if every flag is set."""
        return self._complete if flags.all() else self._pack(flags)

    def weigh(self, words: Floats) -> Floats:
        """Summed in the kernel's order, so that a complete pair's overlap is `total` to the last bit."""
        counts = np.bitwise_count(words.view(f"u{words.itemsize}"))
        return np.asarray(np.cumsum(counts * self.weights, axis=1)[:, -1])

    def tally(self, start: int, *counts: Callable[[Any, Any], Any], planes: int = 1) -> Tally:
        def term(x: Any, y: Any, weight: Any) -> tuple[Any, ...]:
            return tuple(weight * count(x, y) for count in counts)

        return Tally(
            (Sweep(term, start, self.count, (self.weights,), planes, True),), (np.add,) * len(counts)
        )

    def counting(self, start: int, count: Callable[[Any, Any], Any], planes: int = 1) -> Formula:
        sweep = Sweep(count, start, self.count, (), planes, True)
        return Formula((Tally((sweep,)),), lambda pair: pair.totals[0], self.dtype)

    def if_enough(self, value: Any, overlap: Any, known: Any, min_overlap: float) -> Any:
        """NaN unless the pair shares something, and at least `min_overlap` of what the query knows."""
        is_enough = overlap > 0
        if min_overlap:
            is_enough &= overlap >= known * (
                min_overlap * (1 - 4 * (self.count + 1) * np.finfo(self.dtype).eps)
            )
        return np.where(is_enough, value, math.nan)
