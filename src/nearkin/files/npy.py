"""Read and write NumPy's .npy files."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearkin.files.cells import Cells, typed_cells
from nearkin.files.limits import check_width
from nearkin.files.typed_column import nan_as_gap


def read_npy(source: str, content: Path | bytes) -> Cells:
    """The columns are named column1, column2, ..., or after a record array's fields. Pickles are refused."""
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
    return typed_cells(source, pl.DataFrame(series))


def write_npy(
    blocks: Iterable[NDArray[Any]], shape: tuple[int, int], dtype: np.dtype, file: IO[bytes]
) -> None:
    # Not through a memory map, which would meet a full disk with a bus error.
    np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    file.writelines(np.ascontiguousarray(block).data for block in blocks)
