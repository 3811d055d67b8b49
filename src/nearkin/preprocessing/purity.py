"""Cuts that separate classes: the purest few intervals, or as many as Fayyad and Irani's rule accepts."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.base.threads import stop_if_cancelled

# Up to this many places to cut, the best combination is found. More is exact more often, in quadratic time.
EXACT_PLACES = 256
# A gain per row below this counts as rounding error. More drops needless cuts, and risks real ones.
TOLERANCE = 1e-12


class ClassRuns:
    """Rows in order of value, merged into runs of one class. Place i lies before run i.

    A best cut never falls within a stretch of one class (Fayyad and Irani 1992; Elomaa and Rousu 1999), so
    only the other changes of value are places to cut.
    """

    def __init__(self, values: NDArray[np.floating], classes: Integers, *, gini: bool = False) -> None:
        size = len(values)
        class_starts = np.concatenate([[True], classes[1:] != classes[:-1], [True]])
        value_starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))
        streak = np.cumsum(class_starts)
        is_boundary = np.zeros(size + 1, bool)
        is_boundary[value_starts[1:-1]] = streak[value_starts[:-2]] != streak[value_starts[2:] - 1]
        self.rows = np.flatnonzero(class_starts | is_boundary)
        self.can_cut = is_boundary[self.rows]
        self.classes = classes[self.rows[:-1]]
        self.n_classes = int(self.classes.max()) + 1
        self.gini = gini
        # Both impurities depend on a sum of one term per class, so the term of each count is tabulated.
        counts = np.arange(size + 1.0)
        self.terms = counts * (counts if gini else np.log(np.maximum(counts, 1)))

    def mdlp(self) -> Integers:
        """The rows before which to cut, splitting while the gain exceeds the cut's description length."""
        cuts, pending = [], [(0, len(self.classes))]
        while pending:
            start, end = pending.pop()
            gain, place, left, right = self.split(start, end)
            if place > start and gain > self.description_length(left, right):
                cuts.append(place)
                pending += [(start, place), (place, end)]
        return self.rows[np.sort(np.array(cuts, np.intp))]

    def description_length(self, left: Integers, right: Integers) -> float:
        def class_entropy(counts: Integers) -> float:
            size = counts.sum()
            return float(np.count_nonzero(counts) * (self.terms[size] - self.terms[counts].sum()) / size)

        both = left + right
        codes = math.log(int(both.sum()) - 1) + math.log(3 ** int(np.count_nonzero(both)) - 2)
        return codes - class_entropy(both) + class_entropy(left) + class_entropy(right)

    def purest(self, parts: int) -> Integers:
        """The rows before which to cut for the least impurity in at most `parts` intervals.

        With too many places to try them all, the choice is among a decision tree's cuts and a grid,
        and each cut then moves to its best place. So the result is never less pure than the tree.
        """
        places = np.flatnonzero(self.can_cut)
        limit = max(EXACT_PLACES, math.isqrt(len(self.classes)))
        if len(places) <= limit:
            return self.rows[self.best_among(places, parts)[1:-1]]
        grid = places[np.linspace(0, len(places) - 1, limit).astype(np.intp)]
        cuts = self.best_among(np.union1d(grid, self.greedy(parts)), parts)
        for _ in range(3):
            before = cuts.copy()
            for i in range(1, len(cuts) - 1):
                place = self.split(cuts[i - 1], cuts[i + 1])[1]
                cuts[i] = place if place > cuts[i - 1] else cuts[i]
            if cuts == before:
                break
        return self.rows[cuts[1:-1]]

    def greedy(self, parts: int) -> Integers:
        """The places at which a best-first decision tree cuts."""
        cuts: list[int] = []
        options: list[tuple[float, int, int, int]] = []
        fresh = [(0, len(self.classes))]
        while len(cuts) < parts - 1:
            for start, end in fresh:
                gain, place = self.split(start, end)[:2]
                if place > start:
                    heapq.heappush(options, (-gain, start, place, end))
            if not options:
                break
            _, start, place, end = heapq.heappop(options)
            cuts.append(place)
            fresh = [(start, place), (place, end)]
        return np.array(cuts, np.intp)

    def best_among(self, places: Integers, parts: int) -> list[int]:
        """The purest choice of these places, both ends included, with no cut that gains nothing."""
        places = np.concatenate([[0], places, [len(self.classes)]])
        shape = (min(parts, len(places) - 1) + 1, len(places))
        least, origins = np.full(shape, np.inf), np.zeros(shape, np.intp)
        least[0, 0] = 0
        sections = np.repeat(np.arange(1, len(places)), np.diff(places))
        cells = self.classes * len(places) + sections
        flat = np.bincount(cells, np.diff(self.rows), self.n_classes * len(places)).astype(np.intp)
        counts = flat.reshape(self.n_classes, -1).cumsum(axis=1)
        rows = self.rows[places]
        for first in range(1, len(places), 64):
            stop_if_cancelled()
            _fill(counts, rows, self.terms, self.gini, first, min(first + 64, len(places)), least, origins)
        used = int(np.argmax(least[:, -1] <= least[:, -1].min() + TOLERANCE * rows[-1]))
        chosen = [len(places) - 1]
        for part in range(used, 0, -1):
            chosen.append(origins[part, chosen[-1]])
        return list(places[chosen[::-1]])

    def split(self, start: int, end: int) -> tuple[float, int, Integers, Integers]:
        """The best single cut: its gain, its place (`start` if none) and the class counts on each side."""
        stop_if_cancelled()
        counts = np.zeros((2, self.n_classes), np.intp)
        gain, place = _split(self.rows, self.classes, self.can_cut, self.terms, self.gini, start, end, counts)
        return gain, place, counts[0], counts[1]


