"""Choose what each picture of a clustering shows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.caching import cached_property
from nearkin.base.wording import RowNumbers, listing, quote
from nearkin.learn.distances import random_positions
from nearkin.learn.scores import ScoredClusters
from nearkin.report import cluster_plots as plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 1200  # larger shows more rows on the map and matrix, but the map's time grows with the cube
CAPTIONS = {
    "map": "Each dot is a row, placed so that rows alike lie close. Two axes cannot show everything: "
    "clusters that overlap here may still be apart.",
    "silhouettes": "A row scores near 1 if it is much closer to its own cluster than to the next, near 0 if "
    "it lies between two, and below 0 if another would suit it better.",
    "matrix": "The distance between each two rows. Distinct clusters are dark squares along the diagonal.",
    "dendrogram": "Groups merge from left to right. A long branch is a group that stands well apart.",
    "choice": "Shuffling each column keeps its values, but not what the columns have to do with each other. "
    "Only the lead of the data over the shuffled data is evidence of that.",
}


class Pictures:
    """The pictures of one result. The map and the matrix show the same sample of rows."""

    def __init__(self, result: ScoredClusters) -> None:
        self.result = result
        has_pairs = len(result.grouping.members) > 1
        is_possible = {
            "map": has_pairs,
            "silhouettes": result.n_clusters > 1,
            "matrix": has_pairs,
            "dendrogram": has_pairs and result.linkage is not None,
            "choice": result.choice is not None,
        }
        self.captions = {kind: caption for kind, caption in CAPTIONS.items() if is_possible[kind]}

    def draw(self, kind: str, axes: Any = None) -> "Figure":
        if kind not in self.captions:
            offered = listing(self.captions) or "none"
            raise ValueError(f"this result has no picture {quote(kind)}; it has {offered}")
        result, labels = self.result, self.result.labels
        if kind == "dendrogram" and result.linkage is not None:
            return plots.dendrogram(result.linkage, labels, self._name, axes)
        if kind == "choice" and (choice := result.choice):
            return plots.choice_curve(choice.counts, choice.silhouettes, choice.shuffled, choice.k, axes)
        if kind == "silhouettes":
            title = "Silhouettes of a sample" if result.is_silhouette_sampled else "Silhouettes"
            return plots.silhouette_profile(result.silhouettes, labels, title, axes)
        rows, matrix = self._sample
        which = f"{len(rows):,} of {len(labels):,} rows" if len(rows) < len(labels) else "the rows"
        if kind == "map":
            medoids = np.flatnonzero(np.isin(rows, result.medoids))
            return plots.cluster_map(matrix, labels[rows], medoids, f"Map of {which}", axes)
        names = [self._name(row) for row in rows]
        return plots.cluster_heat_map(matrix, labels[rows], names, f"Distances between {which}", axes)

    def _name(self, row: int) -> Any:
        name = self.result.id_of(row)
        return self.result.wording.say(RowNumbers([row])) if name is None else name

    @cached_property
    def _sample(self) -> tuple[Integers, Floats]:
        """Random rows and the medoids of the largest clusters, and the distances between them."""
        members, result = self.result.grouping.members.rows, self.result
        rows = result.medoids[np.argsort(-result.sizes, kind="stable")[: plots.MOST_NAMED_CLUSTERS]]
        others = np.setdiff1d(members, rows, assume_unique=True)
        rng = np.random.default_rng(result.seed)
        rows = np.union1d(rows, others[random_positions(len(others), MOST_ROWS - len(rows), rng)])
        return rows, self.result.grouping.all_rows.subset(rows).matrix()
