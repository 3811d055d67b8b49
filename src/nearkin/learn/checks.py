"""Checks on the arguments of estimators and clustering."""

import math
from numbers import Integral, Real
from typing import Any

from nearkin.base.faults import Fault
from nearkin.base.wording import Argument


def check_count(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise Fault(Argument(name), f" must be a whole number of at least {least}, not {value!r}")


def check_distance(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise Fault(Argument(name), f" must be a finite distance of at least 0, not {value!r}")
