"""Blocks of consecutive rows, read and checked. Workers hold them and send them to one another."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from nearkin.base.arrays import Integers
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
    # Caches the records and the tree for this worker's later tasks. It is not pickled.
    _reference: Reference | None = field(default=None, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.rows, self.first, self.ids)

    def __sizeof__(self) -> int:
        """The size in bytes, by which Dask decides what to move between workers and what to spill."""
        return int(sizeof(getattr(self.rows.values, "packed", self.rows.values)) + sizeof(self.ids))

    @property
    def numbers(self) -> Integers:
        return np.arange(self.first, self.first + self.rows.size, dtype=np.int64)

    def reference(self, fitted: Fitted, min_overlap: float) -> Reference:
        if self._reference is None:
            self._reference = Reference(fitted, self.rows, min_overlap)
        return self._reference


def read_block(
    fitted: Fitted, partition: Any, label: str, first: int, size: int, id_column: Hashable
) -> Block:
    """Read the partition of table `label` that starts at row `first`, and should have `size` rows."""
    with _numbered_from(first):
        rows = fitted.read(partition, label, ONE_THREAD)
    if rows.size != size:
        raise ValueError(
            f"a partition of {label} had {size:,} rows, and now has {rows.size:,}; "
            "it must be the same each time that it is computed, so persist it or write it to files"
        )
    if isinstance(rows.values, np.memmap):  # a block fits in memory, where search can prune
        rows = rows._replace(values=np.asarray(rows.values))
    rows = rows._replace(is_announced=True)  # the client announces constant rows, once
    return Block(rows, first, None if id_column is None else column_values(partition, id_column))


def in_form(rows: Rows, form: str) -> Rows:
    """Unpack bits to floats if `form` says so. Yes/no columns stay bits only if no partition has a gap."""
    if rows.form != "bits" or form == "bits":
        return rows
    return rows._replace(values=rows.values.astype(form), form=form, is_single=form == "float32")


def check_block(fitted: Fitted, block: Block, form: str) -> Block:
    """The block in `form`. Cells that the measure cannot take are refused here, with their table's row."""
    block = replace(block, rows=in_form(block.rows, form))
    if fitted.measure and fitted.measure.prepare:
        constant_rows(fitted, block)
    return block


def constant_rows(fitted: Fitted, block: Block) -> list[int]:
    """Check every row, and return those for which the measure is undefined."""
    maker = RecordMaker(fitted.plan(block.rows, block.rows), block.rows._replace(is_announced=False))
    with _numbered_from(block.first):
        maker.check_all(ONE_THREAD)
    return [block.first + row for row in maker.constant_rows]


def slice_block(block: Block, rows: slice) -> Block:
    ids = None if block.ids is None else block.ids[rows]
    return Block(block.rows.take(rows), block.first + rows.start, ids)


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
