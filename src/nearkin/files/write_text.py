"""Tables as CSV and JSON bytes."""

import io
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from nearkin.base.faults import announce
from nearkin.files.cells import quote_cell, unnamed

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# Signed numbers and bare signs, such as grades of + and -, are harmless in a spreadsheet.
_INERT = r"^[+\-]*$|^[=@]$|^[+\-][0-9.,]+(?:[eE][+\-]?[0-9]+|%)?$"


def csv_chunks(frames: Iterable[pl.DataFrame], separator: str = ",") -> Iterator[bytes]:
    """CSV in which no text can be taken for a formula."""
    is_announced = False

    def escaped(column: pl.Series) -> pl.Series:
        nonlocal is_announced
        if not (risky := looks_like_formula(column)).any():
            return column
        if not is_announced:
            is_announced, example = True, quote_cell(column.filter(risky)[0])
            announce(
                f"text that a spreadsheet would run as a formula, such as {example}, is written with "
                "an apostrophe in front; .xlsx, .parquet and .json keep it as it is"
            )
        return ("'" + column).zip_with(risky.fill_null(False), column)

    for position, frame in enumerate(frames):
        buffer = io.BytesIO()
        if position == 0 and frame.width:
            header = escaped(pl.Series(frame.columns)).to_frame().transpose()
            header.write_csv(buffer, include_header=False, separator=separator)
        cells = _convert(with_plain_text(frame), lambda dtype: dtype == pl.String, escaped)
        cells.write_csv(buffer, include_header=False, separator=separator)
        yield buffer.getvalue()


def json_chunks(frames: Iterable[pl.DataFrame], lines: bool = False) -> Iterator[bytes]:
    """An array of records, one to a line; or with `lines`, JSON Lines."""
    opening = b"[\n"
    for frame in frames:
        frame.write_ndjson(buffer := io.BytesIO())
        if lines:
            yield buffer.getvalue()
        elif frame.height:
            yield opening + buffer.getvalue()[:-1].replace(b"\n", b",\n")
            opening = b",\n"
    if not lines:
        yield b"\n]\n" if opening == b",\n" else b"[]\n"


def with_plain_text(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with every column as text, except numbers, booleans and dates."""
    dtypes = (pl.String, pl.Boolean, pl.Date, pl.Datetime)
    return _convert(frame, lambda dtype: not (dtype.is_numeric() or dtype in dtypes), _plain_text)


def _convert(
    frame: pl.DataFrame, wanted: Callable[[pl.DataType], bool], function: Callable[[pl.Series], pl.Series]
) -> pl.DataFrame:
    frame = frame.clone()
    for position, (name, dtype) in enumerate(frame.schema.items()):
        if wanted(dtype):
            frame.replace_column(position, function(unnamed(frame[name])).alias(name))
    return frame


def _plain_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary, pl.Object):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def looks_like_formula(column: pl.Series) -> pl.Series:
    """Which cells of text a spreadsheet would run."""
    risky = column.str.contains(_FORMULA)
    return risky & ~column.str.contains(_INERT) if risky.any() else risky
