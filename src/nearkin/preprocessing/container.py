"""Read a transformer's input, and build its result as the same type of array or table."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from nearkin.base.arrays import LARGEST_EXACT_INTEGER
from nearkin.base.caching import cached_property
from nearkin.preprocessing.binned import as_categories, binned_array, n_bins_of, noted_bins
from nearkin.tables.column import Column
from nearkin.tables.frames import Columns, frame_like, is_scalar, is_table, library_of, read_columns
from nearkin.tables.text.columns import as_quantities
from nearkin.tables.text.spelling import Spelling

# A matrix of floats, or a list of columns of any type. A gap is NaN among floats and None among objects.
NewColumns = NDArray[Any] | list[NDArray[Any]]
NUMBERS = Spelling("numbers")


class Container:
    """An array or a table. The columns of an array are named 0, 1, 2 and so on."""

    def __init__(self, X: Any) -> None:
        self.library = library_of(X)
        self.is_lazy = self.library == "polars" and not hasattr(X, "height")
        self.is_named = is_table(X)
        self.given = X
        self.data: Any = X.collect() if self.is_lazy else X
        if not self.is_named:
            self.data = _as_array(X)
            self.names: list[Hashable] = list(range(self.data.shape[1]))
        elif self.library == "polars":
            self.names = self.data.columns
        elif self.library == "pandas" and self.data.columns.is_unique:
            self.names = self.data.columns.tolist()  # without taking the frame apart
        else:
            self.names = list(self.cells)
        self.rows: int = len(self.data) if self.library or not self.is_named else self.cells.rows

    @cached_property
    def cells(self) -> Columns:
        return read_columns(self.data, "X")

    @cached_property
    def matrix(self) -> NDArray[Any] | None:
        """The columns as one array, if they are numbers of one type, which is faster for a wide table."""
        if not self.is_named:
            is_plain = self.data.dtype.kind in "fiub" and not isinstance(self.data, np.ma.MaskedArray)
            return self.data if is_plain else None
        if self.library not in ("pandas", "polars") or len(dtypes := set(self.data.dtypes)) != 1:
            return None
        dtype = dtypes.pop()
        if self.library == "polars":
            is_plain = dtype.is_float() or str(dtype) in ("Int32", "Int64")
        else:
            is_plain = isinstance(dtype, np.dtype) and dtype.kind in "fi"
        return self.data.to_numpy() if is_plain else None

    def with_levels(self, name: Hashable) -> Column:
        """A column, as ordered categories if it holds bins."""
        return as_categories(self.cells[name], noted_bins(self.given, name))

    def positions(self, names: list[Hashable]) -> Sequence[int]:
        if names == self.names:
            return range(len(names))
        position = dict(zip(self.names, range(len(self.names)), strict=True))
        return [position[name] for name in names]

    def rebuilt(
        self, order: Sequence[Hashable], replaced: Mapping[Hashable, Sequence[Hashable]], new: NewColumns
    ) -> Any:
        """The columns of `order`, where each key of `replaced` becomes the next columns of `new`."""
        present = set(self.names)
        kept = [name for name in order if name not in replaced and name in present]
        if not (self.is_named or kept):
            return _stacked(new) if isinstance(new, list) else new
        if self.library is None:
            columns = iter(new if isinstance(new, list) else new.T)
            pairs = []
            for name in order:
                if name in replaced:
                    pairs += [(new_name, next(columns)) for new_name in replaced[name]]
                elif name in present:
                    pairs.append((name, self._untouched(name)))
            return dict(pairs) if self.is_named else _stacked([column for _, column in pairs])
        frame = self._frame([name for names in replaced.values() for name in names], new)
        if kept:
            names = [final for name in order for final in replaced.get(name, [name] * (name in present))]
            frame = self._joined(frame, kept, names)
        return frame.lazy() if self.is_lazy else frame

    def _untouched(self, name: Hashable) -> Any:
        if not self.is_named:
            cells = self.data[:, name]
            if not isinstance(cells, np.ma.MaskedArray):
                return binned_array(cells, noted_bins(self.given, name))
            if self.cells[name].content == "numbers" and _fits_floats(cells.filled(0)):
                return plain_numbers(self.cells[name])
        if isinstance(self.data, Mapping):
            return [self.data[name]] if is_scalar(self.data[name]) else self.data[name]
        return self.cells[name].to_numpy()

    def _frame(self, names: list[Hashable], new: NewColumns) -> Any:
        library = sys.modules[str(self.library)]
        if self.library == "pandas":
            if isinstance(new, list):
                return library.DataFrame(dict(zip(names, new, strict=True)), self.data.index).infer_objects()
            header = self.data.columns if names == self.names else names
            return library.DataFrame(new, self.data.index, header, copy=False)
        columns = dict(zip(map(str, names), new if isinstance(new, list) else new.T, strict=True))
        if isinstance(new, list):
            plain = {name: _with_none_for_nan(column) for name, column in columns.items()}
            return frame_like(self.library, plain)
        if self.library == "pyarrow":
            arrays = {name: library.array(column, from_pandas=True) for name, column in columns.items()}
            return type(self.data).from_pydict(arrays)
        frame = library.DataFrame(new, schema=list(columns), orient="row")
        return frame.fill_nan(None) if new.dtype.kind == "f" and np.isnan(new.max(initial=0)) else frame

    def _joined(self, frame: Any, kept: list[Hashable], names: list[Hashable]) -> Any:
        """The `kept` columns and those of `frame`, picked by position since a name may be a pattern."""
        if self.library == "pyarrow":  # narwhals would drop the fields' metadata
            sources = dict.fromkeys(names, frame) | dict.fromkeys(kept, self.data)
            schema = sys.modules["pyarrow"].schema([table.field(name) for name, table in sources.items()])
            return self.data.from_arrays([table[name] for name, table in sources.items()], schema=schema)
        import narwhals as nw

        old, new = nw.from_native(self.data, eager_only=True), nw.from_native(frame, eager_only=True)
        joined = nw.concat([old[:, list(self.positions(kept))], new], how="horizontal")
        position = {name: at for at, name in enumerate(joined.columns)}
        return joined[:, [position[name] for name in names]].to_native()


def with_masks(rows: Any) -> Any:
    """Join a list of masked rows into one array. NumPy's usual conversion would uncover their cells."""
    is_masked = isinstance(rows, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in rows)
    return np.ma.array(rows) if is_masked else rows


