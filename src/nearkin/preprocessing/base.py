"""What the transformers share: choosing columns by kind, matching them by name, and naming the results."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from nearkin.base.faults import Fault, TypeFault, announce
from nearkin.base.wording import Declaration, column_listing, quote, suggestion
from nearkin.preprocessing.container import Container, NewColumns
from nearkin.tables.column import Column
from nearkin.tables.inference import find_kind
from nearkin.tables.kind import UNDECLARED, Kind
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.schema import Schema, SchemaLike, declared_schema
from nearkin.tables.table_profile import profile_as
from nearkin.tables.text_profile import parsed_profiles


class Examined(NamedTuple):
    """A column's kind, with the reason for it and the profile that it was found from."""

    kind: Kind
    reason: str
    is_declared: bool
    profile: ColumnProfile


def examine_column(name: Hashable, column: Column, kind: Kind = UNDECLARED) -> Examined:
    """Complete a declared kind, or infer one, as a table's schema would."""
    profile = parsed_profiles({name: profile_as(name, column, kind)}, {name: kind})[name]
    kind, reason, _, is_declared = find_kind(name, kind, profile, profile)
    if not is_declared and (levels := kind.named_values) and not profile.ordered_levels:
        # Keep only the part of a well-known scale that this column spans.
        words = {str(word).strip() for word in profile.tally or ()}
        used = [at for at, level in enumerate(levels) if level in words]
        kind = Ordinal(levels[used[0] : used[-1] + 1])
    return Examined(kind, reason, is_declared, profile)


def not_ignored(names: list[Hashable], declared: Schema) -> list[Hashable]:
    ignored = {name for name, kind in declared.items() if kind.takes == "nothing"}
    return [name for name in names if name not in ignored] if ignored else names


def refuse_objects(name: Hashable, profile: ColumnProfile) -> None:
    if profile.content == "objects":
        rule = "each cell of the argument must be a string, a date or a number"  # as scikit-learn expects
        remedy = "leave the column out of columns="
        raise TypeFault(f"it holds lists or other objects, but {rule}", remedy=remedy, column=name)


def announce_left_alone(examined: dict[Hashable, Examined], chosen: Iterable[Hashable], kind: str) -> None:
    """Name the columns that inference took for identifiers or the like, and that were not chosen."""
    chosen = set(chosen)
    for name, found in examined.items():
        if found.kind.takes == "nothing" and not found.is_declared and name not in chosen:
            remedy = ("to include it, ", Declaration(kind, name)) if found.profile.count else ()
            announce(f"left column {quote(name)} as it is ({found.reason})", remedy=remedy)


def check_choice(argument: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{argument}={value!r} is not known; {suggestion(value, choices)}")


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replaces some columns of an array or a table, and passes the others through."""

    columns: Any
    schema: SchemaLike

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the rows of `X`, an array or a table. `y` holds their classes, where those are used."""
        self._fit_container(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, reading `X` once."""
        container, finish = self._fit_container(X, y)
        return self._result(container, container.names, finish())

    def transform(self, X: Any) -> Any:
        """`X` with the chosen columns transformed, in the same kind of container. Gaps stay gaps."""
        container, order = self._read(X)
        return self._result(container, order, self._transform(container, self._chosen(order)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the result's columns. The columns of an array count as x0, x1 and so on."""
        check_is_fitted(self)
        names = [str(name) if self._is_named else f"x{name}" for name in self._names]
        if input_features is not None:
            if hasattr(self, "feature_names_in_") and list(input_features) != names:
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != len(names):
                raise ValueError(f"input_features should have length equal to {len(names)}")
            names = list(input_features)
        return np.array(self._all_names_out(names), object)

    def _fit(self, container: Container, y: Any, declared: Schema) -> Callable[[], NewColumns]:
        """Set `columns_` and learn them. Returns a function that transforms the same rows."""
        raise NotImplementedError

    def _transform(self, container: Container, names: list[Hashable]) -> NewColumns:
        raise NotImplementedError

    def _names_out(self, index: int, name: Hashable) -> Sequence[Hashable]:
        """The names of the columns that replace chosen column number `index`."""
        return (name,)

    def _fit_container(self, X: Any, y: Any) -> tuple[Container, Callable[[], NewColumns]]:
        for stale in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, stale)
        container = Container(X)
        rows, width = container.rows, len(container.names)
        if not (rows and width):
            raise ValueError(f"X has {rows} rows and {width} columns: nothing to learn from")
        self._names, self._is_named, self._library = container.names, container.is_named, container.library
        self.columns_: list[Hashable] = []
        declared = Schema({}) if self.schema is None else declared_schema(self.schema, container.names)
        finish = self._fit(container, y, declared)
        self._positions = container.positions(self.columns_)
        self.n_features_in_ = width
        if container.is_named and all(isinstance(name, str) for name in container.names):
            self.feature_names_in_ = np.array(container.names, object)
        return container, finish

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
        """Of the names in `order`, those at the positions of `columns_`."""
        return order if len(self._positions) == len(order) else [order[at] for at in self._positions]

    def _read(self, X: Any) -> tuple[Container, list[Hashable]]:
        """New rows, and their name for each fitted column, in the fitted order."""
        check_is_fitted(self)
        container = Container(X)
        return container, self._matched(container, self._names, self.columns_)

    def _matched(self, container: Container, expected: list[Any], needed: list[Any]) -> list[Hashable]:
        """The container's name for each `expected` column. Arrays are matched by position."""
        if not (container.is_named and self._is_named):
            if len(container.names) != len(expected):
                raise ValueError(
                    f"X has {len(container.names)} features, but {type(self).__name__} is expecting "
                    f"{len(expected)} features as input"
                )
            return container.names
        if container.names != expected:
            known, present = set(expected), set(container.names)
            if unknown := [name for name in container.names if name not in known]:
                remedy = f"remove it or rename it: {suggestion(unknown[0], expected)}"
                raise Fault(f"X has {column_listing(unknown)}, which the fitted table lacks", remedy=remedy)
            if absent := [name for name in needed if name not in present]:
                raise Fault(f"X lacks {column_listing(absent)}, which the fitted table has")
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

    def _result(self, container: Container, order: list[Hashable], new: NewColumns) -> Any:
        if not container.is_named and len(self._positions) == len(order) and not isinstance(new, list):
            return new
        return container.rebuilt(order, self._replacements(order), new)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
