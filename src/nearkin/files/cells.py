"""A table as it was written, before anything is known about its columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from nearkin.base import wording
from nearkin.tables.text.gaps import SPACE
from nearkin.tables.text.parser import SAMPLE_CELLS


class StoredNumber(str):
    """The spelling of what a workbook or JSON holds as a number. Its point is a decimal point."""

    __slots__ = ()


def has_typed_point(cells: Iterable[str | None]) -> bool:
    """Whether any cell has a point that a person typed."""
    return any(type(cell) is str and "." in cell for cell in cells)


@dataclass(frozen=True)
class Cells:
    """The rows under a header, and where they came from."""

    source: str  # the file, as messages name it
    frame: pl.DataFrame  # strings, unless the format declares types
    lines: pl.Series | None = None  # each row's line in the file, or row in the sheet
    separator: str | None = None  # "" for one column of text; None for formats that store numbers as such
    has_types: bool = False
    stored_numbers: frozenset[str] = frozenset()  # columns whose only points are those of StoredNumbers
    is_one_value: bool = False  # typed on the command line, so it has no row

    def column(self, name: str) -> pl.Series:
        """The cells of one column."""
        return unnamed(self.frame[name])

    def place(self, row: int, column: str | None = None) -> dict[str, Any]:
        """Where a row or cell is, for a fault or a notice."""
        if self.is_one_value:
            return {"table": self.source}
        line = row + 2 if self.lines is None else self.lines[row]
        return {"table": self.source, "column": column, "row": row, "line": line}


def unnamed(column: pl.Series) -> pl.Series:
    """Polars takes a name such as * or ^a$ for a pattern, so columns are worked on without theirs."""
    return column.alias("")


def quote(text: str) -> str:
    """A file's text for a message, with control codes spelled out."""
    return wording.quote("".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:100]))


def trim(cells: pl.Series) -> pl.Series:
    """Trim filled cells, and spell accents, spaces and full-width Latin text one way."""
    if len(cells) < 100 and all(cell.isascii() and cell == cell.strip(SPACE) for cell in cells.to_list()):
        return cells  # spares a wide table three calls to Polars per column
    cells = cells.str.strip_chars(SPACE)
    if cells.str.len_bytes().sum() == cells.str.len_chars().sum():
        return cells
    cells = cells.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    is_wide = cells.str.contains(
        "^[ -~]*[\uff01-\uff5e][ -~\u3000\uff01-\uff5e]*$"
    )  # an East Asian keyboard's
    return cells.str.normalize("NFKC").zip_with(is_wide, cells) if is_wide.any() else cells


def spread_sample(cells: pl.Series) -> pl.Series:
    """Filled cells from all over a column."""
    if len(cells) > SAMPLE_CELLS:
        is_sparse = cells.null_count() > len(cells) / 2
        cells = cells.drop_nulls() if is_sparse else cells
        # The first rows too, in case a pattern that repeats hides from even steps.
        cells = cells.head(20).append(cells.gather_every(len(cells) // SAMPLE_CELLS + 1, 20))
    return cells.drop_nulls() if cells.has_nulls() else cells
