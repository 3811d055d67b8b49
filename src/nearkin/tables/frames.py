"""Tables of any library: recognise them, read their columns, and build new ones."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.faults import Fault
from nearkin.base.wording import TableName, listing, quote, suggestion
from nearkin.tables.column import Column, from_array, from_objects
from nearkin.tables.libraries import from_arrow, from_pandas, from_polars

_TABLES = {
    "pandas": ("DataFrame",),
    "polars": ("DataFrame", "LazyFrame"),
    "pyarrow": ("Table", "RecordBatch"),
}
_SERIES: dict[str, tuple[tuple[str, ...], Callable[[Any], Column]]] = {
    "pandas": (("Series", "Index"), from_pandas),
    "polars": (("Series",), from_polars),
    "pyarrow": (("Array", "ChunkedArray"), from_arrow),
}


def _is_instance(obj: object, library: str, classes: tuple[str, ...]) -> bool:
    # An object cannot belong to a library that has not been imported.
    module = sys.modules.get(library)
    return module is not None and any(isinstance(obj, getattr(module, name, ())) for name in classes)


def library_of(table: object) -> str | None:
    """ "pandas", "polars" or "pyarrow" for a dataframe, and None for anything else."""
    return next((name for name, classes in _TABLES.items() if _is_instance(table, name, classes)), None)


def is_table(obj: object) -> bool:
    """Whether this has named columns: a dataframe, a dict, a list of dicts or a structured array."""
    if isinstance(obj, np.ndarray):
        return obj.dtype.names is not None
    return _is_dict(obj) or _is_records(obj) or library_of(obj) is not None


def _is_dict(obj: object) -> bool:
    # SciPy's DOK matrices are dicts too.
    return isinstance(obj, Mapping) and not hasattr(obj, "tocsr")


def _is_records(obj: object) -> bool:
    return isinstance(obj, list | tuple) and len(obj) > 0 and isinstance(obj[0], Mapping)


def is_scalar(cell: object) -> bool:
    return isinstance(cell, str | bytes) or not hasattr(cell, "__len__")


def read_series(cells: Any) -> Column:
    """One column, from a series of any library, a 1-D array or a list."""
    if isinstance(cells, list | tuple):
        return from_objects(cells)
    if not isinstance(cells, np.ndarray):
        for library, (classes, read) in _SERIES.items():
            if _is_instance(cells, library, classes):
                return read(cells)
        if _is_instance(cells, "pandas.api.extensions", ("ExtensionArray",)):
            return from_pandas(sys.modules["pandas"].Series(cells))
    is_vector = isinstance(cells, np.ndarray) and cells.ndim == 1
    return from_array(cells) if is_vector else from_objects(list(cells))


class Columns(Mapping[Hashable, Column]):
    """A table's columns by name. Each is read on first use, so an ignored one costs nothing."""

    def __init__(self, series: Mapping[Hashable, Any], rows: int, *, is_named: bool = True) -> None:
        self._series, self.rows, self.is_named = series, rows, is_named
        self._read: dict[Hashable, Column] = {}

    def replacing(self, columns: Mapping[Hashable, Column]) -> "Columns":
        changed = Columns(self._series, self.rows, is_named=self.is_named)
        changed._read = self._read | dict(columns)
        return changed

    def __getitem__(self, name: Hashable) -> Column:
        if name not in self._read:
            try:
                self._read[name] = read_series(self._series[name])
            except Fault as fault:
                raise fault.at(column=name) from None
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._series

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._series)

    def __len__(self) -> int:
        return len(self._series)

    def named_like(self, names: Sequence[Hashable], label: str) -> "Columns":
        """Give the columns of an array, which has no names, those of another table."""
        if self.is_named or list(names) == list(self):
            return self
        if len(names) != len(self):
            raise Fault(TableName(label), f" has {len(self)} columns, but {len(names)} are expected")
        return Columns(dict(zip(names, self._series.values(), strict=True)), self.rows)


def frame_headers(table: Any) -> list[Hashable] | None:
    """A dataframe's column names, with any repeats; None for anything else."""
    library = library_of(table)
    if library == "polars":
        return list(table.collect_schema() if _is_instance(table, library, ("LazyFrame",)) else table.columns)
    return None if library is None else table.column_names if library == "pyarrow" else table.columns.tolist()


