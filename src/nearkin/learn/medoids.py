"""Choose k medoids: from several starts on the whole matrix, or from samples where that is too large."""

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.threads import run_tasks
from nearkin.learn.distances import Distances, draw
from nearkin.learn.pam import faster_pam, spread_out_start

MOST_MATRIX_ROWS = 12_000  # 1.15 GB
SAMPLE_ROWS = 5_000
SAMPLES = 5
MOST_STARTS = 20
CELLS_OVER_ALL_STARTS = 3_000_000
LEAST_CELLS_FOR_THREADS = 50_000


def medoids_of_matrix(
    matrix: Floats, k: int, rng: np.random.Generator, n_init: int | None, n_jobs: int | None
) -> Integers:
    """The best of `n_init` runs of FasterPAM, in row order. By default smaller matrices get more runs."""
    n_init = n_init or min(MOST_STARTS, max(2, CELLS_OVER_ALL_STARTS // matrix.size))
    starts = [spread_out_start(matrix, k, rng) for _ in range(n_init)]
    threads = n_jobs if matrix.size >= LEAST_CELLS_FOR_THREADS else 1
    runs = run_tasks(lambda start: faster_pam(matrix, start), starts, threads)
    return np.sort(min(runs, key=lambda run: run[1])[0])


def medoids_of_samples(
    distances: Distances, k: int, size: int, rng: np.random.Generator, n_init: int | None
) -> Integers:
    """Of several samples' medoids, those that serve the whole table best (Kaufman and Rousseeuw's CLARA)."""
    best, least_cost = np.empty(0, np.intp), (np.inf, np.inf)
    for _ in range(n_init or SAMPLES):
        rows = np.union1d(best, draw(len(distances), size - len(best), rng))
        if len(rows) < k:
            continue
        medoids = rows[
            medoids_of_matrix(distances.subset(rows).matrix(), k, rng, None, distances.index.n_jobs)
        ]
        choices, gaps = distances.nearest_of(medoids)
        cost = (int(np.count_nonzero(choices < 0)), float(gaps[choices >= 0].sum()))
        if cost < least_cost:
            best, least_cost = medoids, cost
    return best


def assign(choices: Integers, medoids: Integers) -> tuple[Integers, Integers]:
    """Labels and medoids from each row's nearest medoid, less any medoid that is a copy of an earlier one."""
    is_used = np.bincount(choices + 1, minlength=len(medoids) + 1)[1:] > 0
    labels = np.where(choices < 0, -1, np.cumsum(is_used)[choices] - 1)
    # With gaps, a medoid can be at distance 0 from an earlier one and still have rows of its own.
    labels[medoids[is_used]] = np.arange(is_used.sum())
    return labels, medoids[is_used]
