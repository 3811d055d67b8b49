"""Refuse rows that are not records: units, a repeated header, totals and notes."""

import math
import re

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Argument
from nearkin.files.cells import Cells
from nearkin.files.typed_column import TypedColumn
from nearkin.tables.text.gaps import SPACE

_TOTAL = (
    r"(?i)^\s*(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totale|totaal|average|mean|"
    r"合计|总计|合計|итого)\s*(?:\(.*\))?[:\s]*$"
)
_NOTE = re.compile(r"(?i)(?:sources?|notes?)\s*:|[*©#] ")
_MOST_SUSPECTS = 50  # rows examined in a column: more catches more strays, and costs a sum for each


def check_rows(cells: Cells, columns: dict[str, TypedColumn]) -> None:
    """Raise a `Fault` for the first row that is not a record."""
    _check_repeated_header(cells)
    _check_units(cells, columns)
    _check_totals(cells, columns)
    _check_notes(cells)


def _texts(cells: Cells, row: int) -> dict[str, str]:
    """The filled cells of a row."""
    trimmed = {name: (cell or "").strip(SPACE) for name, cell in cells.frame.row(row, named=True).items()}
    return {name: cell for name, cell in trimmed.items() if cell}


def _check_repeated_header(cells: Cells) -> None:
    name = cells.frame.columns[0]
    for row in (cells.column(name) == name).arg_true()[:_MOST_SUSPECTS]:
        if cells.frame.width > 1 and list(_texts(cells, row).values()) == cells.frame.columns:
            raise Fault("this repeats the header", remedy="delete the row", **cells.place(row, name))


def _check_units(cells: Cells, columns: dict[str, TypedColumn]) -> None:
    texts = _texts(cells, 0)
    quantities = {name: typed for name, typed in columns.items() if typed.spelling.holds == "numbers"}
    words = [
        name for name, typed in quantities.items() if typed.misfits is not None and typed.misfits[0] == 0
    ]
    if not words or any(typed.values[0] is not None for typed in quantities.values()):
        return
    if len(words) > 1 or len(texts) == 1 < cells.frame.width or not re.search(r"\d", texts[words[0]]):
        header = Argument("skip_rows", cells.lines[0] - 1 if cells.lines is not None else 1)
        problem = "is not a number, and its row looks like units or a second header"
        remedy = ("delete the row, or if it is the real header, pass ", header)
        raise cells.fault(0, words[0], problem, remedy)


def _check_totals(cells: Cells, columns: dict[str, TypedColumn]) -> None:
    numbers = {name: typed.values for name, typed in columns.items() if typed.values.dtype.is_numeric()}
    last = cells.frame.height - 1
    if not numbers or last < 2:
        return
    filled = _texts(cells, last)
    label = next((name for name, text in filled.items() if re.match(_TOTAL, text)), None)
    labels = {} if label is None else {last: label}
    for name in cells.frame.columns[:2]:
        if name not in numbers or columns[name].misfits is not None:
            rows = cells.column(name).str.contains(_TOTAL).arg_true()
            # Many such rows are a category, as in tables of men, women and both.
            if len(rows) <= min(_MOST_SUSPECTS, max(2, last / 4)):
                labels |= dict.fromkeys(rows, name)
    start = 0
    for row, name in sorted(labels.items()):
        texts = _texts(cells, row)
        summed = _summed_columns(numbers, row, start, row if row else last + 1)
        is_bare = any(other not in texts and typed.values.count() >= last for other, typed in columns.items())
        if summed or (row == last and (is_bare or name in numbers)):
            raise cells.fault(row, name, "marks a totals row", "delete the row")
        if row == last and len(labels) == 1:
            remedy = "delete it if it is a total"
            announce(f"{cells.quoted(row, name)} is kept", remedy=remedy, **cells.place(row, name))
        start = row + 1
    if not labels and last > 2 and filled and set(filled) <= set(numbers):
        first = next(iter(filled))
        if not _summed_columns({first: numbers[first]}, last, 0, last):
            return  # spares a wide table a sum for each column
        summed = _summed_columns(numbers, last, 0, last)
        is_telling = len(summed) > 1 or any(abs(numbers[name][last]) > 100 for name in summed)
        if len(summed) == len(filled) and is_telling and (len(filled) < cells.frame.width or last > 4):
            problem = "is the sum of the rows above, so this is a totals row"
            raise cells.fault(last, summed[0], problem, "delete the row, or move it up if it is a record")


def _summed_columns(numbers: dict[str, pl.Series], row: int, start: int, stop: int) -> list[str]:
    """The columns in which `row` is the sum of several other rows from `start` to `stop`."""
    summed = []
    for name, values in numbers.items():
        if total := values[row]:
            parts = values[start + (row == start) : stop].cast(pl.Float64)
            if math.isclose(float(parts.sum()), total, rel_tol=1e-4) and (parts != 0).sum() > 1:
                summed.append(name)
    return summed


def _check_notes(cells: Cells) -> None:
    last = cells.frame.height - 1
    texts = _texts(cells, last)
    if len(texts) != 1 or cells.frame.width < 2 or cells.lines is None or last < 1:
        return
    ((name, text),) = texts.items()
    stands_apart = cells.lines[last] > cells.lines[last - 1] + 1 and len(text.split()) > 2
    if _NOTE.match(text) or stands_apart:
        raise cells.fault(last, name, "looks like a note under the table", "delete the row")
