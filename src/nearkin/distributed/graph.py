"""The tasks of one call, in one flat graph: a layer for each task would be slow to build and to send."""

import sys
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.task_spec import Alias, DataNode, List, Task, TaskRef
from dask.utils import parse_bytes
from numpy.typing import DTypeLike

from nearkin.base.arrays import spans
from nearkin.base.memory import available_memory
from nearkin.base.threads import thread_count

Pending: TypeAlias = Any  # a reference to a task's result
# The results that one task merges: larger needs fewer tasks, but more memory in each.
FAN_IN = 8  # a power of two, so that moments merge in the order that they do on one machine


class Graph:
    """Dask tasks that are built up one call at a time."""

    def __init__(self) -> None:
        self.tasks: dict[Any, Any] = {}
        self.token = uuid.uuid4().hex

    def _key(self, name: str) -> tuple[str, int]:
        return f"{name.strip('_')}-{self.token}", len(self.tasks)

    def add(self, function: Callable[..., Any], *arguments: Any, name: str = "") -> Pending:
        """Add a task that calls `function`. Pending arguments are replaced by their results."""
        key = self._key(name or function.__name__)
        self.tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def share(self, value: Any) -> Pending:
        """A value that is sent once to each worker, however many tasks use it."""
        key = self._key("shared")
        self.tasks[key] = DataNode(key, value)
        return TaskRef(key)

    def adopt(self, partitions: Sequence[Any]) -> list[Pending]:
        """Add the tasks of a Dask collection, given its `to_delayed()`, and refer to its partitions."""
        self.tasks.update(partitions[0].dask)
        return [TaskRef(partition.key) for partition in partitions]

    def reduce(self, merge: Callable[..., Any], parts: Sequence[Pending], *settings: Any) -> Pending:
        """Merge the parts, in order, by a tree of calls to ``merge(*settings, list_of_parts)``."""
        while len(parts) > 1:
            runs = (parts[span] for span in spans(len(parts), FAN_IN))
            parts = [self.add(merge, *settings, List(*run)) if len(run) > 1 else run[0] for run in runs]
        return parts[0]

    def delayed(self, result: Pending) -> Any:
        return Delayed(result.key, dict(self.tasks))

    def compute(self, results: Sequence[Pending]) -> list[Any]:
        return list(self.delayed(self.add(list, List(*results))).compute()) if results else []

    def array(self, bands: Sequence[Pending], heights: Sequence[float], dtype: DTypeLike, *width: int) -> Any:
        """A Dask array with a chunk for each band of rows."""
        name, corner = f"nearkin-{uuid.uuid4().hex}", (0,) * len(width)
        keys = [(name, number, *corner) for number in range(len(bands))]
        tasks = self.tasks | {key: Alias(key, band.key) for key, band in zip(keys, bands, strict=True)}
        chunks = (tuple(heights), *((size,) for size in width))
        return da.Array(tasks, name, chunks, meta=np.empty((0, *corner), dtype))


def sized_name(name: str, pairs: int) -> str:
    """A task name that includes the task's order of magnitude.

    Dask expects a task to take as long as earlier ones of its name. After a small call, it would think
    large tasks not worth moving, and leave them all on one worker.
    """
    return f"{name}_1e{len(str(pairs)) - 1}"


def block_bytes() -> int:
    """The most bytes that a block of rows or of results should take."""
    return int(parse_bytes(dask.config.get("array.chunk-size")))


class Capacity(NamedTuple):
    slots: int  # how many tasks can run at once
    memory: int  # the bytes that each of them can count on; 0 if that is not known


def capacity() -> Capacity:
    """The capacity of the cluster as it is now or, without one, of this machine."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):  # there is no client
            workers = distributed.default_client().scheduler_info(n_workers=-1)["workers"].values()
            shares = [(worker["memory_limit"] or 0) // worker["nthreads"] for worker in workers]
            return Capacity(sum(worker["nthreads"] for worker in workers) or 1, min(shares, default=0))
    return Capacity(thread_count(), available_memory() // thread_count())
