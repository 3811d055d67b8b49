"""Dataframes as SciPy and scikit-learn take them, which see only a frame's numbers and never its names."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from nearkin.base.faults import announce
from nearkin.base.wording import TableName
from nearkin.fitted.fit import reads_kinds
from nearkin.fitted.fitted import Inputs, Request
from nearkin.tables.frames import frame_headers, is_table, measurements, read_columns
from nearkin.tables.headers import clue_in


def as_drop_in(inputs: Inputs, request: Request, *, uses_ids: bool) -> tuple[Inputs, Request]:
    """The same call, with what nearkin would otherwise refuse or leave out made plain.

    With `uses_ids`, even a column that identifies the rows is compared as numbers.
    """
    if type(inputs[0][1]) is type(inputs[-1][1]) is np.ndarray and not inputs[0][1].dtype.names:
        return inputs, request
    inputs = _lined_up(inputs, request)
    tables = [given for _, given in inputs if is_table(given)]
    if request.schema is not None or not tables or reads_kinds(request.metric):
        return inputs, request
    # The largest table alone shows inference what is an identifier.
    table = max(tables, key=lambda each: each.shape[0] if hasattr(each, "shape") else read_columns(each).rows)
    if (
        measurements(table)
        if uses_ids
        else not any(map(clue_in, frame_headers(table) or read_columns(table)))
    ):
        return inputs, request
    largest = read_columns(table)
    names = list(largest) if uses_ids else _codes(largest)
    numbers = {name: "interval" for name in names if largest[name].content == "numbers"}
    return inputs, request._replace(schema=numbers or None)


def _lined_up(inputs: Inputs, request: Request) -> Inputs:
    """Number the names that repeat, and give the first frame's names to one that shares none of them."""
    given = [frame_headers(table) for _, table in inputs]
    named = {
        name
        for each in (request.schema, *request.params.values())
        if isinstance(each, Mapping)
        for name in each
    }
    wanted = [names and _numbered(names, named) for names in given]
    if len(inputs) == 2 and (first := wanted[0]) and (second := wanted[1]) and len(first) == len(second):
        if set(first).isdisjoint(second):
            wanted[1] = first
        elif first != second and set(first) == set(second) and not reads_kinds(request.metric):
            finding = " has its columns in another order than ", TableName(inputs[0][0])
            remedy = "they are matched by name, so pass arrays to compare them by position"
            announce(TableName(inputs[1][0]), finding, remedy=remedy)
    return [
        (label, table if names == headers else read_columns(table, label, renamed=names))
        for (label, table), headers, names in zip(inputs, given, wanted, strict=True)
    ]


def _numbered(names: list[Hashable], named: set[Hashable]) -> list[Hashable]:
    """a, a (2), a (3). One that an argument names is left to be refused, since it could mean any of them."""
    if len(set(names)) == len(names):
        return names
    seen, numbered = Counter[Hashable](), []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 or name in named else f"{name} ({seen[name]})")
    return numbered


def _codes(table: Any) -> list[Hashable]:
    """The columns that are named like codes or ids, and do not tell the rows apart."""
    from nearkin.tables.identifiers import NEARLY_ALL, ROWS_FOR_IDENTIFIER

    def repeats(name: Hashable) -> bool:
        count = int(np.count_nonzero(~table[name].missing()))
        return count < ROWS_FOR_IDENTIFIER or len(table[name].factorized[0]) < NEARLY_ALL * count

    return [
        name
        for name in table
        if (clue := clue_in(name)) == "postal" or (clue == "identifier" and repeats(name))
    ]
