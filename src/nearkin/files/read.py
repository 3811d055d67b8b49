"""Read a file as a typed table."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from nearkin.base.atomic import PathLike
from nearkin.files.cells import Cells, unnamed
from nearkin.files.limits import check_polars_is_usable
from nearkin.files.options import ReadOptions
from nearkin.files.reference import conform, find_column, match_headers
from nearkin.files.sources import read_cells
from nearkin.files.table_types import TableTyper
from nearkin.files.typed_column import TypedColumn, declared_spelling
from nearkin.tables.text.spelling import Spelling


@dataclass(frozen=True)
class TableFile:
    """A table, and how its file spelled each column."""

    frame: pl.DataFrame
    spellings: dict[str, Spelling] = field(default_factory=dict)
    # The file's own cells. They are empty for a table that was given as a frame.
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
    return open_table(**locals()).frame  # the arguments are the only locals so far


def open_table(
    path: PathLike, *, like: TableFile | None = None, text_columns: Iterable[str] = (), **settings: Any
) -> TableFile:
    """As `read_table`, keeping the spellings. With `like`, that table's headers and spellings apply."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, not {type(path).__name__}")
    options = ReadOptions(**settings)
    check_polars_is_usable()
    declared = [text_columns] if isinstance(text_columns, str) else list(text_columns)
    cells = read_cells(path, options)
    if like is not None:
        cells = match_headers(cells, like.frame.columns, declared)
    names = cells.frame.columns
    as_text = {find_column(name, names) or "" for name in declared}
    return _typed(cells, Spelling(decimal=options.decimal, day_first=options.day_first), like, as_text)


def _typed(cells: Cells, given: Spelling, like: TableFile | None, text_columns: Collection[str]) -> TableFile:
    like = like or TableFile(pl.DataFrame())
    expected = {c.name: like.spellings.get(c.name) or declared_spelling(c) for c in like.frame}
    if cells.separator not in ("", like.cells.separator):
        # A file with another separator came from another program, whose decimal mark may differ too.
        expected = {name: replace(known, decimal=None) for name, known in expected.items()}
    parsed = TableTyper(cells, given, expected, like.frame).typed_columns(text_columns)
    columns, spellings = {}, {}
    for column in cells.frame:
        name = column.name
        typed = parsed.get(name) or TypedColumn(unnamed(column), declared_spelling(column))
        columns[name], spellings[name] = typed.values, typed.spelling
        if name in expected:
            columns[name] = conform(cells, name, typed, unnamed(like.frame[name]), expected[name])
    return TableFile(pl.DataFrame(columns), spellings, cells)
