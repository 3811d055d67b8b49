"""What `Discretizer` and `Scaler` share: reading numbers, dates and ordered levels as one float matrix."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER, Floats
from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Declaration, column_listing
from nearkin.preprocessing.base import (
    Examined,
    Transformer,
    announce_left_alone,
    examine_column,
    not_ignored,
    refuse_objects,
)
from nearkin.preprocessing.container import NUMBERS, Container, NewColumns, plain_numbers
from nearkin.preprocessing.strips import contiguous_floats, summarise
from nearkin.tables.column import TEMPORAL, Column
from nearkin.tables.headers import clue_in
from nearkin.tables.kind import UNDECLARED, Kind, fit_column
from nearkin.tables.kinds.interval import Interval
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.levels import as_number
from nearkin.tables.numbered import are_numbered
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.schema import Schema

# NumPy is slow along short rows, so a matrix with fewer columns is copied to column order first.
# A larger limit speeds up the arithmetic on more matrices, at the cost of that copy.
SHORT_ROW = 32


@dataclass
class Amounts:
    """Some columns as finite floats, with NaN for a gap. `values` may be the user's own memory."""

    names: list[Hashable]
    values: Floats
    low: Floats
    high: Floats
    # Which columns came as float32, even if `values` is wider for the sake of others.
    is_single: NDArray[np.bool_]

    def column(self, index: int) -> Floats:
        """One column, in the precision that it came in."""
        return self.values[:, index].astype(np.float32 if self.is_single[index] else np.float64, copy=False)

    def refuse(self, is_bad: NDArray[np.bool_], problem: str, remedy: str = "") -> None:
        """Raise a `Fault` for the first bad cell, if there is one, with its value before `problem`."""
        if is_bad.any():
            column = int(is_bad.any(axis=0).argmax())
            row = int(is_bad[:, column].argmax())
            problem = f"{self.values[row, column]!s} {problem}"
            raise Fault(problem, remedy=remedy, table="X", column=self.names[column], row=row)


