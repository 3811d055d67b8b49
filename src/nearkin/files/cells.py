"""A table as it was written, before its text is turned into values."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from nearkin.base.faults import Fault
from nearkin.base.wording import Words, quote
from nearkin.files.limits import check_width
from nearkin.tables.text.gaps import SPACE


class StoredNumber(str):
    """The text of a cell that a workbook or JSON stores as a number. Its point is always a decimal point."""

    __slots__ = ()


def stored_lines(lines: Iterable[int], cells: Iterable[str | None]) -> list[int]:
    """The lines on which a column has a `StoredNumber` with a point."""
    numbered = zip(lines, cells, strict=True)
    return [line for line, cell in numbered if type(cell) is StoredNumber and "." in cell]


@dataclass(frozen=True)
class Cells:
    """The rows under a header, and where they came from."""

    source: str  # the file, as messages name it
    frame: pl.DataFrame  # strings, unless the format declares types
    lines: pl.Series | None = None  # each row's line in the file, or row in the sheet
    separator: str | None = None  # "" for one column of text; None for formats that store numbers as such
    has_types: bool = False  # the format declares each column's type
    stored_numbers: Mapping[str, list[int]] = field(default_factory=dict)  # each column's `stored_lines`
    is_one_value: bool = False  # typed on the command line, so it has no row

    def column(self, name: str) -> pl.Series:
        return unnamed(self.frame[name])

    def quoted(self, row: int, column: str) -> str:
        """One cell, trimmed and quoted for a message."""
        return quote_cell(self.frame[column][row].strip(SPACE))

    def fault(self, row: int, column: str, problem: str, remedy: Words) -> Fault:
        """A fault that quotes one cell, followed by `problem`."""
        return Fault(f"{self.quoted(row, column)} {problem}", remedy=remedy, **self.place(row, column))

    def place(self, row: int, column: str) -> dict[str, Any]:
        """Where a cell is, for a fault or a notice."""
        if self.is_one_value:
            return {"table": self.source}
        line = row + 2 if self.lines is None else self.lines[row]
        return {"table": self.source, "column": column, "row": row, "line": line}


def typed_cells(source: str, frame: pl.DataFrame) -> Cells:
    """The cells of a format that declares its types."""
    check_width(source, frame.width)
    if frame.is_empty():
        raise ValueError(f"{source} has no rows; export the table again with its data")
    return Cells(source, frame, has_types=True)


def opened(content: Path | bytes) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def unnamed(column: pl.Series) -> pl.Series:
    """The column without its name, because Polars takes a name such as * or ^a$ for a pattern."""
    return column.alias("")


def quote_cell(text: str) -> str:
    """A file's text for a message. Invisible characters are spelled out, as they may be what is wrong."""
    return quote("".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:100]))
