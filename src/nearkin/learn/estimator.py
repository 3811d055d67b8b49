"""The estimators' base class. Arrays are validated by scikit-learn; tables go straight to the index."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.fitted.fit import reads_kinds
from nearkin.inputs.bits import Bits
from nearkin.learn.misfits import misfits_as_gaps
from nearkin.search.index import Index
from nearkin.tables.frames import is_table, library_of, read_columns
from nearkin.tables.schema import SchemaLike


class IndexEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `fit` builds an `Index` from these parameters."""

    metric: Any
    schema: SchemaLike
    min_overlap: float
    metric_params: dict[str, Any] | None
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._reads_columns()
        tags.input_tags.allow_nan = (
            self._reads_columns()
            or str(self.metric).lower() == "nan_euclidean"
            or (isinstance(self.metric_params, dict) and self.metric_params.get("missing") == "skip")
        )
        return tags

    def _reads_columns(self) -> bool:
        """Whether even a plain array is read as a table, whose cells may be text or gaps."""
        with suppress(ValueError, TypeError):  # tags are read before `fit`, which reports a wrong metric
            return self.schema is not None or reads_kinds(self.metric)
        return False

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """`X` as the index should get it. `reset` is true in `fit`, and records the features."""
        if not reset:
            check_is_fitted(self)
        if is_table(X) and (reset or self.schema_ is not None or not library_of(X)):
            # A table's columns are matched by name, in any order, by the index.
            if reset:
                self._note_features(list(read_columns(X, "X")))
            return X
        if isinstance(X, Bits) and reset:
            self._note_features(range(X.shape[1]))
        if isinstance(X, Bits) or (not reset and self.schema_ is not None and not self._reads_columns()):
            return X
        is_list = isinstance(X, list | tuple)
        is_masked = any(isinstance(part, np.ma.MaskedArray) for part in (X if is_list else [X]))
        if is_masked:
            X = np.ma.array(X)
        elif self._reads_columns() and is_list:
            X = np.array(X, object)  # so that the numbers beside text stay numbers
        checked = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=False if self._reads_columns() else "csr",
            dtype=None if self._reads_columns() else "numeric",
            ensure_all_finite=False,  # the index checks this, and names the cell
        )
        return X if is_masked else checked  # scikit-learn drops the mask, which marks the gaps

    def _queries(self, X: Any) -> Any:
        """The rows to answer for, as the index should get them."""
        X = self._checked(X, reset=False)
        return misfits_as_gaps(self._table, X) if self._table else X

    def _note_features(self, names: Sequence[Hashable]) -> None:
        self.__dict__.pop("feature_names_in_", None)
        self.n_features_in_ = len(names)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _build_index(self, X: Any, cls: type[Index] = Index) -> Index:
        index = cls(
            X,
            self.metric,
            schema=self.schema,
            min_overlap=self.min_overlap,
            n_jobs=self.n_jobs,
            **(self.metric_params or {}),
        )
        self.effective_metric_, self.schema_, self._table = index.metric, index.schema, index.fitted.table
        return index
