"""Ordered categories whose levels are 0, 1, 2 and so on, as a dataframe's bins are.

Each level is its own position, so such a column can serve as categories and as numbers alike.
"""

from collections.abc import Sequence
from typing import Any


def are_numbered(levels: Sequence[Any] | None) -> bool:
    """Whether these levels count from 0. They may be text, since a Polars `Enum` holds nothing else.

    Examples
    --------
    >>> are_numbered([0, 1, 2]), are_numbered(["0", "1"]), are_numbered([1, 2, 3])
    (True, True, False)
    """
    return bool(levels) and all(str(level) == str(at) for at, level in enumerate(levels or ()))
