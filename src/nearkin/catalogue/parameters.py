"""Checks on the values of a measure's parameters."""

import math
from numbers import Real
from typing import Any

import numpy as np


def number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    least: float = -math.inf,
    may_be_infinite: bool = False,
) -> float:
    value = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    is_real = isinstance(value, Real) and (may_be_infinite or math.isfinite(value))
    if not (is_real and value >= least and (above is None or value > above)):
        limit = f" above {above:g}" if above is not None else f" of {least:g} or more" * math.isfinite(least)
        raise ValueError(f"{name}={value!r}, but {name} must be a number{limit}")
    return float(value)
