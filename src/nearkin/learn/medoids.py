"""Choose k medoids: from several starts on the whole matrix, or from samples where that is too large."""

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.threads import Work
from nearkin.learn.distances import Distances, random_positions
from nearkin.learn.pam import faster_pam, spread_out_start

MOST_MATRIX_ROWS = 12_000  # larger avoids sampling on more tables, but this matrix already takes 1.15 GB
SAMPLE_ROWS = 5_000  # larger samples give better medoids, at a cost that grows with the square
SAMPLES = 5  # more samples give better medoids, but each costs a matrix and a pass over the table
MOST_STARTS = 20  # more starts escape more local optima, and each costs a run
CELLS_OVER_ALL_STARTS = 3_000_000  # larger gives mid-sized tables more starts, and takes longer
LEAST_CELLS_FOR_THREADS = 50_000  # larger saves the cost of starting threads, but leaves cores idle


def medoids_of_matrix(
    matrix: Floats, k: int, rng: np.random.Generator, n_init: int | None, n_jobs: int | None
) -> Integers:
    """The best of `n_init` runs of FasterPAM, in row order. By default smaller matrices get more runs."""
    n_init = n_init or min(MOST_STARTS, max(2, CELLS_OVER_ALL_STARTS // matrix.size))
    starts = [spread_out_start(matrix, k, rng) for _ in range(n_init)]
    threads = n_jobs if matrix.size >= LEAST_CELLS_FOR_THREADS else 1
    runs = Work(threads).map(lambda start: faster_pam(matrix, start), starts)
    return np.sort(min(runs, key=lambda run: run[1])[0])


def medoids_of_samples(
    distances: Distances, k: int, size: int, rng: np.random.Generator, n_init: int | None
) -> Integers:
    """Of several samples' medoids, those that serve the whole table best (Kaufman and Rousseeuw's CLARA)."""
    best, least_cost = np.empty(0, np.intp), (np.inf, np.inf)
    for _ in range(n_init or SAMPLES):
        rows = np.union1d(best, random_positions(len(distances), size - len(best), rng))
        if len(rows) < k:
            continue
        medoids = rows[
            medoids_of_matrix(distances.subset(rows).matrix(), k, rng, None, distances.index.n_jobs)
        ]
        nearest, lengths = distances.nearest_of(medoids)
        cost = (int(np.count_nonzero(nearest < 0)), float(lengths[nearest >= 0].sum()))
        if cost < least_cost:
            best, least_cost = medoids, cost
    return best


def assign(nearest: Integers, medoids: Integers) -> tuple[Integers, Integers]:
    """Labels and medoids, given each row's nearest medoid. A medoid that no row chose is dropped."""
    is_used = np.bincount(nearest + 1, minlength=len(medoids) + 1)[1:] > 0
    labels = np.where(nearest < 0, -1, np.cumsum(is_used)[nearest] - 1)
    # With lengths, a medoid can be at distance 0 from an earlier one and still have rows of its own.
    labels[medoids[is_used]] = np.arange(is_used.sum())
    return labels, medoids[is_used]