def read_columns(table: Any, label: str = "the table", renamed: Sequence[Hashable] | None = None) -> Columns:
    """A library-neutral view of a table.

    It may be a dataframe, a dict of columns, a list of dicts, or a 2-D array, whose columns are named
    0, 1, 2 and so on. A dict of single values, or a pandas Series, is one row. `renamed` has other
    names for the columns of a dataframe.

    Examples
    --------
    >>> columns = read_columns({"size": ["S", None, "S"], "mass": [1.5, 2.0, 4.0]})
    >>> columns["size"].levels, columns["size"].values.tolist(), columns["mass"].content
    (['S'], [0, -1, 0], 'numbers')
    """
    if isinstance(table, Columns):
        return table
    if _is_dict(table):
        return _read_dict(table, label)
    if _is_records(table):
        names = dict.fromkeys(name for record in table for name in record)
        return Columns({name: [record.get(name) for record in table] for name in names}, len(table))
    if _is_instance(table, "pandas", ("Series",)):
        return Columns({name: [cell] for name, cell in table.items()}, 1)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return Columns({name: table[name] for name in table.dtype.names}, len(table))
    library = library_of(table)
    if library is None:
        return _read_array(table, label)
    if library == "polars":
        table = table.collect() if _is_instance(table, "polars", ("LazyFrame",)) else table
        pairs = [(series.name, series) for series in table.get_columns()]
    elif library == "pyarrow":
        pairs = list(zip(table.column_names, table.columns, strict=True))
    elif _is_one_wide_block(table):
        pairs = list(zip(table.columns.tolist(), np.ascontiguousarray(table.to_numpy().T), strict=True))
    else:
        pairs = list(table.items())
    if renamed is not None:
        pairs = [(name, cells) for name, (_, cells) in zip(renamed, pairs, strict=True)]
    if len(series := dict(pairs)) < len(pairs):
        repeated = [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]
        raise ValueError(f"{label} has several columns named {listing(repeated)}; rename them")
    return Columns(series, len(table))


def _is_one_wide_block(frame: Any) -> bool:
    """Whether a pandas frame is quicker to copy as one array than to take apart into series."""
    rows, columns = frame.shape
    if columns < 50 or rows > 2000:
        return False
    dtype, *others = set(frame.dtypes)
    return not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _read_dict(table: Mapping[Hashable, Any], label: str) -> Columns:
    if all(map(is_scalar, table.values())):
        return Columns({name: [cell] for name, cell in table.items()}, 1)
    lengths = {"a single value" if is_scalar(cells) else len(cells): name for name, cells in table.items()}
    if len(lengths) > 1:
        found = ", ".join(f"{quote(name)} has {length}" for length, name in lengths.items())
        raise ValueError(f"the columns of {label} differ in length: {found}")
    return Columns(table, len(next(iter(table.values()))))


def _read_array(table: Any, label: str) -> Columns:
    # As objects, the numbers in a list of mixed rows stay numbers.
    array = np.array(table, object) if isinstance(table, list | tuple) else np.asanyarray(table)
    if array.ndim != 2:
        found = f"a {array.ndim}-D array" if array.ndim else type(table).__name__
        raise (ValueError if array.ndim else TypeError)(
            f"{label} must be a dataframe, a dict of columns or a dense 2-D array, not {found}"
        )
    by_column = array.T if isinstance(array, np.ma.MaskedArray) else np.ascontiguousarray(array.T)
    return Columns(dict(enumerate(by_column)), len(array), is_named=False)


def measurements(table: Any) -> tuple[list[Hashable], NDArray[Any]] | None:
    """The names and matrix of a dataframe that needs no inference, or else None.

    Its columns must all be floats with a fraction in their first rows, so none is an id, a code or a flag.
    """
    library = library_of(table)
    if library not in ("pandas", "polars") or not hasattr(table, "to_numpy"):
        return None
    dtypes = {str(dtype) for dtype in set(table.dtypes)}
    if len(dtypes) != 1 or dtypes.pop().lower() not in ("float64", "float32"):
        return None
    matrix, names = table.to_numpy(), list(table.columns)
    if matrix.dtype.kind != "f" or len(set(names)) < len(names):
        return None
    return (names, matrix) if (abs(np.modf(matrix[:16])[0]) > 0).any(axis=0).all() else None


def column_values(table: Any, name: Hashable) -> NDArray[Any]:
    """One column as an array: numbers if it has no gap, and otherwise objects with None for a gap.

    Examples
    --------
    >>> column_values({"id": ["a7", None, "b2"]}, "id")
    array(['a7', None, 'b2'], dtype=object)
    """
    columns = read_columns(table)
    if name not in columns:
        raise ValueError(f"the table has no column {quote(name)}; {suggestion(name, columns)}")
    return np.array(columns[name].to_numpy())


def frame_like(table: Any, columns: Mapping[str, NDArray[Any]]) -> Any:
    """A dataframe of these columns, from the library of `table` (or of that name), and by default Polars.

    Examples
    --------
    >>> frame_like(None, {"row": np.arange(2), "id": np.array(["a", None])}).rows()
    [(0, 'a'), (1, None)]
    """
    library = (table if isinstance(table, str) else library_of(table)) or "polars"
    data = {name: _as_one_type(cells) if cells.dtype == object else cells for name, cells in columns.items()}
    if library == "polars":
        import polars as pl

        return pl.DataFrame(data)
    import narwhals as nw

    return nw.from_dict(data, backend=library).to_native()  # type: ignore[arg-type]


def _as_one_type(objects: NDArray[Any]) -> list[Any]:
    cells: list[Any] = objects.tolist()
    if len(set(map(type, cells)) - {type(None)}) > 1:
        return [None if cell is None else str(cell) for cell in cells]
    return cells
