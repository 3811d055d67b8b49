"""Read the class of each row."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, Phrase, quote
from nearkin.preprocessing.container import with_masks
from nearkin.preprocessing.levels import Levels
from nearkin.tables.column import Column
from nearkin.tables.frames import read_series

# Where classes are optional, a `y` with more values is taken for a regression target and ignored.
# A larger limit counts more classes in the bin table, and makes it wider.
MOST_COUNTED_CLASSES = 50
MOST_CLASSES = 10_000  # a larger limit admits more targets, at a cost in time and memory for each class


class Classes(NamedTuple):
    names: list[Any]
    # Each row's position among the names, or -1 if its class is a gap.
    codes: NDArray[np.intp]

    def counts_by_bin(self, bins: NDArray[Any], n_bins: int) -> NDArray[np.intp]:
        """The number of rows in each bin (down) and class (across)."""
        # Gaps are counted in a last row and a first column, which are then dropped.
        width = len(self.names) + 1
        cells = np.fmin(bins, n_bins).astype(np.intp) * width + (self.codes + 1)
        return np.bincount(cells, minlength=(n_bins + 1) * width).reshape(-1, width)[:-1, 1:]


def read_classes(y: Any, rows: int, strategy: str) -> Classes:
    """The classes that a supervised strategy separates."""
    if y is None:
        problem = f'strategy "{strategy}" requires y to be passed, but the target y is None'
        raise Fault(problem, remedy="give the class of each row")
    if (column := _as_column(y, rows)) is None:
        raise ValueError(f"y must hold one class for each of the {rows} rows of X, not shape {np.shape(y)}")
    name, remedy = Argument("y"), 'bin it first, or use "kmeans"'
    if (fraction := _first_fraction(column.values)) is not None:
        need = f'strategy "{strategy}" needs classes, but '
        raise Fault(Phrase.NOT_CLASSES, need, name, f" holds {quote(fraction)}", remedy=remedy)
    levels, codes = Levels.learn("y", column)
    if not len(levels.names):
        raise Fault(name, " has no classes: every cell is a gap")
    if len(levels.names) > MOST_CLASSES:
        raise Fault(name, f" has {len(levels.names):,} values, too many to be classes", remedy=remedy)
    return Classes(levels.names, codes)


def classes_if_any(y: Any, rows: int) -> Classes | None:
    """The classes for a bin table, or None. A pipeline passes every `y` along, so none is refused."""
    column = None if y is None else _as_column(y, rows)
    if column is None or column.content == "objects" or _first_fraction(column.values) is not None:
        return None
    if len(np.unique(column.values[:1000])) > MOST_COUNTED_CLASSES + 1:  # a quick first look
        return None
    levels, codes = Levels.learn("y", column)
    return Classes(levels.names, codes) if 0 < len(levels.names) <= MOST_COUNTED_CLASSES else None


def _as_column(y: Any, rows: int) -> Column | None:
    """None unless `y` has one cell for each row."""
    is_flat_list = isinstance(y, list | tuple) and not (y and isinstance(y[0], list | tuple | np.ndarray))
    is_arrow_array = hasattr(y, "null_count") and not hasattr(y, "shape")
    if not (is_flat_list or is_arrow_array or len(getattr(y, "shape", ())) == 1):
        array = y if isinstance(y := with_masks(y), np.ma.MaskedArray) else np.asarray(y)
        return read_series(array.ravel()) if array.shape in ((rows,), (rows, 1)) else None
    return read_series(y) if len(y) == rows else None


def _first_fraction(values: NDArray[Any]) -> float | None:
    if values.dtype.kind != "f":
        return None
    is_fraction = (np.floor(values) < values) | np.isinf(values)
    return float(values[is_fraction.argmax()]) if is_fraction.any() else None
