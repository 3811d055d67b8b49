"""Fast passes over single rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, spans
from nearkin.base.threads import Work
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.rows import finding_non_finite, normalizing

CELLS_PER_TASK = 2**19  # larger has less overhead, but leaves more inputs to one thread


def all_finite(values: NDArray[Any], work: Work) -> bool:
    if values.dtype.kind != "f":
        return True
    if values.size < CELLS_PER_TASK:
        return bool(np.isfinite(values).all())
    if values.dtype not in (np.float32, np.float64) or not values.flags.forc:
        rows = max(1, CELLS_PER_TASK * len(values) // max(1, values.size))
        return all(np.isfinite(values[span]).all() for span in spans(len(values), rows))
    cells, look = np.asarray(values).ravel("K")[None], kernel(finding_non_finite, values.dtype.name)

    def is_finite(span: slice) -> bool:
        look(cells[:, span], found := np.zeros(1, np.int64))
        return not found[0]

    return all(work.part(0).map(is_finite, spans(values.size, CELLS_PER_TASK)))


def unit_rows(rows: Floats, weights: Floats | None, *, centred: bool) -> Floats:
    """Rows scaled to length 1. A last column is infinite, or for a row with no direction, its one value."""
    out = np.empty((len(rows), rows.shape[1] + 1), rows.dtype)
    total = np.array([rows.shape[1] if weights is None else weights.sum()], rows.dtype)
    normalize = kernel(normalizing, rows.dtype.name, centred, weights is not None)
    normalize(rows, total if weights is None else weights.astype(rows.dtype), total, out)
    return out
