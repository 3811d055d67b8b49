"""Turn every column of a file into values. Where one is ambiguous, the other columns decide."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.base.threads import Work
from nearkin.base.wording import Argument, column_listing
from nearkin.files.cells import Cells, unnamed
from nearkin.files.column_types import read_column, read_text
from nearkin.files.stray_rows import check_rows
from nearkin.files.typed_column import TypedColumn
from nearkin.tables.text.columns import AMBIGUOUS_DATE
from nearkin.tables.text.gaps import SPACE
from nearkin.tables.text.parser import SINGULAR, choices_of
from nearkin.tables.text.spelling import Spelling
from nearkin.tables.text.zones import zone_problem

_ROWS_FOR_THREADS = 20_000  # fewer shares out smaller files too, where threads may cost more than they save
_NAME_THE_MARK = ("name the decimal mark with ", Argument("decimal", "."), " or ", Argument("decimal", ","))
_EITHER_ORDER = (Argument("day_first", True), " or ", Argument("day_first", False))
_DOUBTS = {
    "decimal": ("could have a decimal mark or a thousands mark", _NAME_THE_MARK),
    "day_first": (AMBIGUOUS_DATE, ("write the dates like 2024-12-31, or pass ", _EITHER_ORDER)),
}


@dataclass(frozen=True)
class TableTyper:
    """Reads the text columns of one file."""

    cells: Cells
    given: Spelling  # the decimal mark and the order of day and month, if the user named them
    expected: Mapping[str, Spelling]  # for a query file, the spellings of the `reference`
    reference: pl.DataFrame

    def typed_columns(self, text_columns: Collection[str]) -> dict[str, TypedColumn]:
        """Each text column as values. Those in `text_columns` stay text rather than being refused."""
        cells = self.cells
        names = [name for name, dtype in cells.frame.schema.items() if dtype == pl.String]
        if cells.has_types:
            names = [name for name in names if name in self.expected]
        n_jobs = None if cells.frame.height >= _ROWS_FOR_THREADS else 1
        read = Work(n_jobs).map(lambda name: self._read(name, self.given, self.expected.get(name)), names)
        columns = dict(zip(names, read, strict=True))
        if not cells.has_types and not cells.is_one_value:
            check_rows(cells, columns)
        found = [typed.spelling for typed in columns.values()]
        for name, typed in columns.items():
            try:
                typed = self._settled(name, typed, found)
                _check_misfits(cells, name, typed)
            except Fault:
                if name not in text_columns:
                    raise
                typed = read_text(name, cells.column(name))
            if name not in text_columns:
                if typed.notice:
                    announce(typed.notice, table=cells.source, column=name)
            elif name not in self.expected and _merges_labels(cells.column(name), typed):
                typed = read_text(name, cells.column(name))
            columns[name] = typed
        if lost := [name for name, typed in columns.items() if typed.has_lost_na]:
            finding = f'"NA" is read as a gap among the words of {column_listing(lost)}'
            announce(finding, remedy="if it is a category, spell it out", table=cells.source)
        return columns

    def _read(self, name: str, given: Spelling, expected: Spelling | None) -> TypedColumn:
        """A stored number keeps its value, and is no evidence of the decimal mark that people typed."""
        column, lines = self.cells.column(name), self.cells.lines
        if lines is None or not (stored := self.cells.stored_numbers.get(name)):
            return read_column(name, column, given, expected)
        if len(stored) == column.count() or len(stored) == _count_marked(column):
            # No typed cell has a mark, so every mark is a decimal point.
            typed = read_column(name, column, replace(given, decimal="."), expected)
            return replace(typed, spelling=replace(typed.spelling, decimal=given.decimal))
        is_stored = lines.is_in(stored)
        numbers = list(map(_without_point, column.filter(is_stored)))
        typed = read_column(name, column.clone().scatter(is_stored.arg_true(), numbers), given, expected)
        return typed if typed.spelling.holds == "numbers" else read_column(name, column, given, expected)

    def _settled(self, name: str, typed: TypedColumn, found: list[Spelling]) -> TypedColumn:
        """Read an ambiguous column as the spellings `found` in the file suggest, or else the reference's."""
        if (row := typed.doubt) is None:
            return typed
        column, expected = self.cells.column(name), self.expected
        mark = "." if "." in column[row] else ","
        field = "decimal" if typed.spelling.holds == "numbers" else "day_first"
        choices = choices_of(found, field)
        if len(choices) != 1:
            same_column = choices_of([expected[name]] if name in expected else [], field)
            choices = same_column or choices or choices_of(expected.values(), field)
            if field == "decimal" and name in expected:
                as_thousands = typed.values[row] * (1000 if typed.assumed == mark else 1)
                choices = {mark} if _is_far_beyond(as_thousands, self.reference[name]) else choices
        notice = None
        if field == "decimal" and self.cells.separator != ";":
            # A point is the usual decimal mark in such files, so any other choice is announced.
            is_unusual = choices == {","} if mark == "." else not choices
            if is_unusual:
                notice = f"read as having thousands marks, as in {self.cells.quoted(row, name)}"
            if not choices and (mark == "." or self.cells.separator == ","):
                choices = {"."}
        if len(choices) != 1:
            raise self.cells.fault(row, name, *_DOUBTS[field])
        settled: dict[str, Any] = {field: choices.pop()}
        if settled[field] != typed.assumed:
            typed = self._read(name, replace(self.given, **settled), typed.spelling)
        return replace(typed, spelling=replace(typed.spelling, **settled), notice=notice or typed.notice)


def _count_marked(column: pl.Series) -> int:
    """The cells with a point or a comma. A call to Polars for each column would slow a wide table down."""
    return sum("." in cell or "," in cell for cell in column.to_list() if cell)


def _without_point(number: str) -> str:
    """1.234 as 1234e-3, which is the same number under either decimal mark."""
    mantissa, _, exponent = number.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"


def _merges_labels(column: pl.Series, typed: TypedColumn) -> bool:
    """Whether reading labels as numbers loses something: the unit of "5 kg", or version 1.1 from 1.10."""
    if not typed.values.dtype.is_numeric():
        return False
    labels = column.filter(typed.values.is_not_null()).str.strip_chars(SPACE)
    return bool(typed.spelling.unit) or labels.n_unique() > typed.values.drop_nulls().n_unique()


def _is_far_beyond(value: float, reference: pl.Series) -> bool:
    """Whether a value is over ten times the reference's largest."""
    if not reference.dtype.is_numeric():
        return False
    largest = cast(float, unnamed(reference).cast(pl.Float64).abs().max() or 0)
    return 0 < 10 * largest < abs(value)


def _check_misfits(cells: Cells, name: str, typed: TypedColumn) -> None:
    """Refuse the cells that are not values, or else announce any spreadsheet errors."""
    if (rows := typed.errors if typed.misfits is None else typed.misfits) is None:
        return
    row, others = rows[0], f" (and {len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
    if typed.misfits is not None:
        if found := zone_problem(cells.column(name)[row], typed.spelling.holds):
            raise cells.fault(row, name, found[0] + others, found[1])
        fitting = typed.values.is_not_null().index_of(True)
        example = "" if fitting is None else f" like {cells.quoted(fitting, name)}"
        remedy = ("correct it, empty it, or pass ", Argument("text_columns", [name]))
        raise cells.fault(row, name, f"is not {SINGULAR[typed.spelling.holds]}{example}{others}", remedy)
    finding = f"{cells.quoted(row, name)} is a spreadsheet error, and is read as a gap{others}"
    announce(finding, **cells.place(row, name))
