"""How a column is spelled, and what came of parsing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers


@dataclass(frozen=True)
class Spelling:
    """What is needed to read more cells of a column in the same way. None is where nothing settled it."""

    holds: str = "other"  # a column's content, "months", "nothing", or "other" for cells taken as they are
    decimal: str | None = None
    unit: str | None = None  # "%", a currency, a unit of measure, or "" for none
    day_first: bool | None = None
    kept: tuple[str, ...] = ()  # words that are values here although they look like gaps, such as NA
    is_ordinal: bool = False  # answers such as "don't know" have no place in its order, and are gaps


UNKNOWN = Spelling()


@dataclass(frozen=True)
class Parsed:
    """The values of a column's distinct cells."""

    spelling: Spelling
    values: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    is_read: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))
    misfits: Sequence[int] = ()  # the cells that are neither values nor gaps
    errors: Sequence[int] = ()  # spreadsheet errors, which are read as gaps
    doubt: int | None = None  # a cell with two readings, if the column does not tell which is meant
    has_zone: NDArray[np.bool_] | None = None  # for dates
    notice: str | None = None


def joined(cells: Sequence[str]) -> str:
    """The cells as lines, so that one call can change them all."""
    text = "\n".join(cells)
    is_whole = text.count("\n") == len(cells) - 1
    return text if is_whole else "\n".join(cell.replace("\n", "\r") for cell in cells)


def shapes_of(lines: str, blanked: bytes) -> tuple[list[str], Integers]:
    """The distinct lines once these digits are all written as 1, and which of those each line is."""
    table = bytes.maketrans(blanked, b"1" * len(blanked))
    shapes = lines.encode(errors="replace").translate(table).split(b"\n")
    position = {shape: at for at, shape in enumerate(dict.fromkeys(shapes))}
    codes = np.fromiter(map(position.__getitem__, shapes), np.int64, len(shapes))
    return [shape.decode() for shape in position], codes
