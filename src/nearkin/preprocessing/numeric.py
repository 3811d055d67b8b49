"""Choose the columns that hold amounts, and read them as one matrix of floats."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER, Floats
from nearkin.base.notices import announce
from nearkin.base.wording import CellError, column_listing, declare, quote
from nearkin.preprocessing.base import (
    Examined,
    Transformer,
    announce_left_alone,
    examine_column,
    refuse_objects,
)
from nearkin.preprocessing.source import NewColumns, Source, plain_numbers
from nearkin.preprocessing.strips import as_floats, summarise
from nearkin.tables.categories import OrdinalColumn
from nearkin.tables.column import TEMPORAL
from nearkin.tables.encoded import EncodedColumn
from nearkin.tables.headers import clue_in
from nearkin.tables.kinds import Asymmetric, Ignore, Inferred, Interval, Nominal, Ordinal, Ratio
from nearkin.tables.quantities import QuantityColumn
from nearkin.tables.schema import DECLARED, Schema

# NumPy is slow along rows shorter than this.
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

    def refuse(self, is_bad: NDArray[np.bool_], problem: str) -> None:
        """Raise ValueError for the first bad cell, if there is one, with its value before `problem`."""
        if is_bad.any():
            column = int(is_bad.any(axis=0).argmax())
            row = int(is_bad[:, column].argmax())
            raise CellError(row, f"{self.values[row, column]!s} {problem}").located(self.names[column], "X")


class NumericTransformer(Transformer):
    """A transformer of numbers, and of the dates and ordered levels that stand for numbers."""

    n_jobs: int | None
    _verb: str

    def _choose(
        self, source: Source, declared: Schema, columns: Any, *, ordinals: bool = False
    ) -> dict[Hashable, EncodedColumn]:
        """Set `columns_`, and return the encoding of those that are not plain numbers."""
        requested = self._requested(columns)
        is_named = requested is not None or not source.is_named
        names = requested or source.names
        examined = {
            name: examine_column(name, source.cells[name], declared.get(name, Inferred()))
            for name in _doubtful(source, names, declared)
        }
        if requested is None:
            names = (
                [name for name in names if not isinstance(declared.get(name), Ignore)] if declared else names
            )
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
        encodings = {name: self._encoding(name, examined[name]) for name in names if name in examined}
        return {name: encoding for name, encoding in encodings.items() if encoding}

    def _encoding(self, name: Hashable, found: Examined) -> EncodedColumn | None:
        refuse_objects(name, found.profile)
        if refusal := _refusal(found):
            kind = (
                "ratio" if found.profile.extent or "digits" in found.reason else "ordinal:LOWEST,...,HIGHEST"
            )
            raise ValueError(
                f"cannot {self._verb} column {quote(name)}, because it is {refusal} ({found.reason}); "
                f"encode it as bits, or if its values have an order, {declare(name, kind)}"
            )
        if isinstance(found.kind, Ordinal):
            return OrdinalColumn(name, Ordinal(found.kind.levels), found.profile)
        encoding = QuantityColumn(name, Interval(), found.profile)
        return None if encoding.content == "numbers" else encoding

    def _learn_amounts(
        self, source: Source, encodings: dict[Hashable, EncodedColumn], *, by_column: bool, exact: bool = True
    ) -> Amounts:
        """Read the chosen columns in fitting. With `exact`, huge integers are counted from their lowest."""
        self._encodings = {at: encodings[name] for at, name in enumerate(self.columns_) if name in encodings}
        amounts = self._amounts(source, self.columns_, by_column=by_column)
        low, high, limit = amounts.low, amounts.high, LARGEST_EXACT_INTEGER
        # Across a wider range than a float can count, rounding is too small to matter.
        is_huge = exact & (np.maximum(-low, high) >= limit) & (high / 2 - low / 2 < limit / 4)
        for index in np.flatnonzero(is_huge).tolist():
            name = self.columns_[index]
            if index not in self._encodings and source.cells[name].values.dtype.kind in "iu":
                profile = examine_column(name, source.cells[name], Interval()).profile
                self._encodings[index] = QuantityColumn(name, Interval(), profile)
        if len(self._encodings) > len(encodings):
            amounts = self._amounts(source, self.columns_, by_column=by_column)
        if empty := [self.columns_[index] for index in np.flatnonzero(np.isnan(amounts.low))]:
            announce(f"nothing can be learned about {column_listing(empty)}, in which every cell is a gap")
        return amounts

    def _amounts(
        self, source: Source, names: list[Hashable], *, by_column: bool = False, encoded: bool = False
    ) -> Amounts:
        """Read and check these columns. With `encoded`, they hold this transformer's results."""
        encodings = {} if encoded else self._encodings
        matrix = None if encodings else source.matrix
        if matrix is None:
            is_single = np.array([source.cells[name].values.dtype == np.float32 for name in names])
            is_single[list(encodings)] = False
            values = _gathered(source, names, encodings, np.float32 if is_single.all() else np.float64)
        else:
            if names != source.names:
                matrix = matrix[:, source.positions(names)]
            values = as_floats(matrix, by_column=by_column or len(names) < SHORT_ROW, n_jobs=self.n_jobs)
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
        is_whole = not isinstance(encoding, QuantityColumn) or encoding.content == "numbers"
        distinct, codes = np.unique(to_whole(values) if is_whole else values, return_inverse=True)
        decoded: NDArray[Any] = np.fromiter(map(encoding.decode, distinct), object, len(distinct))[codes]
        return decoded

    def _spelled(self, index: int, amount: float) -> str:
        """The first date, level or integer of an encoded column that is not below an amount."""
        return str(self._decoded_column(index, np.array([amount]), np.ceil)[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _doubtful(source: Source, names: list[Hashable], declared: Schema) -> list[Hashable]:
    """The columns that may be something other than quantities. The rest need not be profiled."""
    doubted = {name for name, kind in declared.items() if not isinstance(kind, Interval | Ratio | Inferred)}
    if source.is_named:
        doubted.update(name for name in names if clue_in(name) in ("identifier", "postal"))
    if (matrix := source.matrix) is None:
        for name in names:
            column = source.cells[name]
            if column.content != "numbers" or (source.is_named and _may_run(column.values[:, None])[0]):
                doubted.add(name)
    elif source.is_named:
        doubted.update(source.names[position] for position in np.flatnonzero(_may_run(matrix)))
    return [name for name in names if name in doubted] if doubted else []


def _may_run(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which columns end where a running number would."""
    if values.dtype.kind == "f":
        return np.zeros(values.shape[1], bool)
    return np.asarray(values[-1] - values[0] == len(values) - 1)


def _suits(found: Examined, ordinals: bool) -> bool:
    """Whether a column is taken without being named."""
    if isinstance(found.kind, Ordinal):
        return ordinals
    is_number = found.profile.content == "numbers" or found.reason == "numbers stored as text"
    is_declared = found.reason == DECLARED and isinstance(found.kind, Interval | Ratio)
    return is_declared or (is_number and not isinstance(found.kind, Nominal | Asymmetric | Ignore))


def _refusal(found: Examined) -> str | None:
    """What a column is, if that rules out arithmetic on it."""
    if isinstance(found.kind, Ordinal | Interval | Ratio) or not found.profile.count:
        return None
    if not isinstance(found.kind, Nominal) and found.profile.content in ("numbers", "booleans", *TEMPORAL):
        return None
    return "text" if isinstance(found.kind, Ignore) else found.kind.name


def _ends(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _gathered(
    source: Source, names: list[Hashable], encodings: dict[int, EncodedColumn], dtype: type
) -> Floats:
    values: Floats = np.empty((source.rows, len(names)), dtype, order="F")
    for index, (name, out) in enumerate(zip(names, values.T, strict=True)):
        try:
            if index in encodings:
                encodings[index].fill(source.cells[name], out)
            else:
                out[:] = plain_numbers(source.cells[name])
        except CellError as error:
            raise error.located(name, "X") from None
    return values
