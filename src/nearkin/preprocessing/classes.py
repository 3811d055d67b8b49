"""Read the class of each row."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, Phrase, quote
from nearkin.preprocessing.levels import Levels
from nearkin.tables.frames import read_series

# A strategy that needs no classes takes a `y` with more values than this for a regression target.
MOST_COUNTED_CLASSES = 50
MOST_CLASSES = 10_000


class Classes(NamedTuple):
    names: list[Any]
    # Each row's position among the names, or -1 if its class is a gap.
    codes: NDArray[np.intp]

    def mix(self, bins: NDArray[Any], n_bins: int) -> NDArray[np.intp]:
        """The rows of each class in each bin."""
        # Gaps are counted in a last row and a first column, which are then dropped.
        width = len(self.names) + 1
        cells = np.fmin(bins, n_bins).astype(np.intp) * width + (self.codes + 1)
        return np.bincount(cells, minlength=(n_bins + 1) * width).reshape(-1, width)[:-1, 1:]


def read_classes(y: Any, rows: int, strategy: str) -> Classes:
    """The classes that a supervised strategy separates."""
    if y is None:
        raise ValueError(
            f'strategy "{strategy}" requires y to be passed, but the target y is None; '
            "give the class of each row"
        )
    cells = _as_vector(y)
    if cells is None or len(cells) != rows:
        raise ValueError(f"y must hold one class for each of the {rows} rows of X, not shape {np.shape(y)}")
    column, name, remedy = read_series(cells), Argument("y"), 'bin it first, or use "kmeans"'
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
    """The classes for a bin table. A pipeline passes any `y` along, so one that holds none is no fault."""
    cells = None if y is None else _as_vector(y)
    if cells is None or len(cells) != rows:
        return None
    column = read_series(cells)
    if column.content == "objects" or _first_fraction(column.values) is not None:
        return None
    if len(np.unique(column.values[:1000])) > MOST_COUNTED_CLASSES + 1:
        return None
    levels, codes = Levels.learn("y", column)
    return Classes(levels.names, codes) if 0 < len(levels.names) <= MOST_COUNTED_CLASSES else None


def _as_vector(y: Any) -> Any:
    if isinstance(y, list | tuple) and not (y and isinstance(y[0], list | tuple | np.ndarray)):
        return y
    is_arrow_array = hasattr(y, "null_count") and not hasattr(y, "shape")
    if is_arrow_array or len(getattr(y, "shape", ())) == 1:
        return y
    array = np.asarray(y)
    return array.ravel() if array.ndim == 1 or array.shape[1:] == (1,) else None


def _first_fraction(values: NDArray[Any]) -> float | None:
    if values.dtype.kind != "f":
        return None
    is_fraction = (np.floor(values) < values) | np.isinf(values)
    return float(values[is_fraction.argmax()]) if is_fraction.any() else None
