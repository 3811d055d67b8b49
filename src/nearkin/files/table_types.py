"""Type every column of a file, settling across the whole file what one column leaves open."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, cast

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.base.threads import run_tasks
from nearkin.base.wording import Argument, Words
from nearkin.files.cells import Cells, quote, unnamed
from nearkin.files.column_types import read_column, read_text
from nearkin.files.stray_rows import check_rows
from nearkin.files.typed_column import TypedColumn
from nearkin.tables.text.columns import AMBIGUOUS_DATE
from nearkin.tables.text.gaps import SPACE
from nearkin.tables.text.parser import SINGULAR, choices_of
from nearkin.tables.text.spelling import Spelling

_ROWS_FOR_THREADS = 20_000


_DOUBTS: dict[str, tuple[str, Words]] = {
    "decimal": (
        "could have a decimal mark or a thousands mark",
        ("name the decimal mark with ", Argument("decimal", "."), " or ", Argument("decimal", ",")),
    ),
    "day_first": (
        AMBIGUOUS_DATE,
        (
            "write the dates like 2024-12-31, or pass ",
            Argument("day_first", True),
            " or ",
            Argument("day_first", False),
        ),
    ),
}


def type_table(
    cells: Cells,
    given: Spelling,
    expected: Mapping[str, Spelling],
    reference: pl.DataFrame,
    text_columns: Collection[str],
) -> dict[str, TypedColumn]:
    """Read each text column. `expected` are the `reference`'s spellings, and `given` the user's choices."""
    names = [name for name, dtype in cells.frame.schema.items() if dtype == pl.String]
    if cells.has_types:
        names = [name for name in names if name in expected]

    def read(name: str) -> TypedColumn:
        typed = read_column(name, cells.column(name), given, expected.get(name))
        if name in cells.stored_numbers and typed.assumed == ".":  # a stored 1.234 is just that
            is_point = typed.doubt is not None and "," not in cells.column(name)[typed.doubt]
            typed = replace(typed, doubt=None) if is_point else typed
        if name in cells.stored_numbers and typed.spelling.decimal == "." != given.decimal:
            return replace(
                typed, spelling=replace(typed.spelling, decimal=None)
            )  # it says nothing of typed cells
        return typed

    n_jobs = None if cells.frame.height >= _ROWS_FOR_THREADS else 1
    columns = dict(zip(names, run_tasks(read, names, n_jobs), strict=True))
    if not cells.has_types and not cells.is_one_value:
        check_rows(cells, columns)
    found = [typed.spelling for typed in columns.values()]
    for name, typed in columns.items():
        try:
            if typed.doubt is not None:
                typed = _settle(cells, name, typed, given, expected, reference, found)
            _check_misfits(cells, name, typed)
        except ValueError:
            if name not in text_columns:
                raise
            typed = read_text(cells.column(name))
        if name in text_columns and name not in expected and _merges_labels(cells.column(name), typed):
            typed = read_text(cells.column(name))
        if typed.notice and name not in text_columns:
            announce(typed.notice, table=cells.source, column=name)
        columns[name] = typed
    return columns


def _merges_labels(column: pl.Series, typed: TypedColumn) -> bool:
    """As numbers, the versions 1.1 and 1.10 would be one category, and "5 kg" would not match its level."""
    if not typed.values.dtype.is_numeric():
        return False
    labels = column.filter(typed.values.is_not_null()).str.strip_chars(SPACE)
    return bool(typed.spelling.unit) or labels.n_unique() > typed.values.drop_nulls().n_unique()


def _settle(
    cells: Cells,
    name: str,
    typed: TypedColumn,
    given: Spelling,
    expected: Mapping[str, Spelling],
    reference: pl.DataFrame,
    found: list[Spelling],
) -> TypedColumn:
    """Read a doubtful column as the file's other columns suggest, or else as the reference's do."""
    assert typed.doubt is not None
    column = cells.column(name)
    text = column[typed.doubt].strip(SPACE)
    field = "decimal" if typed.spelling.holds == "numbers" else "day_first"
    choices = choices_of(found, field)
    if len(choices) != 1:
        same_column = choices_of([expected[name]] if name in expected else [], field)
        choices = same_column or choices or choices_of(expected.values(), field)
        mark = "." if "." in text else ","
        if field == "decimal" and name in expected and _is_beyond(typed, mark, reference[name]):
            choices = {mark}
    notice = None
    if field == "decimal" and cells.separator != ";":
        # A point is the everyday decimal mark here, so any other reading is announced.
        is_bold = choices == {","} if "." in text else not choices
        if not choices and ("." in text or cells.separator == ","):
            choices = {"."}
        notice = f"read as having thousands marks, as in {quote(text)}" if is_bold else None
    if len(choices) != 1:
        problem, remedy = _DOUBTS[field]
        raise Fault(f"{quote(text)} {problem}", remedy=remedy, **cells.place(typed.doubt, name))
    settled: dict[str, Any] = {field: choices.pop()}
    if settled[field] != typed.assumed:
        typed = read_column(name, column, replace(given, **settled), typed.spelling)
    return replace(typed, spelling=replace(typed.spelling, **settled), notice=notice or typed.notice)


def _is_beyond(typed: TypedColumn, mark: str, reference: pl.Series) -> bool:
    """Whether a doubtful cell, read with a thousands mark, would be ten times the reference's largest."""
    assert typed.doubt is not None
    if not reference.dtype.is_numeric():
        return False
    largest = cast(float, unnamed(reference).cast(pl.Float64).abs().max() or 0)
    value = abs(typed.values[typed.doubt]) * (1000 if typed.assumed == mark else 1)
    return bool(0 < 10 * largest < value)


def _check_misfits(cells: Cells, name: str, typed: TypedColumn) -> None:
    if (rows := typed.errors if typed.misfits is None else typed.misfits) is None:
        return None
    word, place = quote(cells.column(name)[rows[0]].strip(SPACE)), cells.place(rows[0], name)
    others = f" (and {len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
    if typed.misfits is None:
        return announce(f"{word} is a spreadsheet error, and is read as a gap{others}", **place)
    fit = typed.values.is_not_null().arg_true()
    example = f" like {quote(cells.column(name)[fit[0]].strip(SPACE))}" if len(fit) else ""
    remedy = ("correct it, empty it, or pass ", Argument("text_columns", [name]))
    raise Fault(f"{word} is not {SINGULAR[typed.spelling.holds]}{example}{others}", remedy=remedy, **place)
