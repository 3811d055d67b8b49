"""Make a column of bin numbers say how many bins there are, since its cells do not show the empty ones.

In pandas and Polars the column becomes an ordered category. In Arrow and NumPy it stays numbers, with the
count in the field's metadata or on the array. An Arrow dictionary would not do: NumPy reads its gaps as bins.
"""

import sys
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearkin.tables.column import Column
from nearkin.tables.frames import library_of

ARROW_KEY = b"nearkin.n_bins"


class BinnedArray(np.ndarray[Any, Any]):
    """A matrix or a column that knows its numbers of bins. Only selections, copies and pickles keep them."""

    # For each column, or 0 where it holds no bins. A vector is one column, and has a single number.
    n_bins: NDArray[np.intp] | None = None

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        rows, *columns = key if isinstance(key, tuple) and key else (key,)
        if self.n_bins is None or rows is None or not isinstance(part, np.ndarray):
            return part
        with suppress(IndexError):  # the key adds or skips an axis
            n_bins = self.n_bins[tuple(columns)]
            if part.ndim in (1, 2) and part.shape[1:] == n_bins.shape:
                return binned_array(part, n_bins)
        return part

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return binned_array(np.asarray(self).astype(*arguments, **options), self.n_bins)

    def copy(self, order: Any = "C") -> Any:
        return self.astype(self.dtype, order)

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Any:
        return binned_array(np.asarray(self).__deepcopy__(memo), self.n_bins)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return binned_array, (np.asarray(self), self.n_bins)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)  # arithmetic gives plain numbers

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def binned_array(values: NDArray[Any], n_bins: ArrayLike | None) -> NDArray[Any]:
    """A view of `values` with these numbers of bins, or `values` itself if no column has any."""
    if n_bins is None or not np.any(n_bins):
        return values
    array = values.view(BinnedArray)
    array.n_bins = np.asarray(n_bins, np.intp)
    return array


def n_bins_of(array: Any) -> Any:
    """A `BinnedArray`'s numbers of bins, and 0 for anything else."""
    return array.n_bins if isinstance(array, BinnedArray) and array.n_bins is not None else 0


def with_bins(table: Any, positions: Sequence[int], n_bins: Sequence[int]) -> Any:
    """A transformer's result, in which the bin numbers at these positions carry their numbers of bins."""
    if isinstance(table, np.ndarray):
        all_bins = np.zeros(table.shape[1], np.intp) + n_bins_of(table)
        all_bins[positions] = n_bins
        return binned_array(table, all_bins)
    sizes = dict(zip(positions, n_bins, strict=True))
    if isinstance(table, Mapping):
        columns = enumerate(table.items())
        return {name: binned_array(cells, sizes.get(at)) for at, (name, cells) in columns}
    library = str(library_of(table))
    return _WRITERS[library](sys.modules[library], table, sizes)


def _in_pandas(pd: Any, frame: Any, sizes: dict[int, int]) -> Any:
    dtypes = {size: pd.CategoricalDtype(np.arange(size), ordered=True) for size in set(sizes.values())}
    bins = frame if len(sizes) == frame.shape[1] else frame.iloc[:, list(sizes)]
    codes = np.fmax(bins.to_numpy(float).T, -1).astype(np.min_scalar_type(-max(dtypes) - 1))
    columns = {
        at: pd.Categorical.from_codes(column, dtype=dtypes[size], validate=False)
        for (at, size), column in zip(sizes.items(), codes, strict=True)
    }
    if bins is frame:
        return pd.DataFrame(columns, frame.index, copy=False).set_axis(frame.columns, axis=1)
    for at, column in columns.items():
        frame.isetitem(at, column)
    return frame


def _in_polars(pl: Any, frame: Any, sizes: dict[int, int]) -> Any:
    if isinstance(frame, pl.LazyFrame):
        return _in_polars(pl, frame.collect(), sizes).lazy()
    texts = {size: list(map(str, range(size))) for size in set(sizes.values())}
    levels = {size: pl.Series(names, dtype=pl.Enum(names)) for size, names in texts.items()}
    columns = frame.get_columns()
    for at, size in sizes.items():
        # `set_output` may have built the frame from an array, with NaN for a gap or with objects.
        bins = columns[at] if columns[at].dtype != pl.Object else pl.Series(columns[at].to_list())
        numbers = bins.cast(pl.UInt32, strict=False)
        columns[at] = levels[size][numbers].alias(columns[at].name)  # `gather` would run a query for each
    return pl.DataFrame(columns)


def _in_arrow(pa: Any, table: Any, sizes: dict[int, int]) -> Any:
    fields = list(table.schema)
    for at, size in sizes.items():
        fields[at] = fields[at].with_metadata({ARROW_KEY: str(size)})
    return table.from_arrays(table.columns, schema=pa.schema(fields))


_WRITERS = {"pandas": _in_pandas, "polars": _in_polars, "pyarrow": _in_arrow}


def noted_bins(table: Any, name: Hashable) -> int:
    """The number of bins that is noted beside a column of numbers, or 0."""
    if isinstance(table, Mapping):
        return int(n_bins_of(table[name]))
    if library_of(table) == "pyarrow":
        return int((table.schema.field(name).metadata or {}).get(ARROW_KEY, 0))
    return int(n_bins_of(table)[name]) if np.ndim(n_bins_of(table)) else 0


def as_categories(column: Column, n_bins: int) -> Column:
    """Bin numbers as ordered categories. A column that was overwritten with other values is left as it is."""
    if not n_bins or column.content != "numbers":
        return column
    missing = column.missing()
    codes = np.fmin(np.fmax(column.values, 0), np.float64(n_bins - 1)).astype(np.intp)
    if not ((codes == column.values) | missing).all():
        return column
    codes[missing] = -1
    return Column("categories", codes, np.arange(n_bins, dtype=float).tolist(), order="dtype")
