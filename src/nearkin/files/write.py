"""Write tables and matrices by file extension, a block at a time."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from nearkin.base.atomic import PathLike, atomic_path, check_output
from nearkin.base.faults import announce
from nearkin.files.limits import check_polars_is_usable
from nearkin.files.npy import write_npy
from nearkin.files.parquet import check_parquet_size, write_parquet
from nearkin.files.write_text import csv_chunks, json_chunks, with_plain_text
from nearkin.files.write_workbook import check_sheet_size, write_workbook

BLOCK_CELLS = 4_000_000  # larger blocks spread Polars' cost per column over more rows, and take more memory
_CHUNKS: dict[str, Callable[[Iterable[pl.DataFrame]], Iterator[bytes]]] = {
    ".csv": csv_chunks,
    ".tsv": partial(csv_chunks, separator="\t"),
    ".json": json_chunks,
    ".jsonl": partial(json_chunks, lines=True),
}
TABLE_EXTENSIONS = (*_CHUNKS, ".parquet", ".xlsx")
MATRIX_EXTENSIONS = (*TABLE_EXTENSIONS, ".npy")


def output_extension(path: PathLike | None, allowed: Sequence[str] = TABLE_EXTENSIONS) -> str:
    """The extension of `path`, or .csv for standard output. Any not `allowed` is refused."""
    if path is None or str(path) == "-":
        return ".csv"
    extension = Path(path).suffix.lower()
    if extension not in allowed:
        raise ValueError(f"cannot tell what to write to {path}; end its name with {', '.join(allowed)}")
    return extension


def write_table(
    frames: pl.DataFrame | Iterable[pl.DataFrame],
    path: PathLike | None,
    *,
    inputs: Iterable[PathLike | None] = (),
    rows: int | None = None,
) -> None:
    """Write a table, or its blocks of rows, in the format that the extension names.

    Parameters
    ----------
    frames : polars.DataFrame or iterable of them
        Blocks have the same columns, and only one or two are held at a time.
    path : path or None
        None writes CSV to standard output.
    inputs : paths
        Files that must not be overwritten.
    rows : int, optional
        The number of rows to come, so that a result too large is refused after its first block.

    Examples
    --------
    >>> write_table(pl.DataFrame({"name": ["Ann", "Bo"], "age": [31, None]}), None)
    name,age
    Ann,31
    Bo,
    """
    extension = output_extension(path)
    check_polars_is_usable()
    if isinstance(frames, pl.DataFrame):
        rows = frames.height
    blocks = _slices([frames] if isinstance(frames, pl.DataFrame) else frames)
    first = next(blocks, pl.DataFrame())
    size = None
    if rows and first.height:
        _check_shape(extension, path, rows, first.width)
        size = rows * _row_size(first[:: max(1, first.height * first.width // 20_000)], extension)
    _write(chain([first], blocks), path, inputs, size)


def write_matrix(
    blocks: Iterable[NDArray[Any]],
    shape: tuple[int, int],
    dtype: DTypeLike,
    path: PathLike | None,
    *,
    row_labels: Sequence[Any] | pl.Series | None = None,
    column_labels: Sequence[Any] | pl.Series | None = None,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Write a matrix from its blocks of whole rows. One too large is refused before any block is asked for.

    A .npy file holds the numbers alone. Other formats have a first column, `row`, of `row_labels`, and
    `column_labels` as headers. Labels count from 1 by default. See `write_table` for the other arguments.

    Examples
    --------
    >>> write_matrix([np.eye(2)], (2, 2), "float64", None, column_labels=["a", "b"])
    row,a,b
    1,1.0,0.0
    2,0.0,1.0
    """
    extension = output_extension(path, MATRIX_EXTENSIONS)
    rows, columns = map(int, shape)
    dtype = np.dtype(dtype)
    blocks = _checked(blocks, rows, columns, dtype)
    if path is not None and extension == ".npy":
        size = 128 + rows * columns * dtype.itemsize
        with atomic_path(path, inputs=inputs, size=size) as temporary, temporary.open("wb") as file:
            write_npy(blocks, (rows, columns), dtype, file)
        return
    check_polars_is_usable()
    _check_shape(extension, path, rows, columns + 1)
    header = str(columns) if column_labels is None or not columns else str(column_labels[-1])
    size = rows * columns * _row_size(pl.DataFrame({header: np.array([1 / 3], dtype)}), extension)
    if path is not None and str(path) != "-":
        check_output(path, inputs=(inputs := list(inputs)), size=size)
    headers = _distinct_headers(range(1, columns + 1) if column_labels is None else column_labels)
    labels = pl.Series("row", np.arange(1, rows + 1) if row_labels is None else row_labels)
    _write(_labelled(blocks, labels, headers, dtype), path, inputs, size)