def plain_numbers(column: Column, spelling: Spelling | None = None) -> NDArray[Any]:
    """Numbers, booleans or text that spells numbers, with NaN for a gap. Others raise a `Fault`."""
    if column.content != "booleans":
        column = as_quantities(column, spelling or NUMBERS)
        if column.gaps is None:
            return column.values
    return np.where(column.missing(), np.nan, column.values)


def _as_array(X: Any) -> NDArray[Any]:
    X = with_masks(X)
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] and X.dtype.kind != "c":
        return X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    options = {"ensure_all_finite": False, "ensure_min_samples": 0, "input_name": "X"}
    array: NDArray[Any] = check_array(X, dtype=None, **options)
    # As objects, the numbers in a list of mixed rows stay numbers.
    return np.array(X, object) if array.dtype.kind in "US" else array


def _stacked(columns: list[NDArray[Any]]) -> NDArray[Any]:
    """The columns as a matrix: of objects, unless one type of number holds them all exactly."""
    is_uniform = len({column.dtype for column in columns}) == 1
    are_numbers = columns[0].dtype.kind in "fiub" if is_uniform else all(map(_fits_floats, columns))
    return binned_array(np.array(columns, None if are_numbers else object).T, list(map(n_bins_of, columns)))


def _fits_floats(column: NDArray[Any]) -> bool:
    if column.dtype.kind in "iu":
        return max(-int(column.min(initial=0)), int(column.max(initial=0))) <= LARGEST_EXACT_INTEGER
    return column.dtype.kind in "fb"


def _with_none_for_nan(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind != "f" or not np.isnan(column).any():
        return column
    return np.where(np.isnan(column), np.array(None), column)
