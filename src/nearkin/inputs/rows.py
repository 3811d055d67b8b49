"""One argument's rows, once they have been accepted."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Selection
from nearkin.base.wording import on_command_line, quote


class BadCell(ValueError):
    """A fault in a row or a cell, raised by code that does not know their names."""

    def __init__(self, row: int, column: int | None, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = int(row), column, problem


class Rows(NamedTuple):
    values: Any  # an array, Bits or a CSR array, without the columns of weight 0
    label: str
    names: Sequence[Hashable]  # of its columns
    form: str  # "bits", "sparse", "float32" or "float64"
    has_gaps: bool = False
    is_single: bool = False  # it was given as float32
    owner: object = None  # for rows that an index hands out, the comparer that accepted them

    @property
    def size(self) -> int:
        return int(self.values.shape[0])

    @property
    def is_on_disk(self) -> bool:
        return is_on_disk(self.values)

    def take(self, rows: Selection) -> Rows:
        return self._replace(values=self.values[rows])

    def row_name(self, row: int) -> str:
        return f"row {row + on_command_line.get()}"

    def locate(self, fault: BadCell, among: Selection = slice(None)) -> ValueError:
        """The message for a fault that was found in some of these rows."""
        row = range(self.size)[among][fault.row] if isinstance(among, slice) else among[fault.row]
        column = "" if fault.column is None else f", column {quote(self.names[fault.column])}"
        return ValueError(f"{self.label}{column}, {self.row_name(row)}: {fault.problem}")


def is_on_disk(values: Any) -> bool:
    array = getattr(values, "packed", values)
    return isinstance(array, np.memmap) and array.filename is not None
