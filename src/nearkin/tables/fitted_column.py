"""What a kind learns from a column: how its cells become numbers, and how those are compared."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.formula.terms import DIFFERENCE, MISMATCH, Term
from nearkin.tables.column import Column
from nearkin.tables.text.columns import as_quantities, without_gap_words
from nearkin.tables.text.spelling import UNKNOWN, Spelling


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedColumn(ABC):
    """The dissimilarity of two cells is their `term` over `span`. It does not know its name or weight.

    The fields are all that a saved index keeps, so they hold plain values: numbers, text, dates, tuples
    and arrays.
    """

    span: float = 0  # 0 for a column that has no range; its term is then taken as it is
    spelling: Spelling = UNKNOWN

    takes_quantities: ClassVar[bool] = False  # text cells are parsed before `encode` sees them
    skips_joint_zeros: ClassVar[bool] = False  # two rows whose first slot is 0 are not compared

    @property
    def term(self) -> Term:
        return DIFFERENCE if self.span else MISMATCH

    @property
    def coefficients(self) -> tuple[float, ...]:
        return ()

    @abstractmethod
    def encode(self, column: Column) -> Floats:
        """A number for each cell, or for several slots a row of them for each slot. A gap is NaN.

        A bad cell raises a `Fault` with its row.
        """

    @abstractmethod
    def decode(self, *slots: float) -> Any:
        """The value that one cell's numbers stand for. It is never given a gap."""

    def read(self, column: Column, *, finite: bool = True) -> Floats:
        """Encode cells as the user gave them."""
        if not self.takes_quantities:
            return self.encode(without_gap_words(column, self.spelling))
        if len(parts := column.by_type()) > 1:  # so that a number is read alike, whatever text is beside it
            return np.asarray(np.fmax.reduce([self.read(part, finite=finite) for part in parts]))
        column = as_quantities(column, self.spelling)
        if finite and column.values.dtype.kind == "f" and (is_infinite := np.isinf(column.values)).any():
            row, remedy = int(is_infinite.argmax()), "replace it with a number or a gap"
            raise Fault(f"{column.values[row]} cannot be compared", remedy=remedy, row=row)
        return self.encode(column)

    def values(self, encoded: Floats) -> NDArray[Any]:
        """Decode many cells, with a row of `encoded` for each slot. A gap is None."""
        _, firsts, codes = np.unique(encoded[0], return_index=True, return_inverse=True)
        cells = encoded.T.tolist() if len(encoded) > 1 else encoded.T[firsts].tolist()
        decoded = np.fromiter((None if cell[0] != cell[0] else self.decode(*cell) for cell in cells), object)
        return decoded if len(encoded) > 1 else decoded[codes]
