"""Read the formats that declare their own types: Parquet and .npy."""

import io
from pathlib import Path

import polars as pl

from nearkin.files.cells import Cells
from nearkin.files.limits import check_width
from nearkin.files.parquet_types import (
    level_order,
    named_ranges,
    ordered_columns,
    restored,
    row_number_columns,
)
from nearkin.files.typed_column import nan_as_gap


def read_parquet(source: str, content: Path | bytes) -> Cells:
    """Types are taken as declared."""
    try:
        frame = pl.read_parquet(content, glob=False, hive_partitioning=False)
        pandas_notes = pl.read_parquet_metadata(_opened(content)).get("pandas")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"{source} cannot be read as Parquet ({error}); export it again") from None
    frame = frame.drop(row_number_columns(source, frame))
    orders = _orders(source, content, frame) if pl.Categorical in frame.dtypes else {}
    return _typed_cells(source, restored(source, frame, orders, named_ranges(pandas_notes, frame.height)))


def _opened(content: Path | bytes) -> Path | io.BytesIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content


def _orders(source: str, content: Path | bytes, frame: pl.DataFrame) -> dict[str, list[str]]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(_opened(content)) as file:
        names = ordered_columns(file.schema_arrow, frame)
        return {name: level_order(source, name, [file.read([name])]) for name in names}


def read_npy(source: str, content: Path | bytes) -> Cells:
    """Columns are column1, column2, ..., or a record array's fields. Pickles are never run."""
    import numpy as np

    try:
        array = (
            np.load(io.BytesIO(content)) if isinstance(content, bytes) else np.load(content, mmap_mode="r")
        )
    except (ValueError, EOFError, MemoryError):
        raise ValueError(
            f"{source} is not a whole .npy array of plain values; save it again with numpy.save"
        ) from None
    if array.ndim not in (1, 2):
        raise ValueError(f"{source} has shape {array.shape}; reshape it to one record per row")
    if array.dtype.names:
        columns = {name: array[name] for name in array.dtype.names}
    else:
        matrix = array[:, None] if array.ndim == 1 else array
        check_width(source, matrix.shape[1])
        columns = {f"column{j + 1}": values for j, values in enumerate(np.array(matrix, order="F").T)}
    for name, values in columns.items():
        if values.dtype.kind not in "biufUSM" or values.ndim > 1:
            raise ValueError(
                f"{source} holds {values.dtype} values; save real numbers, booleans, dates or text"
            )
        portable = {"S": "U", "M": "M8[us]"}.get(values.dtype.kind, values.dtype.newbyteorder("="))
        is_odd_float = values.dtype.kind == "f" and values.dtype.itemsize not in (4, 8)
        columns[name] = values.astype("f8" if is_odd_float else portable, copy=bool(array.dtype.names))
    series = {name: nan_as_gap(pl.Series(values)) for name, values in columns.items()}
    return _typed_cells(source, pl.DataFrame(series))


def _typed_cells(source: str, frame: pl.DataFrame) -> Cells:
    check_width(source, frame.width)
    if frame.is_empty():
        raise ValueError(f"{source} has no rows; export the table again with its data")
    return Cells(source, frame, has_types=True)
