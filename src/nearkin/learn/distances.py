"""The distances among the rows being clustered, checked before any method uses them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.base.faults import Fault
from nearkin.base.progress import working
from nearkin.base.threads import Work
from nearkin.base.wording import Argument, RowNumbers
from nearkin.learn.suitability import refuse_one_way
from nearkin.search.index import Index

CELLS_PER_BLOCK = 2_000_000  # larger blocks need fewer calls, and more memory
LEAST_BLOCK_ROWS = 24  # larger needs fewer passes over a long table, but more memory
# Read as integers, NaN, infinity and negative numbers are all at least this, so one pass finds them.
INFINITY_BITS = np.float64(np.inf).view(np.uint64)


@dataclass(frozen=True)
class Distances:
    """The distances among some rows of the user's table. `rows` holds their positions in that table.

    Distances come out as float64: finite, not negative, and 0 from a row to itself.
    """

    index: Index
    rows: Integers
    fill_distance: float | None = None
    progress: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, positions: Integers) -> "Distances":
        return replace(self, index=self.index.subset(positions), rows=self.rows[positions])

    def matrix(self) -> Floats:
        matrix = self.index.distances(dtype=np.float64, progress=self.progress)
        np.fill_diagonal(matrix, 0)
        if self.index.measure is None:  # beside the calls of a plain function, this costs nothing
            refuse_one_way(self.index.metric, matrix, self.rows)
        return self._checked(matrix, self.rows, self.rows)

    def condensed(self) -> Floats:
        condensed = self.index.condensed(progress=self.progress)
        if not self._are_usable(condensed):
            start = 0
            for position in range(len(self) - 1):
                later = self.rows[position + 1 :]
                self._checked(condensed[None, start : start + len(later)], self.rows[position:], later)
                start += len(later)
        return condensed

    def blocks(self, positions: Integers | None = None) -> Iterator[tuple[Integers, Floats]]:
        """These rows of the matrix, by default all, a few at a time. Each block overwrites the last."""
        positions = np.arange(len(self)) if positions is None else positions
        for some, block in matrix_blocks(self.index, positions, np.float64, self.progress):
            block[np.arange(len(some)), some] = 0
            yield some, self._checked(block, self.rows[some], self.rows)

    def nearest_of(self, targets: Integers) -> tuple[Integers, Floats]:
        """For every row, which of `targets` is nearest and how far it is; -1 and inf if there is none."""
        few = self.index.subset(targets, min_overlap=0)
        distances, nearest = few.nearest(self.index.rows(slice(None)), k=1)
        nearest, distances = nearest[:, 0].astype(np.intp), distances[:, 0].astype(np.float64)
        # Some measures, such as Russell and Rao's, do not put a row at 0 from itself.
        is_misplaced = distances[targets] != 0
        nearest[targets[is_misplaced]], distances[targets] = np.flatnonzero(is_misplaced), 0
        return nearest, distances

    def _are_usable(self, values: Floats) -> bool:
        bits = values.reshape(-1).view(np.uint64)
        parts = [bits[span] for span in spans(len(bits), CELLS_PER_BLOCK)]
        return all(Work(self.index.n_jobs).map(lambda part: part.max() < INFINITY_BITS, parts))

    def _checked(self, block: Floats, rows: Integers, columns: Integers) -> Floats:
        """Fill in or refuse undefined distances, in place, and refuse negative ones."""
        if self._are_usable(block):
            return block
        for row, values in zip(rows, block, strict=False):
            if (is_missing := ~np.isfinite(values)).any():
                if self.fill_distance is None:
                    raise no_distance_error(self.index.metric, row, columns[is_missing])
                values[is_missing] = self.fill_distance
            if values.min() < 0:
                raise Fault(
                    f'metric "{self.index.metric}" gives ',
                    RowNumbers([row, columns[values.argmin()]]),
                    f" the negative distance {values.min():g}",
                    remedy="cluster with another, such as cosine or euclidean",
                )
        return block


def matrix_blocks(
    index: Index, positions: Integers, dtype: DTypeLike, progress: bool
) -> Iterator[tuple[Integers, Floats]]:
    """A few of these rows at a time, and their distances to all rows, in one buffer that is reused."""
    height = min(len(positions), max(LEAST_BLOCK_ROWS, CELLS_PER_BLOCK // len(index)))
    buffer = np.empty((height, len(index)), dtype)
    with working(index.n_jobs, progress) as work:
        for span in spans(len(positions), height):
            some = positions[span]
            yield some, index.distances(index.rows(some), dtype=dtype, out=buffer[: len(some)])
            if work.progress:
                work.progress(len(some) / len(positions))


def no_distance_error(metric: str, row: int, others: Integers) -> Fault:
    return Fault(
        RowNumbers([row]),
        f" has no {metric} distance to ",
        RowNumbers(others),
        ": they share no column with values, or the measure is undefined or infinite for them",
        remedy=(
            "drop or fill in such rows, raise ",
            Argument("min_overlap"),
            " to set more sparse rows aside, or give ",
            Argument("fill_distance"),
            ", the distance to assume for such pairs (1 is the largest under gower)",
        ),
    )


def random_positions(count: int, size: int, rng: np.random.Generator) -> Integers:
    """`size` of `count` positions at random, in order; all of them if there are no more."""
    return np.arange(count) if count <= size else np.sort(rng.choice(count, size, replace=False))
