"""Choose the number of clusters by silhouette, beside what shuffled columns alone would score."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import silenced
from nearkin.learn.distances import draw
from nearkin.learn.grouping import Grouping
from nearkin.learn.hierarchy import Merges, merge
from nearkin.learn.medoids import assign, medoids_of_matrix
from nearkin.learn.silhouette import silhouettes

MOST_ROWS = 3000


class Choice(NamedTuple):
    """How k was chosen: the mean silhouette for each of `counts`, on `rows` rows.

    `shuffled` is the same for those rows with each column shuffled on its own, which keeps every
    column's values and destroys what the columns have to do with each other.
    """

    k: int
    counts: Integers
    silhouettes: Floats
    shuffled: Floats
    rows: int


def choose_count(
    grouping: Grouping,
    method: str,
    merges: Merges | None,
    max_k: int,
    shuffle: Callable[[Integers], Grouping],
    rng: np.random.Generator,
) -> Choice:
    """`merges` is the hierarchy of all rows, for a linkage. `shuffle` makes the baseline of some rows."""
    sample = draw(len(grouping.members), MOST_ROWS, rng)
    if len(sample) < 3:
        raise ValueError(f"{len(sample)} rows are too few to choose a number of clusters; give k")
    counts = np.arange(2, min(max_k, len(sample) - 1) + 1)

    def curve(source: Grouping, tree: Merges | None, rows: Integers) -> Floats:
        matrix, scores = source.members.subset(rows).matrix(), np.full(len(counts), np.nan)
        for position, k in enumerate(counts[counts < len(rows)].tolist()):
            if tree is None:
                medoids = medoids_of_matrix(matrix, k, rng, None, source.n_jobs)
                labels = assign(matrix[medoids].argmin(axis=0), medoids)[0]
            else:
                labels = tree.cut(k)[rows]
            scores[position] = silhouettes([(np.arange(len(rows)), matrix)], labels, source.n_jobs)[0].mean()
        return scores

    scores, shuffled = curve(grouping, merges, sample), np.full(len(counts), np.nan)
    # Shuffling can make rows that a measure refuses, such as a distribution of zeros.
    with suppress(ValueError), silenced():
        baseline = shuffle(grouping.members.rows[sample])
        tree = None if merges is None else merge(baseline.members, method)
        shuffled = curve(baseline, tree, np.arange(len(baseline.members)))
    best = np.where(np.isnan(scores), -np.inf, scores).argmax()
    return Choice(int(counts[best]), counts, scores, shuffled, len(sample))