@jit
def _impurity(size: int, total: float, terms: Floats, gini: bool) -> float:
    """An interval's impurity times its size, from the total of its classes' terms."""
    return size - total / size if gini else terms[size] - total


@jit
def _split(
    rows: Integers,
    classes: Integers,
    can_cut: NDArray[np.bool_],
    terms: Floats,
    gini: bool,
    start: int,
    end: int,
    counts: Integers,
) -> tuple[float, int]:
    for run in range(start, end):
        counts[1, classes[run]] += rows[run + 1] - rows[run]
    left = right = 0.0
    for count in counts[1]:
        right += terms[count]
    whole = _impurity(rows[end] - rows[start], right, terms, gini)
    least, place, tolerance = np.inf, start, TOLERANCE * (rows[end] - rows[start])
    for run in range(start, end):
        if run > start and can_cut[run]:
            impurity = _impurity(rows[run] - rows[start], left, terms, gini)
            impurity += _impurity(rows[end] - rows[run], right, terms, gini)
            if impurity < least - tolerance:
                least, place = impurity, run
        label, size = classes[run], rows[run + 1] - rows[run]
        before, after = counts[0, label], counts[1, label]
        left += terms[before + size] - terms[before]
        right += terms[after - size] - terms[after]
        counts[0, label], counts[1, label] = before + size, after - size
    for run in range(place, end):
        counts[0, classes[run]] -= rows[run + 1] - rows[run]
        counts[1, classes[run]] += rows[run + 1] - rows[run]
    return whole - least, place


@jit
def _fill(
    counts: Integers,
    rows: Integers,
    terms: Floats,
    gini: bool,
    first: int,
    last: int,
    least: Floats,
    origins: Integers,
) -> None:
    """Set `least[parts, end]`: the lowest impurity of that many intervals up to that place."""
    costs = np.empty(last)
    for end in range(first, last):
        for start in range(end):
            costs[start] = 0.0
        for label in range(len(counts)):
            for start in range(end):
                costs[start] += terms[np.uintp(counts[label, end] - counts[label, start])]
        for start in range(end):
            costs[start] = _impurity(rows[end] - rows[start], costs[start], terms, gini)
        for parts in range(1, len(least)):
            best, origin = np.inf, 0
            for start in range(end):
                if least[parts - 1, start] + costs[start] < best:
                    best, origin = least[parts - 1, start] + costs[start], start
            least[parts, end], origins[parts, end] = best, origin
