"""An input table, as partitions that tasks can fetch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np

from nearkin.distributed.graph import Graph, Pending
from nearkin.inputs.arrays import is_sparse
from nearkin.tables.frames import is_table, library_of, read_columns


@dataclass(eq=False)
class DaskTable:
    label: str
    head: Any  # shows the columns and their types: no rows, or all those of a table that is in memory
    partitions: list[Pending]
    sizes: list[int] | None = None  # the rows in each partition, once they are known

    @classmethod
    def of(cls, given: Any, label: str, graph: Graph) -> "DaskTable":
        """Wrap a Dask array or dataframe. Anything else becomes a single partition."""
        if isinstance(given, DaskTable):
            return given
        if isinstance(given, da.Array):
            return cls._of_array(given, label, graph)
        if not dask.is_dask_collection(given):
            return cls(label, given, [graph.share(given)])
        if library_of(head := getattr(given, "_meta", None)) is None:
            raise TypeError(f"{label} must be a Dask array or dataframe, not {type(given).__name__}")
        return cls(label, head, graph.adopt(given.to_delayed()))

    @classmethod
    def _of_array(cls, array: Any, label: str, graph: Graph) -> "DaskTable":
        if array.ndim != (1 if array.dtype.names else 2):
            raise ValueError(f"{label} is {array.ndim}-D, but must be 2-D with one record per row")
        if any(map(math.isnan, array.shape[1:])):
            raise ValueError(f"{label} has an unknown number of columns; call its compute_chunk_sizes()")
        if array.numblocks[1:] > (1,):
            is_known = not math.isnan(array.shape[0])
            array = array.rechunk({0: "auto", 1: -1} if is_known else {1: -1})
        head = np.empty((0, *array.shape[1:]), array.dtype)
        head = type(array._meta)(head) if is_sparse(array._meta) else head
        sizes = None if math.isnan(array.shape[0]) else list(array.chunks[0])
        return cls(label, head, graph.adopt(array.to_delayed().ravel().tolist()), sizes)

    @property
    def size(self) -> int:
        assert self.sizes is not None
        return sum(self.sizes)


def count_rows_of(graph: Graph, tables: list[DaskTable], also: Sequence[Pending] = ()) -> list[Any]:
    """Fill in unknown `sizes`. Returns the results of `also`, computed in the same pass over the data."""
    unknown = [table for table in dict.fromkeys(tables) if table.sizes is None]
    counts = [graph.add(_count_rows, partition) for table in unknown for partition in table.partitions]
    results = iter(graph.compute([*counts, *also]))
    for table in unknown:
        table.sizes = [next(results) for _ in table.partitions]
    return list(results)


def _count_rows(partition: Any) -> int:
    if is_table(partition):
        return read_columns(partition).rows
    return int(partition.shape[0]) if hasattr(partition, "shape") else len(partition)
