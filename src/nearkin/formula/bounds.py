"""The lower bounds that a formula can offer, which let a search skip rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.formula.formula import Formula


class Axes(NamedTuple):
    """The slots that a tree may split on, and how much each counts in the distance."""

    slots: Integers
    scales: Floats  # per unit of difference, or for a label, per mismatch
    is_label: NDArray[np.bool_]  # values are only equal or different, so their order means nothing


class Boxes(NamedTuple):
    """How to bound the distance from a query to every record in a box."""

    axes: Axes
    # The bound's formula sees the box's point nearest to the query, or with `Sweep.on_boxes` the box's ends.
    # None stands for the distance's own formula.
    bound: Formula | None = None
    is_exact: bool = True  # the bound holds to the last bit, so a box that can only tie is skipped too
    words: slice = slice(0, 0)  # slots of bits; setting more bits never makes a pair farther


class Squares(NamedTuple):
    """The distance is at least `bound`, which grows with one weighted sum of squared differences."""

    weights: Floats  # of the first slots of a record
    bound: Formula | None = None  # None stands for the distance's own formula
