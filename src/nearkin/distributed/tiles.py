"""A matrix as a grid of tasks."""

import math
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from nearkin.base.arrays import Floats
from nearkin.distributed.blocks import ONE_THREAD, Block
from nearkin.distributed.fitting import read_sides
from nearkin.distributed.graph import Graph, block_bytes, capacity, sized_name
from nearkin.distributed.sides import Side, heights
from nearkin.distributed.tables import DaskTable
from nearkin.fitted.fitted import Fitted, Request
from nearkin.pairwise.matrices import matrix, result_dtype

TILES_PER_SLOT = 4  # larger keeps the workers more evenly busy, but costs more scheduling
LEAST_CELLS = 2**20  # in a tile: larger costs less scheduling, but a small matrix uses fewer workers


def lazy_matrix(graph: Graph, tables: list[DaskTable], request: Request, dtype: DTypeLike | None) -> Any:
    """The distances from the rows of the first table to those of the last, as a Dask array."""
    sides = read_sides(graph, tables, [], request)
    x, y = sides[0], sides[-1]
    dtype = result_dtype(dtype, None, x.sample, y.sample)
    cells = max(LEAST_CELLS, x.size * y.size // (TILES_PER_SLOT * capacity().slots))
    cells = min(cells, block_bytes() // dtype.itemsize)
    down = _bands(x, cells // max(1, min(y.size, math.isqrt(cells))))
    across = down if y is x else _bands(y, cells // max(1, *down.chunks[0]))
    # Dask expands this layer only for the tiles that are asked for.
    return da.blockwise(
        *(_tile, "ij", graph.delayed(x.shared), None, down, "i", across, "j"),
        result_dtype=dtype,
        align_arrays=False,
        meta=np.empty((0, 0), dtype),
        name=f"{sized_name('tile', max(down.chunks[0]) * max(across.chunks[0]))}-{graph.token}",
    )


def _bands(side: Side, height: int) -> Any:
    """The side as a Dask array whose chunks are `Block`s, so that `blockwise` can pair them."""
    cuts = side.cut(max(1, min(height, side.most_rows)))
    return side.graph.array([side.block(span) for span in cuts], heights(cuts), object)


def _tile(fitted: Fitted, x: Block, y: Block, result_dtype: DTypeLike) -> Floats:
    return matrix(fitted, x.rows, y.rows, result_dtype, None, ONE_THREAD)
