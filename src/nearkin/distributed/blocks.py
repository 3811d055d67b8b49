"""Runs of accepted rows: what workers hold, and send to one another."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from nearkin.base.faults import Fault
from nearkin.base.threads import Work
from nearkin.fitted.fitted import Fitted
from nearkin.fitted.plan import RecordMaker
from nearkin.inputs.arrays import form_of, is_sparse
from nearkin.inputs.rows import Rows
from nearkin.search.reference import Reference
from nearkin.tables.frames import column_values

ONE_THREAD = Work(1)  # each of a worker's threads has a task of its own


@dataclass(eq=False)
class Block:
    rows: Rows
    first: int  # the number of its first row in the whole table
    ids: NDArray[Any] | None = None
    # Keeps what searches build, for the worker's later tasks. It is not sent on.
    _reference: Reference | None = field(default=None, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.rows, self.first, self.ids)

    def __sizeof__(self) -> int:
        """Dask moves the smaller inputs of a task to the larger, and spills by size."""
        return int(sizeof(getattr(self.rows.values, "packed", self.rows.values)) + sizeof(self.ids))

    @property
    def numbers(self) -> NDArray[np.int64]:
        return np.arange(self.first, self.first + self.rows.size, dtype=np.int64)

    def reference(self, fitted: Fitted, min_overlap: float) -> Reference:
        if self._reference is None:
            self._reference = Reference(fitted, self.rows, min_overlap)
        return self._reference


class Place(NamedTuple):
    """Where a partition lies in its table."""

    label: str
    first: int
    size: int


def read_block(fitted: Fitted, partition: Any, place: Place, id_column: Hashable | None) -> Block:
    with _numbered_from(place.first):
        rows = fitted.read(partition, place.label, ONE_THREAD)
    if rows.size != place.size:
        raise ValueError(
            f"a partition of {place.label} had {place.size:,} rows, and now has {rows.size:,}; "
            "it must be the same each time that it is computed, so persist it or write it to files"
        )
    if isinstance(rows.values, np.memmap):  # a block fits in memory, where search can prune
        rows = rows._replace(values=np.asarray(rows.values))
    rows = rows._replace(is_announced=True)  # the client announces constant rows, once
    return Block(rows, place.first, None if id_column is None else column_values(partition, id_column))


def in_form(rows: Rows, form: str) -> Rows:
    """Yes/no columns are bits only if no partition has a gap in them."""
    if rows.form != "bits" or form == "bits":
        return rows
    return rows._replace(values=rows.values.astype(form), form=form, is_single=form == "float32")


def check_block(fitted: Fitted, block: Block, form: str) -> Block:
    """Refuse now the cells that the measure cannot take, while it is plain which table they are in."""
    block = replace(block, rows=in_form(block.rows, form))
    if fitted.measure and fitted.measure.prepare:
        constant_rows(fitted, block)
    return block


def constant_rows(fitted: Fitted, block: Block) -> list[int]:
    """The rows for which the measure has no value."""
    maker = RecordMaker(fitted.plan(block.rows, block.rows), block.rows._replace(is_announced=False))
    with _numbered_from(block.first):
        maker.check_all(ONE_THREAD)
    return [block.first + row for row in maker.constant_rows]


def slice_block(block: Block, rows: slice) -> Block:
    return Block(
        block.rows.take(rows), block.first + rows.start, None if block.ids is None else block.ids[rows]
    )


def join_blocks(*blocks: Block) -> Block:
    first, parts = blocks[0], [block.rows.values for block in blocks]
    if is_sparse(parts[0]):
        from scipy.sparse import vstack

        values = vstack(parts, "csr")
    else:
        values = np.concatenate(parts)
    has_gaps = any(block.rows.has_gaps for block in blocks)
    ids = [block.ids for block in blocks if block.ids is not None]
    rows = first.rows._replace(values=values, form=form_of(values), has_gaps=has_gaps)
    return Block(rows, first.first, np.concatenate(ids) if ids else None)


@contextmanager
def _numbered_from(first: int) -> Iterator[None]:
    """Turn a fault's row in a block into its row in the whole table."""
    try:
        yield
    except Fault as fault:
        raise fault if fault.row is None else fault.at(row=first + fault.row) from None
