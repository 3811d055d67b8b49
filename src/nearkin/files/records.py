"""Read JSON Lines, or a JSON array of objects, as cells."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO, TextIO

import polars as pl

from nearkin.base.faults import Fault
from nearkin.files.cells import Cells, StoredNumber, quote_cell, stored_lines, unnamed
from nearkin.files.decoding import open_text
from nearkin.files.header import Header, assemble, clean_name
from nearkin.files.limits import check_width
from nearkin.files.options import ReadOptions

_BLOCK_ROWS = 20_000  # more means fewer calls to Polars, and more Python objects in memory
# Numbers keep their spelling, so that none is rounded. An object is a tuple of pairs, so that no key is lost.
_DECODER = json.JSONDecoder(
    parse_float=StoredNumber, parse_int=str, parse_constant=str, object_pairs_hook=tuple
)
_REMEDY = 'write one object per row, such as {"name": "Ann", "age": 31}'


def read_records(source: str, stream: BinaryIO, options: ReadOptions) -> Cells:
    """A key that a record lacks is a gap, and a nested object's keys are columns named `outer.inner`."""
    blocks = []
    lines: list[int] = []
    rows: list[dict[str, str | None]] = []
    stored: dict[str, list[int]] = {}
    with open_text(source, stream, options.encoding) as text:
        for line, record in _records(source, text, options.skip_rows or 0):
            lines.append(line or len(lines) + 2)
            try:
                if not isinstance(record, tuple):
                    raise Fault("this is not an object", remedy=_REMEDY)
                rows.append(_flatten(record, "", {}))
            except Fault as fault:
                raise fault.at(table=source, row=len(lines) - 1, line=lines[-1]) from None
            if len(rows) == _BLOCK_ROWS:
                blocks.append(_frame(source, rows, lines, stored))
                rows = []
    frame = pl.concat([*blocks, _frame(source, rows, lines, stored)], how="diagonal")
    if not frame.width:
        raise ValueError(f"{source} is empty; export the table again")
    header = Header([clean_name(name) for name in frame.columns], line=1, data_line=1)
    by_position = [stored[name] for name in frame.columns]
    return assemble(source, header, list(map(unnamed, frame)), pl.Series(lines), stored=by_position)


def _records(source: str, text: TextIO, skip_rows: int) -> Iterator[tuple[int | None, Any]]:
    """Each record with its line, which is None in an array."""
    count, value = 0, None
    for line, content in enumerate(text, 1):
        if line <= skip_rows or not content.strip():
            continue
        is_array, count = not count and content.lstrip().startswith("["), count + 1
        try:
            value = _DECODER.decode(content + text.read() if is_array else content.rstrip())
        except json.JSONDecodeError as error:
            problem = f"not JSON at character {error.colno} ({error.msg})"
            raise Fault(problem, remedy=_REMEDY, table=source, line=line + error.lineno - 1) from None
        except RecursionError:
            raise Fault("nested too deeply", remedy=_REMEDY, table=source, line=line) from None
        yield from ((None, record) for record in value) if is_array else [(line, value)]
    if count == 1 and isinstance(value, tuple) and _holds_a_table([cell for _, cell in value]):
        raise ValueError(
            f"{source} is one object that seems to hold a whole table; {_REMEDY}, as pandas does with "
            'orient="records". If it is a single row, put it in [ ]'
        )


def _holds_a_table(cells: list[Any]) -> bool:
    """Whether an object's values are whole columns, or include a list of rows."""
    has_rows = any(isinstance(cell, list) and cell and isinstance(cell[0], tuple) for cell in cells)
    return has_rows or (bool(cells) and all(isinstance(cell, list | tuple) for cell in cells))


def _flatten(pairs: tuple[Any, ...], prefix: str, row: dict[str, str | None]) -> dict[str, str | None]:
    for key, value in pairs:
        if (name := prefix + key) in row:
            raise Fault(f"the key {quote_cell(name)} appears twice", remedy="remove one")
        if value is None or isinstance(value, str):
            row[name] = value
        elif isinstance(value, tuple):
            _flatten(value, f"{name}.", row)
        else:
            row[name] = _as_text(value)
    return row


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _frame(
    source: str, rows: list[dict[str, str | None]], lines: list[int], stored: dict[str, list[int]]
) -> pl.DataFrame:
    """The rows on the last of `lines`, as a frame of text. Their `stored_lines` are added to `stored`."""
    names = dict.fromkeys(name for row in rows for name in row)
    check_width(source, len(names))
    columns = {name: [row.get(name) for row in rows] for name in names}
    for name, cells in columns.items():
        stored.setdefault(name, []).extend(stored_lines(lines[-len(rows) :], cells))
    try:
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    except UnicodeEncodeError as error:
        problem = f"{quote_cell(error.object)} holds half of a character"
        raise Fault(problem, remedy="correct its \\u escape", table=source) from None
