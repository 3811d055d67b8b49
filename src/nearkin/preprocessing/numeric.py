"""Choose the columns that hold amounts, and read them as one matrix of floats."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER, Floats
from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Declaration, column_listing, quote
from nearkin.preprocessing.base import (
    Examined,
    Transformer,
    announce_left_alone,
    examine_column,
    not_ignored,
    refuse_objects,
)
from nearkin.preprocessing.container import Container, NewColumns, plain_numbers
from nearkin.preprocessing.strips import contiguous_floats, summarise
from nearkin.tables.column import TEMPORAL
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.headers import clue_in
from nearkin.tables.kind import UNDECLARED, Kind, fit_column
from nearkin.tables.kinds.interval import Interval
from nearkin.tables.kinds.nominal import Nominal
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.levels import as_number
from nearkin.tables.schema import Schema
from nearkin.tables.text.spelling import Spelling

# NumPy is slow along rows shorter than this.
SHORT_ROW = 32
_NUMBERS = Spelling("numbers")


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

    def refuse(self, is_bad: NDArray[np.bool_], problem: str) -> None:
        """Raise ValueError for the first bad cell, if there is one, with its value before `problem`."""
        if is_bad.any():
            column = int(is_bad.any(axis=0).argmax())
            row = int(is_bad[:, column].argmax())
            raise Fault(
                f"{self.values[row, column]!s} {problem}", table="X", column=self.names[column], row=row
            )


class NumericTransformer(Transformer):
    """A transformer of numbers, and of the dates and ordered levels that stand for numbers."""

    n_jobs: int | None
    _verb: str

    def _choose(
        self, container: Container, declared: Schema, columns: Any, *, ordinals: bool = False
    ) -> dict[Hashable, FittedColumn]:
        """Set `columns_`, and return the encoding of those that are not plain numbers."""
        requested = self._requested(columns)
        is_named = requested is not None or not container.is_named
        names = requested or container.names
        examined = {
            name: examine_column(name, container.cells[name], declared.get(name, UNDECLARED))
            for name in _doubtful(container, names, declared)
        }
        if requested is None:
            names = not_ignored(names, declared)
        if not is_named:
            suited = [name for name in names if name not in examined or _suits(examined[name], ordinals)]
            # With nothing better, a running number is more likely the data than an identifier.
            names = suited or [name for name in names if _refusal(examined[name]) is None] or names[:1]
            announce_left_alone(
                {name: found for name, found in examined.items() if found.profile.extent}, names, "interval"
            )
        if not names:
            raise ValueError(f"every column is ignored, so there is nothing to {self._verb}")
        self.columns_ = names
        fitted = {name: self._encoding(name, examined[name]) for name in names if name in examined}
        self._spellings = {at: fitted[name].spelling for at, name in enumerate(names) if name in fitted}
        return {
            name: encoding
            for name, encoding in fitted.items()
            if getattr(encoding, "content", None) != "numbers"
        }

    def _encoding(self, name: Hashable, found: Examined) -> FittedColumn:
        refuse_objects(name, found.profile)
        if refusal := _refusal(found):
            are_numbers = found.profile.extent or None not in map(as_number, found.profile.tally or ())
            instead = Declaration("ratio" if are_numbers else "ordinal:LOWEST,...,HIGHEST", name)
            raise Fault(
                f"cannot {self._verb} column {quote(name)}, because it is {refusal} ({found.reason})",
                remedy=("encode it as bits, or if its values have an order, ", instead),
            )
        kind = Ordinal(found.kind.named_values or None) if _is_ordinal(found.kind) else Interval()
        fitted: FittedColumn = fit_column(name, kind, found.profile)
        return fitted if _is_ordinal(kind) or found.profile.extent else replace(fitted, spelling=_NUMBERS)

    def _learn_amounts(
        self,
        container: Container,
        encodings: dict[Hashable, FittedColumn],
        *,
        by_column: bool,
        exact: bool = True,
    ) -> Amounts:
        """Read the chosen columns in fitting. With `exact`, huge integers are counted from their lowest."""
        self._encodings = {at: encodings[name] for at, name in enumerate(self.columns_) if name in encodings}
        amounts = self._amounts(container, self.columns_, by_column=by_column)
        low, high, limit = amounts.low, amounts.high, LARGEST_EXACT_INTEGER
        # Across a wider range than a float can count, rounding is too small to matter.
        is_huge = exact & (np.maximum(-low, high) >= limit) & (high / 2 - low / 2 < limit / 4)
        for index in np.flatnonzero(is_huge).tolist():
            name = self.columns_[index]
            if index not in self._encodings and container.cells[name].values.dtype.kind in "iu":
                profile = examine_column(name, container.cells[name], Interval()).profile
                self._encodings[index] = fit_column(name, Interval(), profile)
        if len(self._encodings) > len(encodings):
            amounts = self._amounts(container, self.columns_, by_column=by_column)
        if empty := [self.columns_[index] for index in np.flatnonzero(np.isnan(amounts.low))]:
            announce(f"nothing can be learned about {column_listing(empty)}, in which every cell is a gap")
        return amounts

    def _amounts(
        self, container: Container, names: list[Hashable], *, by_column: bool = False, encoded: bool = False
    ) -> Amounts:
        """Read and check these columns. With `encoded`, they hold this transformer's results."""
        encodings = {} if encoded else self._encodings
        matrix = None if encodings else container.matrix
        if matrix is None:
            is_single = np.array([container.cells[name].values.dtype == np.float32 for name in names])
            is_single[list(encodings)] = False
            spellings, dtype = (
                {} if encoded else self._spellings,
                np.float32 if is_single.all() else np.float64,
            )
            values = _gathered(container, names, encodings, spellings, dtype)
        else:
            if names != container.names:
                matrix = matrix[:, container.positions(names)]
            values = contiguous_floats(
                matrix, by_column=by_column or len(names) < SHORT_ROW, n_jobs=self.n_jobs
            )
            is_single = np.full(len(names), values.dtype == np.float32)
        lows, highs = summarise(_ends, 2, values, self.n_jobs)
        amounts = Amounts(names, values, np.fmin.reduce(lows), np.fmax.reduce(highs), is_single)
        if np.isinf(amounts.low).any() or np.isinf(amounts.high).any():
            amounts.refuse(np.isinf(values), "is not finite; replace it with a number or a gap")
        return amounts

    def _decoded(self, values: Floats) -> NewColumns:
        """Turn amounts back into the dates, levels and integers that some of them stand for."""
        if not self._encodings:
            return values
        return [self._decoded_column(index, column) for index, column in enumerate(values.T)]

    def _decoded_column(self, index: int, values: Floats, to_whole: np.ufunc = np.rint) -> NDArray[Any]:
        if (encoding := self._encodings.get(index)) is None:
            return values
        is_whole = getattr(encoding, "content", "numbers") == "numbers"
        return encoding.values((to_whole(values) if is_whole else values)[None])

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


def _may_run(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which columns end where a running number would."""
    if values.dtype.kind == "f":
        return np.zeros(values.shape[1], bool)
    return np.asarray(values[-1] - values[0] == len(values) - 1)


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
    if found.kind.is_ordered or not found.profile.count:
        return None
    if not isinstance(found.kind, Nominal) and found.profile.content in ("numbers", "booleans", *TEMPORAL):
        return None
    return "text" if found.kind.takes == "nothing" else found.kind.name


def _ends(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _gathered(
    container: Container,
    names: list[Hashable],
    encodings: dict[int, FittedColumn],
    spellings: dict[int, Spelling],
    dtype: type,
) -> Floats:
    values: Floats = np.empty((container.rows, len(names)), dtype, order="F")
    for index, (name, out) in enumerate(zip(names, values.T, strict=True)):
        cells, spelling = container.cells[name], spellings.get(index, _NUMBERS)
        try:
            out[:] = encodings[index].read(cells) if index in encodings else plain_numbers(cells, spelling)
        except Fault as fault:
            raise fault.at(table="X", column=name) from None
    return values
