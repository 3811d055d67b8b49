"""Type every column of a file, settling across the whole file what one column leaves open."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, cast

import polars as pl

from nearkin.base.notices import announce
from nearkin.base.threads import run_tasks
from nearkin.base.wording import declare, on_command_line, option
from nearkin.files.cells import SPACE, Cells, quote, unnamed
from nearkin.files.column_types import read_column, read_text
from nearkin.files.formats import ColumnFormat, Conventions, Reading
from nearkin.files.gaps import SPREADSHEET_ERROR
from nearkin.files.stray_rows import check_rows

_ROWS_FOR_THREADS = 20_000
_SINGULAR = {
    "numbers": "a number",
    "dates": "a date",
    "months": "a month",
    "times": "a time of day",
    "booleans": "yes or no",
}


def type_table(
    cells: Cells,
    given: Conventions,
    expected: Mapping[str, ColumnFormat],
    reference: pl.DataFrame,
    text_columns: Collection[str],
) -> dict[str, Reading]:
    """Read each text column. `expected` are the `reference`'s formats, and `given` the user's choices."""
    names = [name for name, dtype in cells.frame.schema.items() if dtype == pl.String]
    if cells.has_types:
        names = [name for name in names if name in expected]

    stored = replace(given, points_are_decimal=True)

    def read(name: str) -> Reading:
        known = stored if name in cells.stored_numbers else given
        return read_column(name, cells.column(name), known, expected.get(name))

    n_jobs = None if cells.frame.height >= _ROWS_FOR_THREADS else 1
    readings = dict(zip(names, run_tasks(read, names, n_jobs), strict=True))
    if not cells.has_types and not cells.is_one_value:
        check_rows(cells, readings)
    found = [reading.format for reading in readings.values()]
    for name, reading in readings.items():
        try:
            if reading.doubt is not None:
                reading = _settle(cells, name, reading, given, expected, reference, found)
            reading = _check_misfits(cells, name, reading)
        except ValueError:
            if name not in text_columns:
                raise
            reading = read_text(cells.column(name))
        if name in text_columns and name not in expected and _merges_labels(cells.column(name), reading):
            reading = read_text(cells.column(name))
        if reading.notice and name not in text_columns:
            announce(f"{cells.source}, column {quote(name)} {reading.notice}")
        readings[name] = reading
    return readings


def _merges_labels(column: pl.Series, reading: Reading) -> bool:
    """As numbers, the versions 1.1 and 1.10 would be one category, and "5 kg" would not match its level."""
    if not reading.values.dtype.is_numeric():
        return False
    labels = column.filter(reading.values.is_not_null()).str.strip_chars(SPACE)
    return bool(reading.format.unit) or labels.n_unique() > reading.values.drop_nulls().n_unique()


def _settle(
    cells: Cells,
    name: str,
    reading: Reading,
    given: Conventions,
    expected: Mapping[str, ColumnFormat],
    reference: pl.DataFrame,
    found: list[ColumnFormat],
) -> Reading:
    """Read a doubtful column as the file's other columns suggest, or else as the reference's do."""
    assert reading.doubt is not None
    column = cells.column(name)
    text = column[reading.doubt].strip(SPACE)
    field = "decimal" if reading.format.holds == "numbers" else "day_first"
    choices = _choices(found, field)
    if len(choices) != 1:
        same_column = _choices([expected[name]] if name in expected else [], field)
        choices = same_column or choices or _choices(expected.values(), field)
        mark = "." if "." in text else ","
        if field == "decimal" and name in expected and _is_beyond(reading, mark, reference[name]):
            choices = {mark}
    notice = None
    if field == "decimal" and cells.separator != ";":
        # A point is the everyday decimal mark here, so any bolder reading is announced.
        is_bold = choices == {","} if "." in text else not choices
        if not choices and ("." in text or cells.separator == ","):
            choices = {"."}
        notice = f"is read as having thousands marks, as in {quote(text)}" if is_bold else None
    if len(choices) != 1:
        raise ValueError(f"{cells.locate(reading.doubt, name)}: {quote(text)} {_doubt(field)}")
    settled: dict[str, Any] = {field: choices.pop()}
    if settled[field] != reading.assumed:
        reading = read_column(name, column, replace(given, **settled), reading.format)
    return replace(reading, format=replace(reading.format, **settled), notice=notice or reading.notice)


def _is_beyond(reading: Reading, mark: str, reference: pl.Series) -> bool:
    """Whether a doubtful cell, read with a thousands mark, would be ten times the reference's largest."""
    assert reading.doubt is not None
    if not reference.dtype.is_numeric():
        return False
    largest = cast(float, unnamed(reference).cast(pl.Float64).abs().max() or 0)
    value = abs(reading.values[reading.doubt]) * (1000 if reading.assumed == mark else 1)
    return bool(0 < 10 * largest < value)


def _choices(formats: Collection[ColumnFormat], field: str) -> set[Any]:
    return {getattr(each, field) for each in formats} - {None}


def _doubt(field: str) -> str:
    if field == "decimal":
        choices = f"{option('decimal', '.')} or {option('decimal', ',')}"
        return f"could have a decimal mark or a thousands mark; name the decimal mark with {choices}"
    choices = "--day-first or --month-first" if on_command_line.get() else "day_first=True or day_first=False"
    return f"could have the day or the month first; pass {choices}, or write the dates like 2024-12-31"


def _check_misfits(cells: Cells, name: str, reading: Reading) -> Reading:
    if reading.misfits is None:
        return reading
    words = cells.column(name).gather(reading.misfits).str.strip_chars(SPACE)
    is_error = words.str.contains(SPREADSHEET_ERROR)
    first = (~is_error).arg_max() or 0
    where = f"{cells.locate(reading.misfits[first], name)}: {quote(words[first])}"
    others = f" (and {len(words) - 1:,} more like it)" if len(words) > 1 else ""
    if is_error.all():
        announce(f"{where} is a spreadsheet error, and is read as a gap{others}")
        return replace(reading, misfits=None)
    fit = reading.values.is_not_null().arg_true()
    example = f" like {quote(cells.column(name)[fit[0]].strip(SPACE))}" if len(fit) else ""
    as_text = declare(name, "nominal") if on_command_line.get() else f"pass text_columns=[{name!r}]"
    raise ValueError(
        f"{where} is not {_SINGULAR[reading.format.holds]}{example}{others}; "
        f"correct it, empty it, or {as_text}"
    )
