"""Choose a matrix's dtype and memory, and have the engine fill it."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nearkin.base.arrays import Floats, spans
from nearkin.base.memory import ALWAYS_FITS, require_disk_for, require_memory
from nearkin.base.threads import Work
from nearkin.base.wording import Phrase
from nearkin.engine.blocks import BAND
from nearkin.engine.matrix import fill_condensed, fill_matrix
from nearkin.fitted.fitted import Fitted
from nearkin.fitted.plan import Plan, RecordMaker, announce_constant_rows
from nearkin.inputs.rows import Rows, is_on_disk

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def natural_dtype(*inputs: Rows) -> np.dtype[Any]:
    return SINGLE if all(rows.is_single for rows in inputs) else DOUBLE


def result_dtype(dtype: DTypeLike | None, out: Any, *inputs: Rows) -> np.dtype[Any]:
    if dtype is None and out is None:
        return natural_dtype(*inputs)
    if dtype is None:
        return SINGLE if isinstance(out, np.ndarray) and out.dtype == SINGLE else DOUBLE
    if (chosen := np.dtype(dtype)) not in (SINGLE, DOUBLE):
        raise ValueError(f"dtype={chosen}, but results are float32 or float64")
    return chosen


def result_space(shape: tuple[int, ...], dtype: np.dtype[Any], out: Any, *inputs: Rows) -> Floats:
    if out is None:
        if (size := math.prod(shape) * dtype.itemsize) > ALWAYS_FITS:
            lengths = " x ".join(f"{length:,}" for length in shape)
            require_memory(size, f"a result of {lengths}", Phrase.SMALLER_MATRIX)
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(
            f"out has shape {out.shape} and dtype {out.dtype}, but must have {shape} and {dtype}"
        )
    if not (out.flags.c_contiguous and out.flags.writeable):
        raise ValueError("out must be C-contiguous and writeable")
    if any(_overlap(out, getattr(rows.values, "packed", rows.values)) for rows in inputs):
        raise ValueError("out overlaps the input, which it would overwrite")
    if is_on_disk(out):
        require_disk_for(out.filename, "use another disk or float32, or search with nearest or within")  # type: ignore[attr-defined]
    return out


def _overlap(out: Any, values: Any) -> bool:
    if isinstance(values, np.ndarray) and np.may_share_memory(out, values):
        return True
    maps = [array for array in (out, values) if is_on_disk(array) and os.path.exists(array.filename)]
    return len(maps) == 2 and os.path.samefile(out.filename, values.filename)


def _makers(plan: Plan, x: Rows, y: Rows) -> list[RecordMaker]:
    """One for each side, or one for both if their records are the same."""
    first = RecordMaker(plan.for_queries, x)
    return [first] if y is x and not plan.with_extras else [first, RecordMaker(plan, y)]


def matrix(fitted: Fitted, x: Rows, y: Rows, dtype: DTypeLike | None, out: Any, work: Work) -> Floats:
    dtype = result_dtype(dtype, out, x, y)
    result = result_space((x.size, y.size), dtype, out, x, y)
    plan = fitted.plan(x, y, in_float64=dtype == DOUBLE)
    makers = _makers(plan, x, y)
    # Against a few rows, the other side is read only once, so its records are made as they are needed.
    x_records = makers[0].records(work, is_read_once=0 < y.size <= BAND)
    y_records = x_records if len(makers) == 1 else makers[1].records(work, is_read_once=0 < x.size <= BAND)
    # Mirroring writes down the columns, which on disk would touch every page for each band.
    is_symmetric = len(makers) == 1 and bool(fitted.measure and fitted.measure.is_symmetric)
    is_symmetric = is_symmetric and not is_on_disk(result)
    fill_matrix(plan.rule, x_records, y_records, result, work, is_symmetric=is_symmetric)
    announce_constant_rows(fitted.name, *makers)
    return result


def condensed(fitted: Fitted, x: Rows, dtype: DTypeLike | None, out: Any, work: Work) -> Floats:
    dtype = result_dtype(dtype, out, x)
    result = result_space((x.size * (x.size - 1) // 2,), dtype, out, x)
    plan = fitted.symmetric.plan(x, x, in_float64=dtype == DOUBLE)
    maker = RecordMaker(plan, x)
    fill_condensed(plan.rule, maker.records(work), result, work)
    announce_constant_rows(fitted.name, maker)
    return result


def matrix_bands(
    fitted: Fitted, x: Rows, y: Rows, dtype: np.dtype[Any], cells: int, work: Work
) -> Iterator[tuple[int, Floats]]:
    """The matrix in bands of about this many cells, each with the number of its first row."""
    plan = fitted.plan(x, y, in_float64=dtype == DOUBLE)
    makers = _makers(plan, x, y)
    records = [each.records(work) for each in makers]
    announce_constant_rows(fitted.name, *makers)
    for span in spans(x.size, max(1, cells // max(1, y.size))):
        band = result_space((span.stop - span.start, y.size), dtype, None)
        share = work.part(len(band) / x.size)
        fill_matrix(plan.rule, records[0][span], records[-1], band, share, is_symmetric=False)
        yield span.start, band
