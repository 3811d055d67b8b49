"""Stream blocks of rows into one worksheet."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from nearkin.base.faults import Fault
from nearkin.files.write_text import with_plain_text

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_LARGEST_EXACT = 10**15  # spreadsheets keep 15 digits
_FIRST_DAY = date(1900, 3, 1).toordinal()  # spreadsheets miscount earlier days, or have none


def check_sheet_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that a worksheet cannot hold."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise ValueError(
            f"{name}: a worksheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns, and the result reaches "
            f"{rows:,} rows of {columns:,}; write .csv or .parquet instead, or .npy for a matrix"
        )


def write_workbook(frames: Iterable[pl.DataFrame], path: Path, name: str) -> None:
    """Write blocks of rows to `path`, which messages call `name`. Text never becomes a formula or a link."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(prefix=path.name, dir=path.parent) as spool:
        book = Workbook(path, {"constant_memory": True, "tmpdir": spool, "use_zip64": True})
        sheet = _Sheet(book, name)
        try:
            for frame in frames:
                sheet.append(frame)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.cells.row_data_fh.close()


class _Sheet:
    def __init__(self, book: Any, name: str) -> None:
        self.name, self.cells, self.rows = name, book.add_worksheet(), 0
        self.headers: list[str] = []
        self.formats = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        self.cells.freeze_panes(1, 0)

    def append(self, frame: pl.DataFrame) -> None:
        check_sheet_size(self.name, self.rows + frame.height, frame.width)
        if not self.headers:
            self.headers = frame.columns
            for column, (header, dtype) in enumerate(frame.schema.items()):
                width = max(len(header) + 2, 19 if dtype == pl.Datetime else 11)
                self.cells.set_column(column, column, min(40, width))
                self.write_text(column, header)
        for row in with_plain_text(frame).iter_rows():
            self.rows += 1
            for column, value in enumerate(row):
                if value is not None and value == value:
                    self.write(column, value)

    def write(self, column: int, value: Any) -> None:
        if isinstance(value, str):
            self.write_text(column, value)
        elif isinstance(value, bool):
            self.cells.write_boolean(self.rows, column, value)
        elif isinstance(value, date):
            if value.toordinal() < _FIRST_DAY or getattr(value, "tzinfo", None):
                self.write_text(column, value.isoformat())
            else:
                self.cells.write_datetime(self.rows, column, value, self.formats[type(value)])
        elif math.isinf(value) or (isinstance(value, int) and abs(value) >= _LARGEST_EXACT):
            self.write_text(column, str(value))
        else:
            self.cells.write_number(self.rows, column, value)

    def write_text(self, column: int, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            problem = f"a worksheet cell holds {MAX_CHARACTERS:,} characters, and this text has {len(text):,}"
            row = self.rows - 1 if self.rows else None  # the header is no row
            place: dict[str, Any] = {"column": self.headers[column], "row": row, "line": self.rows + 1}
            raise Fault(problem, remedy="write .csv or .parquet", table=self.name, **place)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would pass such a string on as raw XML; in pieces, it is escaped.
            self.cells.write_rich_string(self.rows, column, text[0], text[1], text[2:])
        else:
            self.cells.write_string(self.rows, column, text)
