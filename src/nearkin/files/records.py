"""Read JSON Lines, or a JSON array of objects, as cells."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, TextIO

import polars as pl

from nearkin.base.faults import Fault
from nearkin.files.cells import Cells, StoredNumber, has_typed_point, quote, unnamed
from nearkin.files.decoding import open_text
from nearkin.files.layout import Header, assemble, clean_name
from nearkin.files.limits import check_width

_BLOCK_ROWS = 20_000
# Numbers keep their spelling, so that none is rounded. An object is a tuple of pairs, so that no key is lost.
_DECODER = json.JSONDecoder(
    parse_float=StoredNumber, parse_int=str, parse_constant=str, object_pairs_hook=tuple
)
_SHAPE = 'write one object per row, such as {"name": "Ann", "age": 31}'


def read_records(source: str, stream: BinaryIO, *, encoding: str | None, skip_rows: int | None) -> Cells:
    """A key that a record lacks is a gap, and a nested object's keys are columns named `outer.inner`."""
    blocks = []
    lines: list[int] = []
    rows: list[dict[str, str | None]] = []
    typed: set[str] = set()
    with open_text(source, stream, encoding) as text:
        for line, record in _records(source, text, skip_rows or 0):
            if not isinstance(record, tuple):
                raise ValueError(f"{source}, record {len(lines) + 1} is not an object; {_SHAPE}")
            rows.append(_flatten(record, "", {}, source, len(lines) + 1))
            lines.append(line or len(lines) + 2)
            if len(rows) == _BLOCK_ROWS:
                blocks.append(_frame(source, rows, typed))
                rows = []
    frame = pl.concat([*blocks, _frame(source, rows, typed)], how="diagonal")
    if not frame.width:
        raise ValueError(f"{source} is empty; export the table again")
    header = Header([clean_name(name) for name in frame.columns], line=1, data_line=1)
    table = assemble(source, header, list(map(unnamed, frame)), pl.Series(lines))
    return replace(table, stored_numbers=frozenset(table.frame.columns) - typed)


def _records(source: str, text: TextIO, skip_rows: int) -> Iterator[tuple[int | None, Any]]:
    count, value = 0, None
    for line, content in enumerate(text, 1):
        if line <= skip_rows or not content.strip():
            continue
        is_array, count = not count and content.lstrip().startswith("["), count + 1
        try:
            value = _DECODER.decode(content + text.read() if is_array else content.rstrip())
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{source}, line {line + error.lineno - 1}, character {error.colno}: "
                f"not JSON ({error.msg}); {_SHAPE}"
            ) from None
        except RecursionError:
            raise Fault("nested too deeply", remedy=f"{_SHAPE}", table=source, line=line) from None
        yield from ((None, record) for record in value) if is_array else [(line, value)]
    if count == 1 and isinstance(value, tuple) and _holds_a_table([cell for _, cell in value]):
        raise ValueError(
            f"{source} is one object that seems to hold a whole table; {_SHAPE}, as pandas does with "
            'orient="records". If it is a single row, put it in [ ]'
        )


def _holds_a_table(cells: list[Any]) -> bool:
    """Whether an object's values are whole columns, or include a list of rows."""
    has_rows = any(isinstance(cell, list) and cell and isinstance(cell[0], tuple) for cell in cells)
    return has_rows or (bool(cells) and all(isinstance(cell, list | tuple) for cell in cells))


def _flatten(
    pairs: tuple[tuple[str, Any], ...], prefix: str, row: dict[str, str | None], source: str, number: int
) -> dict[str, str | None]:
    for key, value in pairs:
        if (name := prefix + key) in row:
            raise ValueError(f"{source}, record {number}: the key {quote(name)} appears twice; remove one")
        if value is None or isinstance(value, str):
            row[name] = value
        elif isinstance(value, tuple):
            _flatten(value, f"{name}.", row, source, number)
        else:
            row[name] = _as_text(value)
    return row


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _frame(source: str, rows: list[dict[str, str | None]], typed: set[str]) -> pl.DataFrame:
    """Adds to `typed` the columns that have points in their strings."""
    names = dict.fromkeys(name for row in rows for name in row)
    check_width(source, len(names))
    columns = {name: [row.get(name) for row in rows] for name in names}
    typed.update(clean_name(name) for name, cells in columns.items() if has_typed_point(cells))
    try:
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    except UnicodeEncodeError as error:
        raise ValueError(
            f"{source}: {quote(error.object)} holds half of a character; correct its \\u escape"
        ) from None