class NumericTransformer(Transformer):
    """A transformer of numbers, and of the dates and ordered levels that stand for numbers."""

    n_jobs: int | None
    _verb: str
    # By position in `columns_`: a fitted `Interval` or `Ordinal` for each column that is not plain numbers.
    _encodings: dict[int, Any]

    def _choose(self, container: Container, declared: Schema, columns: Any, *, ordinals: bool) -> None:
        """Set `columns_` and their encodings. `ordinals` says whether those are taken unasked."""
        requested = self._requested(columns)
        names = requested or container.names
        examined = {
            name: examine_column(name, container.cells[name], declared.get(name, UNDECLARED))
            for name in _doubtful(container, names, declared)
            if ordinals or name in declared or not _holds_bins(container.cells[name])
        }
        if requested is None:
            names = not_ignored(names, declared)
        if requested is None and container.is_named:
            suited = [name for name in names if name not in examined or _suits(examined[name], ordinals)]
            names = suited or _next_best({name: examined[name] for name in names})
            numeric = {name: found for name, found in examined.items() if found.profile.extent}
            announce_left_alone(numeric, names, "interval")
        if not names:
            raise ValueError(f"every column is ignored, so there is nothing to {self._verb}")
        self.columns_ = names
        fitted = {at: self._fitted(name, examined[name]) for at, name in enumerate(names) if name in examined}
        self._spellings = {at: column.spelling for at, column in fitted.items()}
        self._encodings = {at: column for at, column in fitted.items() if _meaning(column) != "numbers"}

    def _fitted(self, name: Hashable, found: Examined) -> Any:
        refuse_objects(name, found.profile)
        if refusal := _refusal(found):
            are_numbers = found.profile.extent or None not in map(as_number, found.profile.tally or ())
            instead = Declaration("ratio" if are_numbers else "ordinal:LOWEST,...,HIGHEST")
            problem = f"cannot {self._verb} it, because it is {refusal} ({found.reason})"
            remedy = ("encode it as bits, or if its values have an order, ", instead)
            raise Fault(problem, remedy=remedy, column=name)
        if _is_ordinal(found.kind):
            return fit_column(name, Ordinal(found.kind.named_values or None), found.profile)
        fitted = fit_column(name, Interval(), found.profile)
        return fitted if found.profile.extent else replace(fitted, spelling=NUMBERS)

    def _holds(self, index: int) -> str:
        """What a chosen column's floats stand for: "numbers", "levels", "dates" and so on."""
        return _meaning(self._encodings[index]) if index in self._encodings else "numbers"

    def _learn_amounts(self, container: Container, *, by_column: bool, exact: bool = True) -> Amounts:
        """Read the chosen columns for fitting. With `exact`, huge integers count from their lowest."""
        already_encoded = len(self._encodings)
        amounts = self._amounts(container, self.columns_, by_column=by_column)
        low, high, limit = amounts.low, amounts.high, LARGEST_EXACT_INTEGER
        # If the range itself is huge too, the rounding of each value is too small to matter.
        is_huge = exact & (np.maximum(-low, high) >= limit) & (high / 2 - low / 2 < limit / 4)
        for index in np.flatnonzero(is_huge).tolist():
            name = self.columns_[index]
            if index not in self._encodings and container.cells[name].values.dtype.kind in "iu":
                profile = examine_column(name, container.cells[name], Interval()).profile
                self._encodings[index] = fit_column(name, Interval(), profile)
        if len(self._encodings) > already_encoded:
            amounts = self._amounts(container, self.columns_, by_column=by_column)
        if empty := [self.columns_[index] for index in np.flatnonzero(np.isnan(amounts.low))]:
            announce(f"nothing can be learned about {column_listing(empty)}, in which every cell is a gap")
        return amounts

    def _amounts(
        self, container: Container, names: list[Hashable], *, by_column: bool = False, is_result: bool = False
    ) -> Amounts:
        """Read and check these columns. With `is_result`, they hold this transformer's own output."""
        encodings, spellings = ({}, {}) if is_result else (self._encodings, self._spellings)
        if encodings or (matrix := container.matrix) is None:
            is_single = np.array([container.cells[name].values.dtype == np.float32 for name in names])
            is_single[list(encodings)] = False
            dtype = np.float32 if is_single.all() else np.float64
            values: Floats = np.empty((container.rows, len(names)), dtype, order="F")
            for at, (name, out) in enumerate(zip(names, values.T, strict=True)):
                cells, encoding = container.cells[name], encodings.get(at)
                try:
                    out[:] = encoding.read(cells) if encoding else plain_numbers(cells, spellings.get(at))
                except Fault as fault:
                    raise fault.at(table="X", column=name) from None
        else:
            if names != container.names:
                matrix = matrix[:, container.positions(names)]
            by_column |= len(names) < SHORT_ROW
            values = contiguous_floats(matrix, by_column=by_column, n_jobs=self.n_jobs)
            is_single = np.full(len(names), values.dtype == np.float32)
        lows, highs = summarise(_ends, 2, values, self.n_jobs)
        amounts = Amounts(names, values, np.fmin.reduce(lows), np.fmax.reduce(highs), is_single)
        if np.isinf(amounts.low).any() or np.isinf(amounts.high).any():
            amounts.refuse(np.isinf(values), "is not finite", "replace it with a number or a gap")
        return amounts

    def _decoded(self, values: Floats) -> NewColumns:
        """Turn amounts back into the dates, levels and integers that some of them stand for."""
        if not self._encodings:
            return values
        return [self._decoded_column(index, column) for index, column in enumerate(values.T)]

    def _decoded_column(self, index: int, values: Floats, to_whole: np.ufunc = np.rint) -> NDArray[Any]:
        if index not in self._encodings:
            return values
        is_whole = self._holds(index) in ("numbers", "levels")
        return np.asarray(self._encodings[index].values((to_whole(values) if is_whole else values)[None]))

    def _spelled(self, index: int, amount: float) -> str:
        """The first date, level or integer of an encoded column that is not below an amount."""
        return str(self._decoded_column(index, np.array([amount]), np.ceil)[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _doubtful(container: Container, names: list[Hashable], declared: Schema) -> list[Hashable]:
    """The columns that may be something other than quantities. The rest need not be profiled."""
    doubted = {name for name, kind in declared.items() if kind.is_declared and kind.takes != "quantities"}
    if container.is_named:
        doubted.update(name for name in names if clue_in(name) in ("identifier", "postal"))
    if (matrix := container.matrix) is None:
        for name in names:
            column = container.cells[name]
            if column.content != "numbers" or (container.is_named and _may_run(column.values[:, None])[0]):
                doubted.add(name)
    elif container.is_named:
        doubted.update(container.names[position] for position in np.flatnonzero(_may_run(matrix)))
    return [name for name in names if name in doubted] if doubted else []


def _holds_bins(column: Column) -> bool:
    return column.order is not None and are_numbered(column.levels)


def _next_best(examined: dict[Hashable, Examined]) -> list[Hashable]:
    """The columns to take if none suits, or else one to refuse."""

    def is_left_out(name: Hashable, found: Examined) -> bool:
        # With nothing better, a running number is more likely the data, unless it is named like an id.
        return found.kind.takes == "nothing" and (not found.profile.extent or clue_in(name) is not None)

    names = [name for name, found in examined.items() if not is_left_out(name, found)] or list(examined)
    return [name for name in names if _refusal(examined[name]) is None] or names[:1]


def _may_run(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which columns could be a running number, in any order of the rows."""
    if values.dtype.kind == "f":
        return np.zeros(values.shape[1], bool)
    return np.asarray(np.ptp(values, axis=0) == len(values) - 1)


def _meaning(encoding: Any) -> str:
    return str(encoding.content) if encoding.takes_quantities else "levels"


def _is_ordinal(kind: Kind) -> bool:
    return kind.is_ordered and kind.takes == "labels"


def _suits(found: Examined, ordinals: bool) -> bool:
    """Whether a column is taken without being named."""
    if _is_ordinal(found.kind):
        return ordinals
    is_number = found.profile.content == "numbers" and found.kind.takes in ("quantities", "either")
    return is_number or (found.is_declared and found.kind.takes == "quantities")


def _refusal(found: Examined) -> str | None:
    """What a column is, if that rules out arithmetic on it."""
    kind, profile = found.kind, found.profile
    if kind.is_ordered or not profile.count:
        return None
    # Labels that look like numbers are still labels, unless their kind can stand for a number.
    is_label = kind.takes == "labels" and kind.fit_as_number(ColumnProfile("numbers", 0)) is None
    if not is_label and profile.content in ("numbers", "booleans", *TEMPORAL):
        return None
    return "text" if kind.takes == "nothing" else kind.name


def _ends(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
