"""A column that is left out."""

from dataclasses import dataclass
from typing import Self

from nearkin.tables.kind import Kind


@dataclass(frozen=True, repr=False)
class Ignore(Kind):
    """A column that is left out, whatever it holds.

    Examples
    --------
    >>> Ignore().weight
    0
    """

    takes, file_settings = "nothing", ""

    @property
    def weight(self) -> float:
        return 0

    def weighted(self, weight: float) -> Self:
        return self
