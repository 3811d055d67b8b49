"""The distances among the rows that form groups, each one checked before a method sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import Fault
from nearkin.base.progress import working
from nearkin.base.threads import run_tasks
from nearkin.base.wording import Argument, RowNumbers

if TYPE_CHECKING:
    from nearkin.search.index import Index

CELLS_PER_BLOCK = 2_000_000
LEAST_BLOCK_ROWS = 24
# Read as integers, NaN, infinity and negative numbers are all at least this, so one pass finds them.
INFINITY_BITS = np.float64(np.inf).view(np.uint64)


@dataclass(frozen=True)
class Distances:
    """An index over some rows of the user's table, whose positions there are `rows`.

    Distances come out as float64: finite, not negative, and 0 from a row to itself.
    """

    index: "Index"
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
        return self._checked(matrix, self.rows, self.rows)

    def condensed(self) -> Floats:
        condensed = np.asarray(self.index.condensed(progress=self.progress), np.float64)
        if not self._are_usable(condensed):
            start = 0
            for position in range(len(self) - 1):
                later = self.rows[position + 1 :]
                self._checked(condensed[None, start : start + len(later)], self.rows[position:], later)
                start += len(later)
        return condensed

    def blocks(self, positions: Integers | None = None) -> Iterator[tuple[Integers, Floats]]:
        """Some rows of the matrix, or all, as `matrix_blocks` gives them."""
        positions = np.arange(len(self)) if positions is None else positions
        for some, block in matrix_blocks(self.index, positions, np.float64, self.progress):
            block[np.arange(len(some)), some] = 0
            yield some, self._checked(block, self.rows[some], self.rows)

    def nearest_of(self, targets: Integers) -> tuple[Integers, Floats]:
        """For every row, which of a few `targets` is nearest, and how far; or -1 and inf."""
        few = self.index.subset(targets, min_overlap=0)
        distances, choices = few.nearest(self.index.rows(slice(None)), k=1)
        choices, distances = choices[:, 0].astype(np.intp), distances[:, 0].astype(np.float64)
        # Under Russell and Rao's measure, for one, a row is not its own nearest.
        is_misplaced = distances[targets] != 0
        choices[targets[is_misplaced]], distances[targets] = np.flatnonzero(is_misplaced), 0
        return choices, distances

    def _are_usable(self, values: Floats) -> bool:
        bits = values.reshape(-1).view(np.uint64)
        parts = [bits[i : i + CELLS_PER_BLOCK] for i in range(0, len(bits), CELLS_PER_BLOCK)]
        return all(run_tasks(lambda part: part.max() < INFINITY_BITS, parts, self.index.n_jobs))

    def _checked(self, block: Floats, rows: Integers, columns: Integers) -> Floats:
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
    index: "Index", positions: Integers, dtype: DTypeLike, progress: bool
) -> Iterator[tuple[Integers, Floats]]:
    """A few of these rows at a time, and their distances to all rows, in one buffer that is reused."""
    height = min(len(positions), max(LEAST_BLOCK_ROWS, CELLS_PER_BLOCK // len(index)))
    buffer = np.empty((height, len(index)), dtype)
    with working(index.n_jobs, progress) as work:
        for first in range(0, len(positions), height):
            some = positions[first : first + height]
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


def draw(count: int, size: int, rng: np.random.Generator) -> Integers:
    """`size` of `count` positions at random, in order; all of them if there are no more."""
    return np.arange(count) if count <= size else np.sort(rng.choice(count, size, replace=False))