def _write(
    frames: Iterator[pl.DataFrame], path: PathLike | None, inputs: Iterable[PathLike | None], size: int | None
) -> None:
    if path is None or str(path) == "-":
        return _print(csv_chunks(frames))
    extension = output_extension(path)
    with atomic_path(path, inputs=inputs, size=size) as temporary:
        if extension == ".xlsx":
            return write_workbook(frames, temporary, str(path))
        with temporary.open("wb") as file:
            if extension == ".parquet":
                return write_parquet(frames, file)
            return file.writelines(_CHUNKS[extension](frames))


def _print(chunks: Iterable[bytes]) -> None:
    sys.stdout.flush()
    for chunk in chunks:
        if hasattr(sys.stdout, "buffer"):
            rest = memoryview(chunk)  # UTF-8, whatever the locale
            while rest:  # an unbuffered stream may take only a part
                rest = rest[sys.stdout.buffer.write(rest) :]
        else:
            sys.stdout.write(chunk.decode())
        sys.stdout.flush()


def _check_shape(extension: str, path: PathLike | None, rows: int, columns: int) -> None:
    if extension == ".xlsx":
        check_sheet_size(str(path), rows, columns)
    elif extension == ".parquet":
        check_parquet_size(str(path), rows, columns)


def _row_size(sample: pl.DataFrame, extension: str) -> int:
    """About how many bytes a row like these takes on disk."""
    if extension == ".parquet":
        return int(sample.estimated_size() / sample.height)
    sample = with_plain_text(sample)
    text = sample.write_ndjson() if "json" in extension else sample.write_csv(include_header=False)
    # A worksheet is spooled as XML before it is zipped.
    return len(text) // sample.height + (30 * sample.width if extension == ".xlsx" else 0)


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        step = max(1, BLOCK_CELLS // max(1, frame.width))
        yield from frame.iter_slices(step) if frame.height > step else [frame]


def _checked(
    blocks: Iterable[NDArray[Any]], rows: int, columns: int, dtype: np.dtype[Any]
) -> Iterator[NDArray[Any]]:
    seen = 0
    for block in blocks:
        seen += len(block)
        if block.shape[1:] != (columns,) or seen > rows:
            raise ValueError(f"a block of shape {block.shape} does not fit a {rows} x {columns} matrix")
        yield block.astype(dtype, copy=False)
    if seen < rows:
        raise ValueError(f"the blocks hold {seen} of the matrix's {rows} rows")


def _labelled(
    blocks: Iterable[NDArray[Any]], labels: pl.Series, headers: list[str], dtype: np.dtype[Any]
) -> Iterator[pl.DataFrame]:
    """Regroup blocks as labelled frames of about `BLOCK_CELLS` cells, because small wide frames are slow."""
    step = max(1, BLOCK_CELLS // max(1, len(headers)))
    blocks = iter(blocks)
    pending = np.empty((0, len(headers)), dtype)
    for start in range(0, max(1, len(labels)), step):
        names = labels[start : start + step]
        values = np.empty((len(names), len(headers)), dtype, order="F")
        filled = 0
        while filled < len(values):
            pending = pending if len(pending) else next(blocks)
            taken = min(len(pending), len(values) - filled)
            values[filled : filled + taken], pending = pending[:taken], pending[taken:]
            filled += taken
        yield pl.DataFrame(values, schema=headers, orient="row").insert_column(0, names)
    for _ in blocks:  # run the generator to its end, so that its last checks are made
        pass


def _distinct_headers(labels: Iterable[Any]) -> list[str]:
    headers = ["" if label is None else str(label) for label in labels]
    counts = Counter(["row", "", *headers])
    if repeated := next((header for header in headers if header and counts[header] > 1), None):
        announce(f'the label "{repeated}" is not unique, so such headers are followed by their row number')
    return [
        header if counts[header] == 1 else f"{header} ({row})".lstrip()
        for row, header in enumerate(headers, 1)
    ]
