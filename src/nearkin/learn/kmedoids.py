"""k-medoids as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from nearkin.base.faults import announce
from nearkin.base.wording import RowNumbers
from nearkin.inputs.arrays import as_dense
from nearkin.learn.checks import check_count
from nearkin.learn.estimator import IndexEstimator
from nearkin.learn.grouping import Grouping, random_generator
from nearkin.search.index import SymmetricIndex
from nearkin.tables.frames import is_table, library_of, read_columns
from nearkin.tables.schema import Schema, SchemaLike


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, IndexEstimator):  # type: ignore[misc]
    """k-medoids by FasterPAM, on raw tables and any symmetric measure. Each centre is one of the rows.

    The parameters are those of `nearkin.cluster`, with the measure's own in `metric_params`.

    Attributes
    ----------
    labels_ : array
        Each row's cluster; -1 for a row that has no distance to any medoid.
    medoid_indices_ : array
        The row at the centre of each cluster.
    cluster_centers_ : array or table
        Those rows themselves. Columns that are not compared are dropped, or in an array are gaps.
    inertia_ : float
        The sum of the distances from rows to their medoids.
    set_aside_ : array
        The nearly empty rows, which were assigned only after the medoids were chosen.
    sample_size_ : int or None
        The rows in each sample, if the medoids came from samples.

    Examples
    --------
    >>> model = KMedoids(2).fit({"mass": [1.0, 2.0, 3.0, 10.0, 11.0, 12.0]})
    >>> model.medoid_indices_.tolist(), model.predict({"mass": [0.0, 9.0]}).tolist()
    ([1, 4], [0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Any = None,
        schema: SchemaLike = None,
        min_overlap: float = 0.5,
        n_init: int | None = None,
        sample_size: int | None = None,
        fill_distance: float | None = None,
        metric_params: dict[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.n_init, self.sample_size = n_clusters, n_init, sample_size
        self.metric, self.schema, self.metric_params = metric, schema, metric_params
        self.min_overlap, self.fill_distance = min_overlap, fill_distance
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the medoids, and label every row."""
        check_count("n_clusters", self.n_clusters)
        checked = self._checked(X, reset=True)
        grouping = Grouping(self._build_index(checked, SymmetricIndex), self.fill_distance)
        grouping.check_enough_rows("n_clusters", self.n_clusters)
        rng = random_generator(self.random_state)
        groups = grouping.by_medoids(self.n_clusters, rng, self.n_init, self.sample_size, score=False)
        assert groups.medoids is not None
        self.labels_, self.medoid_indices_ = groups.labels, groups.medoids
        self.inertia_ = grouping.cost(groups.labels, groups.medoids)
        self.set_aside_, self.sample_size_ = grouping.set_aside, groups.sample_size
        self.cluster_centers_ = _take(checked, groups.medoids, self.schema_)
        self._medoids = grouping.all_rows.index.subset(groups.medoids)
        self._n_features_out = len(groups.medoids)
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Each row's nearest medoid; -1, with a notice, for a row that has no distance to any."""
        queries = self._queries(X)
        labels = self._medoids.nearest(queries, k=1).indices[:, 0].astype(np.intp)
        if len(unassigned := np.flatnonzero(labels < 0)):
            announce("no medoid can be compared with ", RowNumbers(unassigned), remedy="the label is -1")
        return labels

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Each row's distance to each medoid."""
        queries = self._queries(X)
        return np.asarray(self._medoids.distances(queries, dtype=np.float64))

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of the distances from rows to their nearest medoids, so that more is better."""
        queries = self._queries(X)
        distances, nearest = self._medoids.nearest(queries, k=1)
        return -float(distances[nearest >= 0].sum(dtype=np.float64))


def _take(X: Any, rows: NDArray[np.intp], schema: Schema | None) -> Any:
    """These rows of `X`. A dataframe or array keeps its type; any other table becomes a dict of columns."""
    kinds = schema or Schema({})
    used = [name for name, kind in kinds.items() if kind.weight or name == kinds.id_column]
    if not is_table(X):
        if len(used) == len(kinds):
            return X[rows]
        cells = as_dense(X[rows])
        cells = cells if cells.dtype.kind in "biuf" else cells.astype(object)
        return np.where(np.isin(list(kinds), used), cells, np.nan)
    if library_of(X) == "pandas":
        return X[used].take(rows)
    if library_of(X) and hasattr(X, "shape"):
        return X.select(used).take(rows) if hasattr(X, "take") else X[rows, used]
    columns = read_columns(X)
    return {name: columns[name].take(rows).to_numpy() for name in used}
