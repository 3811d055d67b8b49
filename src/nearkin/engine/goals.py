"""What a search looks for: the k nearest rows of each query, or all rows within a radius."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers, Selection, spans
from nearkin.base.memory import require_memory
from nearkin.base.threads import Work
from nearkin.base.wording import Phrase
from nearkin.engine.llvm.collectors import NEIGHBORS, offering, sorting_heaps
from nearkin.engine.llvm.kernel import kernel

NO_ROW = np.iinfo(np.int64).max  # an empty place in a heap; any real row wins a tie against it
NOT_LISTING = np.empty((0, 3), np.int64)  # as a collector's `found`, this makes it keep heaps
SORTED_PER_TASK = 2**16  # heap entries: more have less overhead, but leave fewer tasks for the threads

# Runs kernels for some queries, given their collector's arrays: (distances, rows, excluded, found).
Filler = Callable[..., None]


class Best:
    """The k nearest rows, in a heap for each query. `excluded` is the row that each may not find, or -1."""

    def __init__(self, k: int, excluded: Integers) -> None:
        self.k, self.excluded = k, excluded
        self.ceilings = np.full((len(excluded), 1), np.inf)
        self.distances, self.rows = self._empty_heaps(slice(None))
        self._merging = threading.Lock()

    def _empty_heaps(self, queries: Selection) -> tuple[Floats, Integers]:
        distances = self.ceilings[queries].repeat(self.k, axis=1)
        return distances, np.full(distances.shape, NO_ROW)

    def start_below(self, queries: Selection, ceilings: Floats | float) -> None:
        """Empty these heaps, and let in nothing farther than this."""
        self.ceilings[queries] = self.distances[queries] = ceilings
        self.rows[queries] = NO_ROW

    def trial(self, queries: Selection) -> Best:
        """A fresh goal for some of the queries, to try a strategy on."""
        return Best(self.k, self.excluded[queries].copy())

    def collect(self, queries: Selection, fill: Filler, *, is_partial: bool = False) -> None:
        """Let `fill` search for these queries. With `is_partial`, other threads search other rows too."""
        excluded = np.ascontiguousarray(self.excluded[queries])
        if isinstance(queries, slice) and not is_partial:
            fill(self.distances[queries], self.rows[queries], excluded, NOT_LISTING)
            return
        distances, rows = self._empty_heaps(queries)
        fill(distances, rows, excluded, NOT_LISTING)
        with self._merging:
            if is_partial:
                offer(self.distances[queries], self.rows[queries], distances, rows, excluded, NOT_LISTING)
            self.distances[queries], self.rows[queries] = distances, rows

    def limit_among(self, values: Floats) -> Any:
        """For each query, the distance that a row must not exceed, given these candidates."""
        return np.partition(values, self.k - 1, axis=1)[:, self.k - 1]

    def sort(self, work: Work) -> None:
        """Put each heap in order. Places that no row took hold -1."""

        def sort_some(span: slice) -> None:
            distances, rows = self.distances[span], self.rows[span]
            kernel(sorting_heaps)(distances, rows)
            rows[rows == NO_ROW] = -1

        work.part(0).map(sort_some, spans(len(self.rows), 1 + SORTED_PER_TASK // self.k))


class Within:
    """The pairs at a distance of at most `radius`. `expected` is about how many a query has."""

    def __init__(self, radius: float, excluded: Integers, expected: float) -> None:
        self.radius, self.excluded, self.expected = radius, excluded, expected
        self.k = int(expected) + 1
        self.pieces: list[Integers] = []  # each has three rows: queries, reference rows, distances as bits

    def trial(self, queries: Selection) -> Within:
        return Within(self.radius, self.excluded[queries].copy(), self.expected)

    def collect(self, queries: Selection, fill: Filler, *, is_partial: bool = False) -> None:
        numbers = np.arange(*queries.indices(len(self.excluded))) if isinstance(queries, slice) else queries
        limits = np.full((len(numbers), 1), self.radius), np.full((len(numbers), 1), NO_ROW)
        # More room takes more memory. With too little, these queries are searched twice.
        room = int(1.5 * self.expected * len(numbers)) + 1024
        while True:
            found = np.empty((room + 1, 3), np.int64)
            found[0] = 0
            fill(*limits, self.excluded[numbers], found)
            if (count := int(found[0, 0])) <= room:
                break
            room = count
            matches = count + self.count  # each new one takes three int64, and as many in its copy
            require_memory(48 * count, f"a radius that matches over {matches:,} pairs", Phrase.FEWER_MATCHES)
        piece = found[1 : count + 1].T.copy()
        piece[0] = numbers[piece[0]]
        self.pieces.append(piece)

    def limit_among(self, values: Floats) -> Any:
        return self.radius

    @property
    def count(self) -> int:
        return sum(piece.shape[1] for piece in self.pieces)

    def as_matrix(self, references: int, dtype: str) -> Any:
        from scipy.sparse import csr_array

        require_memory(40 * self.count, f"a radius that matches {self.count:,} pairs", Phrase.FEWER_MATCHES)
        queries, rows, bits = np.concatenate([np.empty((3, 0), np.int64), *self.pieces], axis=1)
        self.pieces.clear()
        distances = bits.view(np.float64).astype(dtype, copy=False)
        return csr_array((distances, (queries, rows)), shape=(len(self.excluded), references))


Goal = Best | Within


def offer(values: Floats, rows: Integers, *kept: Any) -> None:
    """Give a collector values that are already computed, with their reference rows."""
    kernel(offering, NEIGHBORS, True)(np.ascontiguousarray(values, np.float64), rows, *kept, 0)
