"""Read a file as a typed table."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import polars as pl

from nearkin.base.atomic import PathLike
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument
from nearkin.files.cells import Cells, unnamed
from nearkin.files.forking import check_polars_is_usable
from nearkin.files.reference import conform, find_column, match_headers
from nearkin.files.sources import read_cells
from nearkin.files.table_types import type_table
from nearkin.files.typed_column import TypedColumn, declared_spelling
from nearkin.tables.text.spelling import Spelling


@dataclass(frozen=True)
class TableFile:
    """A table, and how its file spelled each column."""

    frame: pl.DataFrame
    spellings: dict[str, Spelling] = field(default_factory=dict)
    # What the table was typed from; for a table that was given as a frame, nothing.
    cells: Cells = field(default_factory=lambda: Cells("", pl.DataFrame(), has_types=True))

    def parse_value(self, name: str, text: str) -> Any:
        """Read `text` as a cell of this column. A gap is None."""
        cells = Cells(f"{name}={text}", pl.DataFrame({name: [text]}), separator="", is_one_value=True)
        return _typed(cells, Spelling(), self, ()).frame.item()


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    text_columns: Iterable[str] = (),
) -> pl.DataFrame:
    """Read a CSV, TSV, xlsx, Parquet, JSON Lines or .npy file as a typed table.

    Numbers, dates and booleans are recognised in their everyday spellings. Text is trimmed, codes keep their
    leading zeros, and gaps are nulls. What is left out or assumed is announced with a `Notice` warning.

    Parameters
    ----------
    path : str or path
        "-" is standard input.
    sheet : str or int, optional
        A worksheet's name, or its number from 1. Needed when several hold tables.
    encoding : str, optional
        By default one of UTF-8, UTF-16, Windows-1252 and GB18030 is detected.
    skip_rows : int, optional
        The number of lines above the header. By default title lines are detected.
    separator : str, optional
        By default one of comma, semicolon, tab and pipe is detected.
    decimal : {".", ","}, optional
        The decimal mark. Needed only when the file does not show it, as in 1.234.
    day_first : bool, optional
        Whether 01/02/2024 is in February. Needed only when no date in the file shows it.
    text_columns : iterable of str
        Columns that stay text, rather than being refused, if they mix words with numbers or dates.

    Returns
    -------
    polars.DataFrame

    Raises
    ------
    ValueError
        If the file is faulty or can be read in two ways. The message has the row, the column and a remedy.

    Notes
    -----
    Polars cannot run in a process that was forked after it started. Start workers with "spawn" or joblib.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "orders.csv"
    >>> _ = path.write_text("zip;price;paid\\n02134;1.234,50;Yes\\n10001;9,95;NO\\n")
    >>> read_table(path).rows()
    [('02134', 1234.5, True), ('10001', 9.95, False)]
    """
    return open_table(
        path,
        sheet=sheet,
        encoding=encoding,
        skip_rows=skip_rows,
        separator=separator,
        decimal=decimal,
        day_first=day_first,
        text_columns=text_columns,
    ).frame


def open_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    like: TableFile | None = None,
    text_columns: Iterable[str] = (),
) -> TableFile:
    """As `read_table`, keeping the spellings. With `like`, that table's headers and spellings apply."""
    _check_options(path, skip_rows, separator, decimal, day_first)
    check_polars_is_usable()
    declared = [text_columns] if isinstance(text_columns, str) else list(text_columns)
    cells = read_cells(path, sheet=sheet, encoding=encoding, skip_rows=skip_rows, separator=separator)
    if like is not None:
        cells = match_headers(cells, like.frame.columns, declared)
    names = cells.frame.columns
    return _typed(
        cells,
        Spelling(decimal=decimal, day_first=day_first),
        like,
        {find_column(name, names) or "" for name in declared},
    )


def _typed(cells: Cells, given: Spelling, like: TableFile | None, text_columns: Iterable[str]) -> TableFile:
    expected = (
        {c.name: like.spellings.get(c.name) or declared_spelling(c) for c in like.frame} if like else {}
    )
    if like and cells.separator not in ("", like.cells.separator):
        # A file with another separator came from another program, whose decimal mark may differ too.
        expected = {name: replace(known, decimal=None) for name, known in expected.items()}
    typed_columns = type_table(
        cells, given, expected, like.frame if like else pl.DataFrame(), set(text_columns)
    )
    columns, spellings = {}, {}
    for column in cells.frame:
        name = column.name
        typed = typed_columns.get(name) or TypedColumn(unnamed(column), declared_spelling(column))
        spellings[name] = typed.spelling
        columns[name] = (
            conform(cells, name, typed, unnamed(like.frame[name]), expected[name]) if like else typed.values
        )
    return TableFile(pl.DataFrame(columns), spellings, cells)


def _check_options(
    path: object, skip_rows: object, separator: object, decimal: object, day_first: object
) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, not {type(path).__name__}")
    if skip_rows is not None and (not isinstance(skip_rows, Integral) or int(skip_rows) < 0):
        raise Fault(Argument("skip_rows", skip_rows), ": give the number of lines above the header")
    if separator is not None and (
        not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n'
    ):
        raise Fault(Argument("separator", separator), ": give one character, such as a comma")
    if decimal not in (None, ".", ","):
        raise Fault(Argument("decimal", decimal), ": give a point or a comma")
    if day_first not in (None, True, False):
        raise ValueError(f"day_first={day_first!r}: pass True or False")
