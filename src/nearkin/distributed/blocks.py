"""Runs of accepted rows: what workers hold, and send to one another."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from nearkin.base.threads import Work
from nearkin.fitted.comparer import Comparer
from nearkin.fitted.plan import Encoding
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

    def reference(self, comparer: Comparer, min_overlap: float) -> Reference:
        if self._reference is None:
            self._reference = Reference(without_notices(comparer), self.rows, min_overlap)
        return self._reference


class Place(NamedTuple):
    """Where a partition lies in its table."""

    label: str
    first: int
    size: int


def read_block(comparer: Comparer, partition: Any, place: Place, id_column: Hashable | None) -> Block:
    with _numbered_as_in_table(place):
        rows = comparer.read(partition, place.label, ONE_THREAD)
    if rows.size != place.size:
        raise ValueError(
            f"a partition of {place.label} had {place.size:,} rows, and now has {rows.size:,}; "
            "it must be the same each time that it is computed, so persist it or write it to files"
        )
    if isinstance(rows.values, np.memmap):  # a block fits in memory, where search can prune
        rows = rows._replace(values=np.asarray(rows.values))
    return Block(rows, place.first, None if id_column is None else column_values(partition, id_column))


def in_form(rows: Rows, form: str) -> Rows:
    """Yes/no columns are bits only if no partition has a gap in them."""
    if rows.form != "bits" or form == "bits":
        return rows
    return rows._replace(values=rows.values.astype(form), form=form, is_single=form == "float32")


def check_block(comparer: Comparer, block: Block, form: str) -> Block:
    """Refuse now the cells that the measure cannot take, while it is plain which table they are in."""
    block = replace(block, rows=in_form(block.rows, form))
    if comparer.measure and comparer.measure.prepare:
        flat_rows(comparer, block)
    return block


def flat_rows(comparer: Comparer, block: Block) -> list[int]:
    """The rows for which the measure has no value."""
    encoding = Encoding(comparer.plan(block.rows, block.rows), block.rows)
    with _numbered_as_in_table(Place(block.rows.label, block.first, block.rows.size)):
        encoding.check_all(ONE_THREAD)
    return [block.first + row for row in encoding.flat_rows]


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
def _numbered_as_in_table(place: Place) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        cell = re.match(
            rf'({re.escape(place.label)}(?:, column (?:".*?"|[^"]*?))?, row )(\d+)(?=: )', str(error)
        )
        if cell is None:
            raise
        raise ValueError(f"{cell[1]}{place.first + int(cell[2])}{cell.string[cell.end() :]}") from None


class _WithoutNotices:
    def __init__(self, comparer: Comparer) -> None:
        self._comparer = comparer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._comparer, name)

    def plan(self, *arguments: Any, **options: Any) -> Any:
        return replace(self._comparer.plan(*arguments, **options), is_flat=None)


def without_notices(comparer: Comparer) -> Any:
    """The client announces constant rows, once, so tasks do not."""
    return _WithoutNotices(comparer)
