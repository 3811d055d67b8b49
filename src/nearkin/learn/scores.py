"""The numbers that describe a clustering: sizes, medoids, cost and silhouettes."""

from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.caching import cached_property
from nearkin.base.wording import PYTHON, Wording
from nearkin.learn.choice import Choice
from nearkin.learn.distances import random_positions
from nearkin.learn.grouping import Grouping, Groups
from nearkin.learn.silhouette import silhouettes

MOST_EXACT_ROWS = 100_000  # larger scores more tables exactly, but the time grows with the square
SAMPLE_ROWS = 2000  # larger gives steadier estimates, but each sampled row is compared with all rows


class ScoredClusters:
    """Groups of rows with their medoids and silhouettes, which are computed on first use."""

    wording: Wording = PYTHON  # how descriptions and pictures name rows and arguments

    def __init__(
        self,
        method: str,
        grouping: Grouping,
        groups: Groups,
        choice: Choice | None,
        rng: np.random.Generator,
    ) -> None:
        self.method, self.choice, self.index = method, choice, grouping.index
        self.metric, self.schema = self.index.metric, self.index.schema
        self.labels, self.set_aside = groups.labels, grouping.set_aside
        self.sample_size, self.eps = groups.sample_size, groups.eps
        self.sizes = np.bincount(self.labels[self.labels >= 0])
        self.n_clusters = len(self.sizes)
        self.grouping, self.groups = grouping, groups
        self.seed = int(rng.integers(2**31))
        # The rows that formed the clusters. Only they are scored and drawn.
        self._clustered = grouping.members.rows[self.labels[grouping.members.rows] >= 0]

    def id_of(self, row: int) -> Any:
        """A row's value in the id column, or None if the table has no such column."""
        return None if self.index.ids is None else self.index.ids[row]

    @cached_property
    def linkage(self) -> Floats | None:
        """The hierarchy of all rows in SciPy's form, or None for "medoids" and "dbscan"."""
        return None if self.groups.merges is None else self.groups.merges.linkage()

    @cached_property
    def medoids(self) -> Integers:
        """For each cluster, the row with the least total distance to the others, or the best of a sample."""
        if self.groups.medoids is not None:
            return self.groups.medoids
        labels, rng = self.labels[self._clustered], np.random.default_rng(self.seed)
        if self.is_silhouette_sampled:
            totals = np.full(len(labels), np.inf)
            for positions in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
                some = positions[random_positions(len(positions), SAMPLE_ROWS, rng)]
                totals[some] = self.grouping.all_rows.subset(self._clustered[some]).matrix().sum(axis=1)
        else:
            totals = self._scores[1]
        order = np.argsort(totals, kind="stable")
        return self._clustered[order[np.unique(labels[order], return_index=True)[1]]]

    @cached_property
    def cost(self) -> float:
        """The sum of the distances from rows to their clusters' medoids."""
        return self.grouping.cost(self.labels, self.medoids)

    @property
    def is_silhouette_sampled(self) -> bool:
        """Whether only a sample of the rows is scored, each against all rows."""
        return self.groups.silhouettes is None and len(self._clustered) > MOST_EXACT_ROWS

    @cached_property
    def silhouettes(self) -> Floats:
        """Each row's silhouette; NaN for rows that are set aside, in no cluster or not in the sample."""
        scores = np.full(len(self.labels), np.nan)
        known = self.groups.silhouettes
        if self.n_clusters > 1:
            scores[self._clustered] = self._scores[0] if known is None else known
        return scores

    @property
    def silhouette(self) -> float:
        """The mean of `silhouettes`: near 1 for distinct clusters, 0 for vague ones; NaN for only one."""
        return float(np.nanmean(self.silhouettes)) if self.n_clusters > 1 else np.nan

    @cached_property
    def _scores(self) -> tuple[Floats, Floats]:
        """For each clustered row, its silhouette and its total distance to its own cluster."""
        if not len(self._clustered):
            return np.empty(0), np.empty(0)
        distances, sample = self.grouping.all_rows.subset(self._clustered), None
        if self.is_silhouette_sampled:
            sample = random_positions(len(distances), SAMPLE_ROWS, np.random.default_rng(self.seed))
        return silhouettes(distances.blocks(sample), self.labels[self._clustered], self.index.n_jobs)
