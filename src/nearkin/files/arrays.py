"""Read the formats that declare their own types: Parquet and .npy."""

import io
from pathlib import Path

import polars as pl

from nearkin.files.cells import Cells, unnamed
from nearkin.files.gaps import nan_as_gap
from nearkin.files.limits import check_width
from nearkin.notices import announce


def read_parquet(source: str, content: Path | bytes) -> Cells:
    """Types are taken as declared."""
    try:
        frame = pl.read_parquet(content, glob=False, hive_partitioning=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"{source} cannot be read as Parquet ({error}); export it again") from None
    if frame.schema.get("__index_level_0__", pl.String).is_integer():
        announce(f"{source}: pandas' unnamed index holds row numbers, and is left out")
        frame = frame.drop("__index_level_0__")
    return _typed_cells(source, frame)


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
    return _typed_cells(source, pl.DataFrame(columns))


def _typed_cells(source: str, frame: pl.DataFrame) -> Cells:
    check_width(source, frame.width)
    if frame.is_empty():
        raise ValueError(f"{source} has no rows; export the table again with its data")
    columns = {column.name: nan_as_gap(unnamed(column)) for column in frame}
    return Cells(source, pl.DataFrame(columns), has_types=True)
