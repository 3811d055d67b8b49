"""Nearest-neighbour estimators for scikit-learn, on raw tables and any measure."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.wording import RowNumbers
from nearkin.learn.checks import check_count
from nearkin.learn.estimator import IndexEstimator
from nearkin.learn.voting import (
    BASE_RATES,
    Weights,
    announce_unanswered,
    base_rates,
    check_weights,
    class_shares,
    decide,
    unanswered,
    vote_shares,
)
from nearkin.search.index import Index, Neighbors, SymmetricIndex
from nearkin.tables.frames import read_series
from nearkin.tables.schema import SchemaLike


class _NeighborSearch(IndexEstimator):
    n_neighbors: int

    def _fit_index(self, X: Any, cls: type[Index] = Index) -> None:
        check_count("n_neighbors", self.n_neighbors)
        self.index_ = self._build_index(self._checked(X, reset=True), cls)
        self.n_samples_fit_ = len(self.index_)

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances to, and positions of, each query's nearest training rows.

        Without `X`, those of each training row among the others. Where too few rows can be compared,
        the remaining places hold the distance inf and the position -1.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        check_count("n_neighbors", k)
        queries = None if X is None else self._queries(X)
        if k > (available := self.n_samples_fit_ - (X is None)):
            raise ValueError(
                f"{k} neighbours are needed, but only {available} rows are available "
                f"(n_samples = {self.n_samples_fit_}); lower n_neighbors"
            )
        neighbors = self.index_.nearest(queries, k=k)
        return neighbors if return_distance else neighbors.indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> csr_matrix:
        """`kneighbors` as a sparse matrix of ones, or of distances if `mode` is "distance"."""
        return self._graph(self.kneighbors(X, n_neighbors), mode)

    def _graph(self, neighbors: Neighbors, mode: str) -> csr_matrix:
        _check_mode(mode)
        announce_unanswered(unanswered(neighbors), "the graph has no neighbours there")
        is_found = neighbors.indices >= 0
        values = neighbors.distances[is_found] if mode == "distance" else np.ones(is_found.sum())
        starts = np.append(0, np.cumsum(is_found.sum(axis=1)))
        return csr_matrix((values, neighbors.indices[is_found], starts), (len(is_found), self.n_samples_fit_))


def _check_mode(mode: str) -> None:
    if mode not in ("distance", "connectivity"):
        raise ValueError(f'mode={mode!r}: pass "distance" or "connectivity"')


class _Voter(_NeighborSearch):
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        metric: Any = None,
        schema: SchemaLike = None,
        weights: Weights = "uniform",
        min_overlap: float = 0.5,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.weights = n_neighbors, weights
        self.metric, self.schema, self.metric_params = metric, schema, metric_params
        self.min_overlap, self.n_jobs = min_overlap, n_jobs

    def _fit_voters(self, X: Any, y: Any) -> None:
        check_weights(self.weights)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if np.ma.is_masked(y):
            _refuse_unusable_targets(y.mask.reshape(len(y), -1).any(axis=1))
        self._fit_index(X)

    def _check_length(self, y: NDArray[Any]) -> None:
        if len(y) != self.n_samples_fit_:
            raise ValueError(f"X has {self.n_samples_fit_} rows, but y has {len(y)}; give one target a row")

    def _voters(self, X: Any, otherwise: str) -> Neighbors:
        neighbors: Neighbors = self.kneighbors(X)
        announce_unanswered(unanswered(neighbors), otherwise)
        return neighbors


def _refuse_unusable_targets(is_unusable: NDArray[np.bool_]) -> None:
    if len(rows := np.flatnonzero(is_unusable)):
        raise Fault("y is missing (NaN) or infinite in ", RowNumbers(rows), remedy="drop such rows")


class KNeighborsClassifier(ClassifierMixin, _Voter):  # type: ignore[misc]
    """Predicts the class that is commonest among a row's nearest training rows.

    A dataframe with text, categories and gaps goes in as it is. Column kinds and ranges are learned
    in `fit`, from the training rows alone.

    Parameters
    ----------
    n_neighbors : int
    metric : str, Measure or callable, optional
        By default Gower's coefficient for a table, Jaccard for bits, and Euclidean for other arrays.
    schema : Schema, dict or path, optional
        Kinds for some or all of the columns; the others are inferred.
    weights : {"uniform", "distance"} or callable
        "distance" weighs a neighbour by the inverse of its distance; those at distance 0 then decide alone.
    min_overlap : float
        A training row votes only if it has values for this share of the weight that the query has.
    metric_params : dict, optional
        The measure's own parameters, such as ``{"p": 3}``, and its rule for gaps: ``{"missing": "skip"}``.
    n_jobs : int, optional
        Threads; by default every core.

    Attributes
    ----------
    classes_ : array
        Sorted. A tied vote goes to the first, so the prediction is always the largest probability.
    index_ : Index
        The training rows; ``index_.explain`` says why one of them is a neighbour.
    effective_metric_, schema_
        The measure and the column kinds that were used.

    Examples
    --------
    >>> table = {"mass": [3.1, 3.3, None, 5.2], "island": ["Dream", "Dream", "Biscoe", "Biscoe"]}
    >>> model = KNeighborsClassifier(2).fit(table, ["Adelie", "Adelie", "Gentoo", "Gentoo"])
    >>> model.predict({"mass": 5.0, "island": "Biscoe"}).tolist()
    ['Gentoo']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the column kinds and scales, and keep the rows."""
        self._fit_voters(X, y)
        # NumPy would turn a NaN in a list of strings into the class "nan".
        cells = np.array(y, object) if isinstance(y, list | tuple) else y
        # A series of text is factorized by its own library, far faster than NumPy sorts it.
        is_series = hasattr(y, "to_numpy") and len(getattr(y, "shape", ())) < 2
        column = read_series(y if is_series else column_or_1d(cells, warn=True))
        self._check_length(column.values)
        _refuse_unusable_targets(column.missing() | np.isinf(column.values))
        codes = column.factorized[1]
        used, first_rows = np.unique(codes, return_index=True)
        examples = np.asarray(y)[first_rows].ravel()
        check_classification_targets(np.tile(examples, 3))  # repeated, or it warns that they are all distinct
        self.classes_, positions = np.unique(examples, return_inverse=True)
        self._targets = positions[np.searchsorted(used, codes)]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. With `X=None`, each training row's, from the others."""
        neighbors = self._voters(X, BASE_RATES)
        return np.asarray(
            self.classes_[decide(neighbors, self.weights, self._targets, len(self.classes_))[0]]
        )

    def predict_proba(self, X: Any) -> Floats:
        """For each row, each class's share of the vote, in the order of `classes_`."""
        neighbors, count = self._voters(X, BASE_RATES), len(self.classes_)
        shares = class_shares(self._targets[neighbors.indices], vote_shares(neighbors, self.weights), count)
        if len(rows := unanswered(neighbors)):
            shares[rows] = base_rates(self._targets, count)
        return shares


