"""What every encoded column offers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nearkin.tables.column import Column
from nearkin.tables.kinds import Kind


class EncodedColumn(ABC):
    """How one column's cells become floats, and how two of those are compared.

    By `rule`, the dissimilarity of x and y is:

    - "difference": ``abs(x - y) / span``;
    - "match": 0 if they are equal, and otherwise 1;
    - "asymmetric": the same, but two zeros are not compared;
    - "podani": 0 if they are equal, and otherwise ``(abs(x - y) - ties(x) - ties(y)) / span``.
    """

    rule: Literal["difference", "match", "asymmetric", "podani"] = "match"
    span: float = 1.0

    def __init__(self, name: Hashable, kind: Kind) -> None:
        self.name, self.kind, self.weight = name, kind, float(kind.weight)

    def __repr__(self) -> str:
        return f"<column {self.name!r}: {self.kind!r}, by {self.rule}, span {self.span:g}>"

    @abstractmethod
    def fill(self, column: Column, out: NDArray[np.float64]) -> None:
        """Write the encoded cells into `out`, with NaN for a gap. A bad cell raises `CellError`."""

    def decode(self, value: float) -> Any:
        """The level, date or number that an encoded value stands for, or None for a gap."""
        return None if value != value else self._decode(float(value))

    @abstractmethod
    def _decode(self, value: float) -> Any: ...

    def ties(self, ranks: NDArray[np.float64]) -> NDArray[np.float64]:
        """Podani's correction for each encoded rank: half the number of other rows with that value."""
        return np.zeros_like(ranks)
