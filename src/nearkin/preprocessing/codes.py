"""Three ways to write a level's number as bits, and to read it back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers
from nearkin.tables.levels import tidy


class Code(ABC):
    """A way to write the numbers 0 to `size` - 1. It has at least one bit, so that a gap can be shown."""

    def __init__(self, size: int) -> None:
        self.size = size

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def suffixes(self, levels: Sequence[Any]) -> list[str]:
        """What follows the column's name in the name of each bit."""

    @abstractmethod
    def write(self, numbers: Integers, out: NDArray[Any]) -> None:
        """Set the bits of each row in `out`, which holds zeros. A negative number sets none."""

    @abstractmethod
    def read(self, bits: Any) -> NDArray[np.float64]:
        """Each row's number, from dense or sparse bits: -1 for no level, and `size` or more if invalid."""

    def ones(self, numbers: Integers) -> tuple[Integers, ...]:
        """The rows and columns of the bits that are set, row by row."""
        bits = np.zeros((len(numbers), self.width), bool)
        self.write(numbers, bits)
        return np.nonzero(bits)

    def spelled(self, number: int) -> str:
        """One level's bits as text."""
        bits = np.zeros((1, self.width), np.uint8)
        self.write(np.array([number]), bits)
        return (bits + ord("0")).tobytes().decode()


class OneHot(Code):
    @property
    def width(self) -> int:
        return max(1, self.size)

    def suffixes(self, levels: Sequence[Any]) -> list[str]:
        return [f"_{_text(level)}" for level in levels] or [""]

    def write(self, numbers: Integers, out: NDArray[Any]) -> None:
        if self.width <= 16:  # comparing every cell beats scattering only while rows are short
            np.equal(numbers.astype(np.int8)[:, None], np.arange(self.width, dtype=np.int8), out=out)
        else:
            out[self.ones(numbers)] = 1

    def ones(self, numbers: Integers) -> tuple[Integers, ...]:
        rows = np.flatnonzero(numbers >= 0)
        return rows, numbers if len(rows) == len(numbers) else numbers[rows]

    def read(self, bits: Any) -> NDArray[np.float64]:
        return np.where(bits @ np.ones(self.width) > 1, self.size, bits @ np.arange(1.0, self.width + 1) - 1)


class Positional(Code):
    """The number in base 2, highest bit first."""

    @property
    def width(self) -> int:
        return max(1, (self.size - 1).bit_length())

    def suffixes(self, levels: Sequence[Any]) -> list[str]:
        return [f"_bit{power}" for power in reversed(range(self.width))]

    def write(self, numbers: Integers, out: NDArray[Any]) -> None:
        narrow = np.maximum(numbers, 0).astype(np.min_scalar_type(self.size))
        for power, column in enumerate(out.T[::-1]):
            column[:] = (narrow >> power) & 1

    def read(self, bits: Any) -> NDArray[np.float64]:
        return np.asarray(bits @ 2.0 ** np.arange(self.width)[::-1])


class Thermometer(Code):
    """Level i has its first i bits set, so two levels differ in as many bits as they are steps apart."""

    @property
    def width(self) -> int:
        return max(1, self.size - 1)

    def suffixes(self, levels: Sequence[Any]) -> list[str]:
        return [f">={_text(level)}" for level in levels[1:]] or [""]

    def write(self, numbers: Integers, out: NDArray[Any]) -> None:
        np.greater(numbers[:, None], np.arange(self.width), out=out)

    def read(self, bits: Any) -> NDArray[np.float64]:
        count = bits @ np.ones(self.width)
        return np.where(bits @ np.arange(self.width) > count * (count - 1) / 2, self.size, count)


class OneBit(Positional):
    """One bit under the column's own name."""

    def suffixes(self, levels: Sequence[Any]) -> list[str]:
        return [""]


CODES: dict[str, type[Code]] = {"onehot": OneHot, "binary": Positional, "thermometer": Thermometer}


def _text(level: Any) -> str:
    return level if isinstance(level, str) else tidy(level)
