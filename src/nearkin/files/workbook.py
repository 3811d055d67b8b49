"""Read one sheet of a workbook as cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from nearkin.base.faults import Fault, announce
from nearkin.base.memory import readable_size
from nearkin.base.wording import Argument, listing, quote
from nearkin.files.cells import Cells, StoredNumber, stored_lines
from nearkin.files.header import Row, assemble, find_header, is_blank
from nearkin.files.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from nearkin.files.options import ReadOptions

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(source: str, raw: bytes, options: ReadOptions) -> Cells:
    """Read the sheet named or numbered (from 1), or else the only one that holds a table."""
    try:
        if raw.startswith(b"PK"):
            _inspect_package(source, raw)
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as book:
            name, rows = _pick_sheet(source, book, options.sheet)
            source = f"{source}, sheet {quote(name)}" if len(book.sheet_names) > 1 else source
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        remedy = "save it again as .xlsx or CSV"
        raise Fault(f"{source} cannot be read as a workbook ({error})", remedy=remedy) from None
    rows = [row for row in rows if row[0] > (options.skip_rows or 0)]
    header = find_header(source, rows, options.skip_rows)
    body = [row for row in rows if row[0] >= header.data_line]
    lines = [line for line, _ in body]
    columns, stored = [], []
    for j in range(len(header.names)):
        texts = [cells[j] or None for _, cells in body]
        columns.append(pl.Series(texts, dtype=pl.String))
        stored.append(stored_lines(lines, texts))
    return assemble(source, header, columns, pl.Series(lines, dtype=pl.Int64), stored=stored)


def _pick_sheet(source: str, book: Any, sheet: str | int | None) -> tuple[str, list[Row]]:
    sheets = [info for info in book.sheets_metadata if info.typ == SheetTypeEnum.WorkSheet]
    names = [info.name for info in sheets]
    if sheet is not None:
        choices = {str(number): name for number, name in enumerate(names, 1)}
        choices |= {name.casefold(): name for name in names}
        if (name := choices.get(str(sheet).casefold())) is None:
            raise ValueError(f"{source} has no sheet {sheet!r}; its sheets are {listing(names, len(names))}")
        return name, _rows(book, name)
    visible = [info.name for info in sheets if info.visible == SheetVisibleEnum.Visible]
    filled = {name: rows for name in visible if (rows := _rows(book, name))}
    # A sheet with one column or one row is taken for notes, unless no sheet holds more.
    tables = [name for name, rows in filled.items() if _is_table(rows)] or list(filled)
    if len(tables) > 1:
        remedy = ("choose one, as in ", Argument("sheet", tables[0]))
        raise Fault(f"{source} has tables on several sheets ({listing(tables, len(tables))})", remedy=remedy)
    if not tables:
        raise ValueError(f"{source} is empty; export the table again")
    if others := [name for name in names if name != tables[0] and (name in filled or name not in visible)]:
        announce(f"{source}: sheet {quote(tables[0])} is read, and not {listing(others, len(others))}")
    return tables[0], filled[tables[0]]


def _is_table(rows: list[Row]) -> bool:
    wide = (cells for _, cells in rows if sum(map(bool, cells)) > 1)
    return len(list(islice(wide, 2))) == 2


def _rows(book: Any, name: str) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    if sheet.start is None:
        return []
    top, left = sheet.start
    grid = sheet.to_python(preserve_errors=True)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        # A cell merged downwards shows its value beside every row that it spans.
        if top <= first < top + len(grid) and 0 <= column - left < len(grid[0]):
            for row in grid[first - top + 1 : last - top + 1]:
                if any(cell != "" for cell in row):
                    row[column - left] = grid[first - top][column - left]
    for position, row in enumerate(grid):
        grid[position] = [cell if type(cell) is str else _as_text(cell) for cell in row]
    return [] if all(map(is_blank, grid)) else list(enumerate(grid, top + 1))


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**63 else StoredNumber(value)
    if isinstance(value, timedelta):
        return StoredNumber(value.total_seconds())
    return value.value if isinstance(value, CellError) else str(value)


def _inspect_package(source: str, raw: bytes) -> None:
    """Look in the zip for what calamine does not report: huge sheets, and formulas with no result."""
    with zipfile.ZipFile(io.BytesIO(raw)) as package:
        if (size := sum(entry.file_size for entry in package.infolist())) > MAX_WORKBOOK_BYTES:
            raise ValueError(
                f"{source} unpacks to {readable_size(size)}, and the limit is "
                f"{readable_size(MAX_WORKBOOK_BYTES)}; save the table as CSV or Parquet"
            )
        for entry in package.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", entry):
                with package.open(entry) as xml:
                    _inspect_sheet(source, iter(lambda: xml.read(1 << 22), b""))


def _inspect_sheet(source: str, chunks: Iterator[bytes]) -> None:
    """Cells are measured only if the sheet does not state a size that is within the limit."""
    rows = columns = 0
    is_small = uncalculated = None
    for chunk in chunks:
        if is_small is None:
            stated = _DIMENSION.search(chunk)
            is_small = bool(stated and 1 < _column_number(stated[1]) * int(stated[2]) <= MAX_SHEET_CELLS)
        if not is_small and (cells := _FILLED_CELL.findall(chunk)):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
        if not uncalculated and b"</f>" in chunk and (uncalculated := _UNCALCULATED.search(chunk)):
            announce(
                f"{source}: formulas such as that in {uncalculated[1].decode()} have no saved result, and "
                "are read as gaps; open the workbook in a spreadsheet program and save it"
            )
        if rows * columns > MAX_SHEET_CELLS:
            raise ValueError(
                f"{source}: a sheet's values span {rows:,} rows and {columns:,} columns, and the limit is "
                f"{MAX_SHEET_CELLS:,} cells; delete the stray cells far from the table"
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
