"""What the transformers share: choosing columns by kind, matching them by name, and naming the results."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from nearkin.base.notices import announce
from nearkin.base.wording import column_listing, declare, quote, suggestion
from nearkin.preprocessing.source import NewColumns, Source
from nearkin.tables.column import Column
from nearkin.tables.inference import infer_kind, with_known_levels
from nearkin.tables.kinds import Ignore, Inferred, Kind, Ordinal
from nearkin.tables.profile import ColumnProfile, profile_column
from nearkin.tables.schema import DECLARED, Schema, SchemaLike, declared_schema


class Examined(NamedTuple):
    """A column's kind, with the reason for it and the summary that it was inferred from."""

    kind: Kind
    reason: str
    profile: ColumnProfile


def examine_column(name: Hashable, column: Column, kind: Kind) -> Examined:
    """Complete a declared kind, or infer one if `kind` is `Inferred`."""
    profile = profile_column(name, column, kind)
    if not isinstance(kind, Inferred):
        return Examined(with_known_levels(name, kind, profile), DECLARED, profile)
    kind, reason, _ = infer_kind(name, profile, profile)
    if isinstance(kind, Ordinal) and kind.levels and not profile.ordered_levels:
        # A well-known scale may run on past the words that this column uses.
        words = {str(word).strip() for word in profile.tally or ()}
        used = [at for at, level in enumerate(kind.levels) if level in words]
        kind = replace(kind, levels=kind.levels[used[0] : used[-1] + 1])
    return Examined(kind, reason, profile)


def refuse_objects(name: Hashable, profile: ColumnProfile) -> None:
    if profile.content == "objects":
        raise TypeError(
            f"column {quote(name)} holds lists or other objects, but each cell of the argument must be a "
            "string, a date or a number; leave the column out of columns="
        )


def announce_left_alone(examined: dict[Hashable, Examined], chosen: Iterable[Hashable], kind: str) -> None:
    """Name the columns that inference took for identifiers or the like, and that were not chosen."""
    chosen = set(chosen)
    for name, found in examined.items():
        if isinstance(found.kind, Ignore) and found.reason != DECLARED and name not in chosen:
            remedy = f"; to include it, {declare(name, kind)}" if found.profile.count else ""
            announce(f"left column {quote(name)} as it is ({found.reason}){remedy}")


def check_choice(argument: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{argument}={value!r} is not known; {suggestion(value, choices)}")


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replaces some columns of an array or a table, and passes the others through."""

    columns: Any
    schema: SchemaLike

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the rows of `X`, an array or a table. `y` holds their classes, where those are used."""
        self._fit_source(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, reading `X` once."""
        source, finish = self._fit_source(X, y)
        return self._result(source, source.names, finish())

    def transform(self, X: Any) -> Any:
        """`X` with the chosen columns transformed, in the same kind of container. Gaps stay gaps."""
        source, order = self._read(X)
        return self._result(source, order, self._transform(source, self._chosen(order)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the result's columns. Those of an array start from x0, x1 and so on."""
        check_is_fitted(self)
        names = [str(name) if self._is_named else f"x{name}" for name in self._names]
        if input_features is not None:
            if hasattr(self, "feature_names_in_") and list(input_features) != names:
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != len(names):
                raise ValueError(f"input_features should have length equal to {len(names)}")
            names = list(input_features)
        return np.array(self._all_names_out(names), object)

    def _fit(self, source: Source, y: Any, declared: Schema) -> Callable[[], NewColumns]:
        """Set `columns_` and learn them. Returns a function that transforms the same rows."""
        raise NotImplementedError

    def _transform(self, source: Source, names: list[Hashable]) -> NewColumns:
        raise NotImplementedError

    def _names_out(self, index: int, name: Hashable) -> Sequence[Hashable]:
        """The names of the columns that replace chosen column number `index`."""
        return (name,)

    def _fit_source(self, X: Any, y: Any) -> tuple[Source, Callable[[], NewColumns]]:
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        source = Source(X)
        if not (source.rows and source.names):
            raise ValueError(
                f"X has {source.rows} rows and {len(source.names)} columns: nothing to learn from"
            )
        self._names, self._is_named, self._library = source.names, source.is_named, source.library
        self.columns_: list[Hashable] = []
        declared = Schema({}) if self.schema is None else declared_schema(self.schema, source.names)
        finish = self._fit(source, y, declared)
        self._positions = source.positions(self.columns_)
        self.n_features_in_ = len(source.names)
        if source.is_named and all(isinstance(name, str) for name in source.names):
            self.feature_names_in_ = np.array(source.names, object)
        return source, finish

    def _requested(self, columns: Any) -> list[Hashable] | None:
        """The names that `columns` stands for, in table order."""
        if columns is None:
            return None
        known, wanted = set(self._names), set()
        for name in [columns] if isinstance(columns, str | Integral) else columns:
            if isinstance(name, bool | np.bool_):
                raise TypeError("columns must hold names or positions, not true and false")
            if name in known:
                wanted.add(name)
            elif isinstance(name, int | np.integer) and -len(known) <= name < len(known):
                wanted.add(self._names[name])
            else:
                raise ValueError(f"the table has no column {quote(name)}; {suggestion(name, self._names)}")
        if not wanted:
            raise ValueError("columns is empty; name at least one, or pass None for all that suit")
        return [name for name in self._names if name in wanted]

    def _chosen(self, order: list[Hashable]) -> list[Hashable]:
        return (
            order if len(self._positions) == len(order) else [order[position] for position in self._positions]
        )

    def _read(self, X: Any) -> tuple[Source, list[Hashable]]:
        """New rows, and the name that they have for each fitted column."""
        check_is_fitted(self)
        source = Source(X)
        return source, self._matched(source, self._names, self.columns_)

    def _matched(self, source: Source, expected: list[Hashable], needed: list[Hashable]) -> list[Hashable]:
        if not (source.is_named and self._is_named):
            if len(source.names) != len(expected):
                raise ValueError(
                    f"X has {len(source.names)} features, but {type(self).__name__} is expecting "
                    f"{len(expected)} features as input"
                )
            return source.names
        if source.names != expected:
            known, present = set(expected), set(source.names)
            if unknown := [name for name in source.names if name not in known]:
                raise ValueError(
                    f"X has {column_listing(unknown)}, which the fitted table lacks; "
                    f"remove it or rename it: {suggestion(unknown[0], expected)}"
                )
            if absent := [name for name in needed if name not in present]:
                raise ValueError(f"X lacks {column_listing(absent)}, which the fitted table has")
        return expected

    def _replacements(self, order: list[Hashable]) -> dict[Hashable, Sequence[Hashable]]:
        return {name: self._names_out(index, name) for index, name in enumerate(self._chosen(order))}

    def _all_names_out(self, order: list[Any]) -> list[Hashable]:
        replaced = self._replacements(order)
        names = [new for name in order for new in replaced.get(name, (name,))]
        if len(set(names)) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"the result would have more than one {column_listing(repeated)}; rename them")
        return names

    def _result(self, source: Source, order: list[Hashable], new: NewColumns) -> Any:
        if not source.is_named and len(self._positions) == len(order) and not isinstance(new, list):
            return new
        return source.rebuilt(order, self._replacements(order), new)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
