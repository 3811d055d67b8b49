"""Fill whole matrices: rectangular, symmetric and condensed."""

import numpy as np

from nearkin.base.arrays import Floats, spans
from nearkin.base.threads import Work
from nearkin.engine.blocks import WHOLE_TILES, Rule, block_shape, compare_blocks, pair_cost
from nearkin.engine.llvm.collectors import Keep
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.panels import transposing
from nearkin.engine.records import Records, SparseRecords

KEEP = {4: Keep("float32"), 8: Keep("float64")}  # by the size of the result's cells
MIRRORING_COST = 40  # of copying one value across the diagonal; a cheaper formula is computed twice instead


def fill_matrix(rule: Rule, x: Records, y: Records, out: Floats, work: Work, *, is_symmetric: bool) -> None:
    """`is_symmetric` promises that x is y, and that the order of a pair does not matter."""
    out = np.asarray(out)
    cells, keep, stride = out.reshape(-1), KEEP[out.itemsize], len(y)
    height, width = block_shape(rule, x, y, work.n_jobs)
    if height == len(x) and width == stride and type(x) is type(y) is np.ndarray:
        compare_blocks(rule, x, y, keep, cells, 0, stride, 0, 0)  # spares a small call the set-up below
        return
    mirrors = is_symmetric and height < len(x) and not isinstance(y, SparseRecords)
    mirrors = mirrors and pair_cost(rule, y) > MIRRORING_COST

    def fill(block: tuple[slice, slice]) -> None:
        rows, columns = block
        offset = rows.start * stride + columns.start
        compare_blocks(rule, x[rows], y[columns], keep, cells, offset, stride, 0, 0)
        if mirrors and columns.stop > rows.stop:
            beyond = slice(max(columns.start, rows.stop), columns.stop)
            kernel(transposing, out.dtype.name)(out[rows, beyond], out[beyond, rows])

    bands = spans(len(x), height)
    work.map(fill, [(rows, span) for rows in bands for span in spans(len(y), width, mirrors * rows.start)])


def fill_condensed(rule: Rule, x: Records, out: Floats, work: Work) -> None:
    """The pairs i < j, in the order of SciPy's `pdist`."""
    count, keep = len(x), KEEP[out.itemsize]
    height, width = block_shape(rule, x, x, work.n_jobs)
    is_divisible = not isinstance(x, SparseRecords)
    if is_divisible and count > height > 2 * WHOLE_TILES:
        # Each band computes a triangle in vain. Thinner bands waste less, but pack the reference more often.
        height = max(2 * WHOLE_TILES, min(height, count // (16 * WHOLE_TILES) * WHOLE_TILES))

    def fill(block: tuple[slice, slice]) -> None:
        rows, columns = block
        top, first = rows.start, columns.start
        offset = top * count - top * (top + 1) // 2 + first - top - 1
        compare_blocks(rule, x[rows], x[columns], keep, out, offset, count - top - 2, 1, top + 1 - first)

    bands = spans(count - 1, height)
    tasks = [(rows, span) for rows in bands for span in spans(count, width, is_divisible * (rows.start + 1))]
    work.map(fill, tasks)
