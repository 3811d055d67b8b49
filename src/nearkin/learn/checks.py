"""What estimators and clustering share: checks of their arguments, and quiet for repeated notices."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

from nearkin.base.notices import Notice
from nearkin.base.wording import argument


def check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{argument(name)} must be a whole number of at least 1, not {value!r}")


def check_distance(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{argument(name)} must be a finite distance of at least 0, not {value!r}")


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back notices about a table that the user has already heard, or that is not theirs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        yield
