"""Rows, counts and arguments as they are named in Python or on the command line."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.columns.wording import listing, on_command_line
from nearkin.notices import Notice


def name_rows(positions: ArrayLike) -> str:
    """Rows as a message names them.

    Examples
    --------
    >>> name_rows([3]), name_rows([3, 271])
    ('row 3', 'rows 3, 271')
    """
    numbers = (np.asarray(positions) + on_command_line.get()).tolist()
    return f"row{'' if len(numbers) == 1 else 's'} {listing(numbers)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def argument(name: str) -> str:
    """An argument's name, or the option that stands for it."""
    if not on_command_line.get():
        return name
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{argument(name)} must be a whole number of at least 1, not {value!r}")


def check_distance(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{argument(name)} must be a finite distance of at least 0, not {value!r}")


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back notices about a table that the user has already heard, or that is not theirs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        yield
