"""Cluster the rows that have enough values, by any method, and then assign the nearly empty ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Argument, RowNumbers, Words, counted
from nearkin.learn.checks import check_count, check_distance
from nearkin.learn.dbscan import dbscan, typical_eps
from nearkin.learn.distances import Distances, random_positions
from nearkin.learn.hierarchy import Merges, graft
from nearkin.learn.medoids import MOST_MATRIX_ROWS, SAMPLE_ROWS, assign, medoids_of_matrix, medoids_of_samples
from nearkin.learn.silhouette import silhouettes
from nearkin.learn.suitability import check_symmetric
from nearkin.pairwise.nearly_empty import are_nearly_empty
from nearkin.search.index import Index

ROWS_FOR_EPS = 2000  # larger gives DBSCAN a steadier default radius, but needs more searches


def random_generator(random_state: Any) -> np.random.Generator:
    """A generator from None, a seed, a generator or a `RandomState`."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(f"random_state must be a whole number of 0 or more, not {random_state!r}") from None


@dataclass
class Groups:
    """A label for every row of the table, and whatever else the method learned on the way."""

    labels: Integers
    medoids: Integers | None = None
    silhouettes: Floats | None = None  # of the members, if the method had their matrix anyway
    merges: Merges | None = None
    sample_size: int | None = None
    eps: float | None = None
    notes: list[Words] = field(default_factory=list)


class Grouping:
    """An index's rows, split into the `members`, which form the groups, and those that are `set_aside`.

    Nearly empty rows are set aside: they look close to everything, so would become medoids and bridge groups.
    """

    def __init__(self, index: Index, fill_distance: float | None, progress: bool = False) -> None:
        check_symmetric(index)
        if fill_distance is not None:
            check_distance("fill_distance", fill_distance)
        self.index, self.n_jobs = index, index.n_jobs
        is_aside = are_nearly_empty(index.known_weight(), index.min_overlap)
        self.set_aside = np.flatnonzero(is_aside)
        # Members need no minimum overlap, which would make their distances asymmetric.
        self.all_rows = Distances(index.subset(min_overlap=0), np.arange(len(index)), fill_distance, progress)
        self.members = self.all_rows.subset(np.flatnonzero(~is_aside)) if is_aside.any() else self.all_rows

    def check_enough_rows(self, name: str, k: int) -> None:
        """Refuse more clusters than there are rows to form them."""
        if k > len(self.members):
            aside = " that are not nearly empty" if len(self.set_aside) else ""
            raise Fault(
                Argument(name),
                f" is {k}, but there are only {counted(len(self.members), 'row')}{aside}",
                remedy="ask for fewer clusters",
            )

    def cost(self, labels: Integers, medoids: Integers) -> float:
        """The sum of the distances from rows to their own medoids."""
        rows = np.flatnonzero(labels >= 0)
        rows = rows[rows != medoids[labels[rows]]]
        if not len(rows):
            return 0.0
        queries = self.index.rows(rows)
        distances = np.asarray(self.index.paired(queries, medoids[labels[rows]]), np.float64)
        return float(np.where(np.isfinite(distances), distances, self.all_rows.fill_distance or 0).sum())

    def by_medoids(
        self, k: int, rng: np.random.Generator, n_init: int | None, sample_size: int | None, *, score: bool
    ) -> Groups:
        """k-medoids. With `score`, silhouettes are computed too, while the matrix is in memory."""
        for name, count in {"n_init": n_init, "sample_size": sample_size}.items():
            if count is not None:
                check_count(name, count)
        members, scores = self.members, None
        if is_whole := len(members) <= max(sample_size or MOST_MATRIX_ROWS, k):
            matrix, sample_size = members.matrix(), None
            medoids = medoids_of_matrix(matrix, k, rng, n_init, self.n_jobs)
        else:
            if sample_size is not None and sample_size < k:
                raise Fault(Argument("sample_size"), f" is {sample_size}, too few for {k} medoids")
            sample_size = sample_size or max(SAMPLE_ROWS, min(10 * k, MOST_MATRIX_ROWS), k)
            medoids = medoids_of_samples(members, k, sample_size, rng, n_init)
        medoids = members.rows[medoids]
        labels, medoids = assign(self.all_rows.nearest_of(medoids)[0], medoids)
        if is_whole and score and (labels[members.rows] >= 0).all():
            scores = silhouettes([(np.arange(len(matrix)), matrix)], labels[members.rows], self.n_jobs)[0]
        if len(medoids) < k:
            announce(f"the rows form only {counted(len(medoids), 'distinct group')}, not the {k} asked for")
        _announce_unassigned(labels)
        return Groups(labels, medoids, scores, sample_size=sample_size)

    def by_cutting(self, merges: Merges, k: int) -> Groups:
        """Cut the members' hierarchy into k groups."""
        hosts = self._hosts(self.members.rows, np.inf)
        labels = self._all_labels(merges.cut(k), hosts)
        _announce_unassigned(labels)
        return Groups(labels, merges=graft(merges, self.members.rows, self.set_aside, hosts))

    def by_density(self, eps: float | None, min_samples: int, rng: np.random.Generator) -> Groups:
        """DBSCAN. Without `eps`, the radius is chosen from the data."""
        index = self.members.index
        notes: list[Words] = []
        if eps is None:
            eps = typical_eps(index, min_samples, random_positions(len(index), ROWS_FOR_EPS, rng))
            neighbors = counted(max(min_samples - 1, 1), "neighbour")
            chosen = f"The radius was set to {eps:.4g}, within which nine rows in ten have {neighbors}"
            notes.append((chosen, "; try others with ", Argument("eps"), "."))
        labels, is_core = dbscan(index, float(eps), min_samples, self.members.progress)
        hosts = self._hosts(self.members.rows[is_core], eps)
        return Groups(self._all_labels(labels, hosts), eps=eps, notes=notes)

    def _hosts(self, candidates: Integers, radius: float) -> Integers:
        """For each row set aside, the row whose label it takes: the nearest candidate in reach, or -1."""
        if not len(self.set_aside) or not len(candidates):
            return np.full(len(self.set_aside), -1)
        distances, nearest = self.index.subset(candidates).nearest(self.index.rows(self.set_aside), k=1)
        return np.where((nearest >= 0) & (distances <= radius), candidates[nearest], -1)[:, 0]

    def _all_labels(self, of_members: Integers, hosts: Integers) -> Integers:
        labels = np.full(len(self.index), -1)
        labels[self.members.rows] = of_members
        labels[self.set_aside] = np.where(hosts >= 0, labels[hosts], -1)
        return labels


def _announce_unassigned(labels: Integers) -> None:
    if len(rows := np.flatnonzero(labels < 0)):
        problem = "no cluster can be compared with ", RowNumbers(rows), ", so the label is -1"
        announce(*problem, remedy="fill in or drop such rows")
