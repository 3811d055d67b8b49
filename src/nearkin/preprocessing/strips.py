"""Share the work on a matrix among threads, in pieces that fit in cache.

A strip is a few whole columns, a band is a few whole rows, and a patch is where the two cross.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, spans
from nearkin.base.threads import Work

Answer = TypeVar("Answer")
Patch = tuple[slice, slice]

CELLS = 100_000  # in a piece: more spreads the cost of each call, and fewer stay in cache


def _strips(values: Floats) -> list[slice]:
    narrowest = 1 if values.flags.f_contiguous else 16_384
    return spans(values.shape[1], max(narrowest, CELLS // max(1, len(values))))


def _bands(values: Floats) -> list[slice]:
    height = CELLS if values.flags.f_contiguous else max(25, CELLS // values.shape[1])
    return spans(max(1, len(values)), height)


def by_strips(function: Callable[[slice], Answer], values: Floats, n_jobs: int | None) -> list[Answer]:
    """Call `function` for each slice of a few whole columns."""
    return Work(n_jobs).map(function, _strips(values))


def by_columns(function: Callable[[int], Answer], values: Floats, n_jobs: int | None) -> list[Answer]:
    """Call `function` for the position of each column."""
    positions = range(values.shape[1])
    strips = by_strips(lambda strip: list(map(function, positions[strip])), values, n_jobs)
    return [result for results in strips for result in results]


def by_patches(function: Callable[[Patch], None], values: Floats, n_jobs: int | None) -> None:
    """Call `function` for each patch, as a slice of rows and a slice of columns."""
    Work(n_jobs).map(function, [(band, strip) for strip in _strips(values) for band in _bands(values)])


def summarise(
    function: Callable[[Floats], Sequence[Any]], figures: int, values: Floats, n_jobs: int | None
) -> NDArray[np.float64]:
    """What `function` gives for each patch's columns, in an array of shape (figures, bands, columns)."""
    bands = _bands(values)
    summaries = np.empty((figures, len(bands), values.shape[1]))

    def work(patch: Patch) -> None:
        for summary, figure in zip(summaries, function(values[patch]), strict=True):
            summary[patch[0].start // bands[0].stop, patch[1]] = figure

    by_patches(work, values, n_jobs)
    return summaries


def contiguous_floats(matrix: NDArray[Any], *, by_column: bool, n_jobs: int | None) -> Floats:
    """Contiguous float32 or float64, copied only if need be. `by_column` asks for column-major order."""
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    if matrix.flags.f_contiguous or (matrix.flags.c_contiguous and not by_column):
        return matrix.astype(dtype, copy=False)
    values: Floats = np.empty(matrix.shape, dtype, order="F")
    Work(n_jobs).map(lambda band: np.copyto(values[band], matrix[band]), _bands(matrix))
    return values
