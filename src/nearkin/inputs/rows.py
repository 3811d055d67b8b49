"""One argument's rows, once they have been accepted."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Selection
from nearkin.base.faults import Fault


class Rows(NamedTuple):
    values: Any  # an array, Bits or a CSR array, without the columns of weight 0
    label: str  # the name that messages give the argument, such as "queries"
    names: Sequence[Hashable]  # of its columns
    form: str  # "bits", "sparse", "float32" or "float64"
    has_gaps: bool = False
    is_single: bool = False  # it was given as float32
    owner: object = None  # for rows that an index hands out, the fitted measure that read them
    is_announced: bool = False  # the user has been told of its constant rows

    @property
    def size(self) -> int:
        return int(self.values.shape[0])

    @property
    def is_on_disk(self) -> bool:
        return is_on_disk(self.values)

    def take(self, rows: Selection) -> Rows:
        return self._replace(values=self.values[rows])

    def locate(self, fault: Fault, among: Selection = slice(None)) -> Fault:
        """Restate a fault that was found in the rows `among`, with the table, its row and column name."""
        row = None if fault.row is None else int(np.arange(self.size)[among][fault.row])
        column = self.names[fault.column] if isinstance(fault.column, int) else None
        return fault.at(table=self.label, column=column, row=row)


def is_on_disk(values: Any) -> bool:
    array = getattr(values, "packed", values)
    return isinstance(array, np.memmap) and array.filename is not None
