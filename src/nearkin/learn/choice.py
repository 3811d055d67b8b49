"""Choose the number of clusters by silhouette, and score shuffled data as a baseline."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import silenced
from nearkin.inputs.arrays import as_dense, as_matrix, is_sparse
from nearkin.learn.distances import random_positions
from nearkin.learn.grouping import Grouping
from nearkin.learn.hierarchy import Merges, merge
from nearkin.learn.medoids import assign, medoids_of_matrix
from nearkin.learn.silhouette import silhouettes
from nearkin.search.index import Index
from nearkin.tables.frames import read_columns

MOST_ROWS = 3000  # a larger sample chooses k more surely, at a cost that grows with the square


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
    """`merges` is the hierarchy of all rows, for a linkage. `shuffle` gives some rows, shuffled."""
    sample = random_positions(len(grouping.members), MOST_ROWS, rng)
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


def shuffle_columns(X: Any, index: Index, rows: Integers, rng: np.random.Generator) -> Any:
    """These rows of `X`, which `index` was built from, with each column shuffled separately."""
    if index.schema is not None:
        columns = read_columns(X)
        # Unused columns keep their places, since weights may name or count them.
        return {
            name: columns[name].take(rng.permutation(rows)).to_numpy() if kind.weight else np.zeros(len(rows))
            for name, kind in index.schema.items()
        }
    sample = as_matrix(X, "X")[rows]
    if not is_sparse(sample):
        return rng.permuted(as_dense(sample), axis=0)
    sample = sample.tocsc()
    for column in np.flatnonzero(np.diff(sample.indptr)):
        places = sample.indices[sample.indptr[column] : sample.indptr[column + 1]]
        places[:] = rng.choice(len(rows), len(places), replace=False)
    return sample.tocsr()