class KNeighborsRegressor(RegressorMixin, _Voter):  # type: ignore[misc]
    """Predicts the mean target of a row's nearest training rows. `y` may have several columns.

    The parameters are those of `KNeighborsClassifier`.

    Examples
    --------
    >>> table = {"rooms": [2, 3, 5, 6], "area": ["north", "north", "south", None]}
    >>> KNeighborsRegressor(2).fit(table, [100, 120, 300, 320]).predict({"rooms": 2, "area": "north"})
    array([110.])
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the column kinds and scales, and keep the rows."""
        self._fit_voters(X, y)
        self._targets = check_array(
            y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, copy=True, input_name="y"
        )
        self._check_length(self._targets)
        _refuse_unusable_targets(~np.isfinite(self._targets).reshape(len(self._targets), -1).all(axis=1))
        return self

    def predict(self, X: Any) -> Floats:
        """Each row's target. With `X=None`, each training row's, from the others."""
        neighbors = self._voters(X, "the mean of all targets is predicted")
        targets, shares = self._targets[neighbors.indices], vote_shares(neighbors, self.weights)
        predictions: Floats = np.einsum("qk...,qk->q...", targets, shares)
        if len(rows := unanswered(neighbors)):
            predictions[rows] = self._targets.mean(axis=0)
        return predictions


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _NeighborSearch):  # type: ignore[misc]
    """Turns rows into a sparse graph of their nearest training rows, for ``metric="precomputed"``.

    As in scikit-learn, each row's entries are sorted by distance, zeros are stored, a training row is
    its own first neighbour, and ``mode="distance"`` keeps one more neighbour to make up for that. The methods
    that take such a graph assume symmetric distances, so by default Gower's gaps are skipped, as in a matrix.

    Parameters
    ----------
    n_neighbors : int
    mode : {"distance", "connectivity"}
        Whether the graph holds distances or ones.

    The other parameters are those of `KNeighborsClassifier`.

    Examples
    --------
    >>> KNeighborsTransformer(1).fit_transform({"mass": [1.0, 2.0, 5.0]}).toarray()
    array([[0.  , 0.25, 0.  ],
           [0.25, 0.  , 0.  ],
           [0.  , 0.75, 0.  ]])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: str = "distance",
        metric: Any = None,
        schema: SchemaLike = None,
        min_overlap: float = 0.5,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.mode = n_neighbors, mode
        self.metric, self.schema, self.metric_params = metric, schema, metric_params
        self.min_overlap, self.n_jobs = min_overlap, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the column kinds and scales, and keep the rows."""
        _check_mode(self.mode)
        self._fit_index(
            X, Index if (self.metric_params or {}).get("missing") == "average" else SymmetricIndex
        )
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: Any) -> csr_matrix:
        """The graph from the rows of `X` to the training rows."""
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)

    def fit_transform(self, X: Any, y: Any = None) -> csr_matrix:
        """The graph among the rows of `X`. Each is its own first neighbour, however many copies it has."""
        self.fit(X)
        rows = np.arange(self.n_samples_fit_)[:, None]
        if not (others := self.n_neighbors - (self.mode != "distance")):
            return self._graph(Neighbors(np.zeros(rows.shape), rows), self.mode)
        neighbors = self.kneighbors(None, others)
        announce_unanswered(unanswered(neighbors), "the graph has no other neighbours there")
        # Under a few measures, such as inner_product, a row is not at 0 from itself, nor nearest to it.
        own = np.nan_to_num(self.index_.paired(self.index_.rows(slice(None)), rows[:, 0]), posinf=np.inf)
        distances = np.column_stack([own.astype(neighbors.distances.dtype), neighbors.distances])
        indices = np.hstack([rows, neighbors.indices])
        if (own > distances[:, 1]).any():
            order = np.argsort(distances, axis=1, kind="stable")
            distances, indices = (np.take_along_axis(each, order, axis=1) for each in (distances, indices))
        return self._graph(Neighbors(distances, indices), self.mode)
