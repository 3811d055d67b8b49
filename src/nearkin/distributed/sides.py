"""One side of a comparison: a table that a `Fitted` has read, and that can be cut into blocks."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from nearkin.base.arrays import spans
from nearkin.catalogue import covariance
from nearkin.catalogue.covariance import Moments
from nearkin.distributed import blocks
from nearkin.distributed.blocks import Block
from nearkin.distributed.graph import Graph, Pending, block_bytes
from nearkin.distributed.tables import DaskTable
from nearkin.fitted.fitted import Fitted
from nearkin.fitted.plan import RecordMaker
from nearkin.inputs.arrays import as_floats

SPARSE_ROW_VALUES = 256  # assumed in a sparse row: larger is safer for memory, but makes more tasks


class Side(covariance.Partitioned):
    """A table's blocks. `shared` is `fitted` as a task argument; `sample` has their form, and no rows."""

    def __init__(
        self,
        graph: Graph,
        table: DaskTable,
        fitted: Fitted,
        shared: Pending,
        id_column: Hashable | None = None,
    ) -> None:
        assert table.sizes is not None
        self.graph, self.fitted, self.shared, self.size = graph, fitted, shared, table.size
        self.sample = fitted.read(table.head, table.label, blocks.ONE_THREAD).take(slice(0))
        self.shape, self.has_ids = (self.size, self.sample.values.shape[1]), id_column is not None
        filled = [(part, size) for part, size in zip(table.partitions, table.sizes, strict=True) if size]
        self.edges = [0, *accumulate(size for _, size in filled)]
        self.parts = [
            graph.add(blocks.read_block, shared, part, table.label, first, size, id_column)
            for (part, size), first in zip(filled, self.edges, strict=False)
        ]

    def check(self) -> RecordMaker:
        """Give all partitions one form, and check their cells. The result holds the constant rows."""
        graph, fitted = self.graph, self.fitted
        if self.sample.form == "bits" and fitted.schema is not None:
            forms = set(graph.compute([graph.add(_form, part) for part in self.parts]))
            self.sample = blocks.in_form(self.sample, max(forms, default="bits"))  # bits < float32 < float64
        self.parts = [
            graph.add(blocks.check_block, self.shared, part, self.sample.form) for part in self.parts
        ]
        maker = RecordMaker(fitted.plan(self.sample, self.sample), self.sample)
        if maker.plan.is_constant:
            found = graph.compute([graph.add(blocks.constant_rows, self.shared, part) for part in self.parts])
            maker.constant_rows.update(*found)
        return maker

    @property
    def most_rows(self) -> int:
        """How many rows fill a block."""
        size = self.shape[1] * getattr(self.sample.values, "itemsize", 1)
        if self.sample.form == "sparse":
            size = 12 * min(self.shape[1], SPARSE_ROW_VALUES)
        return max(1, block_bytes() // size)

    def cut(self, height: int) -> list[slice]:
        """Spans of at most `height` rows: small partitions are joined, and large ones divided evenly."""
        edges = [0]
        for start, stop in pairwise(self.edges):
            if stop - edges[-1] > height and start > edges[-1]:
                edges.append(start)
            if (count := -(-(stop - start) // height)) > 1:
                edges += [start + (stop - start) * piece // count for piece in range(1, count + 1)]
        if edges[-1] < self.size or not self.size:
            edges.append(self.size)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def block(self, span: slice) -> Pending:
        """These rows as one block, sliced and joined from the partitions that hold them."""
        if span.start == span.stop:
            return self.graph.share(Block(self.sample, 0, np.empty(0, object) if self.has_ids else None))
        pieces = []
        for at in range(bisect_right(self.edges, span.start) - 1, bisect_right(self.edges, span.stop - 1)):
            first, size = self.edges[at], self.edges[at + 1] - self.edges[at]
            rows = slice(max(0, span.start - first), min(size, span.stop - first))
            part = self.parts[at]
            pieces.append(part if rows == slice(0, size) else self.graph.add(blocks.slice_block, part, rows))
        return self.graph.add(blocks.join_blocks, *pieces) if len(pieces) > 1 else pieces[0]

    def moments(self, *, between_columns: bool) -> Moments:
        # Each task takes 2ⁿ of the blocks that one machine would use, so the sums round as they do there.
        height = covariance.rows_per_block(self.shape[1], between_columns=between_columns)
        height <<= max(0, (self.most_rows // height).bit_length() - 1)
        cuts = spans(self.size, height) or [slice(0, 0)]
        parts = [self.graph.add(_moments, self.block(span), between_columns) for span in cuts]
        whole: Moments = self.graph.compute([self.graph.reduce(covariance.merged, parts)])[0]
        return whole

    def __getitem__(self, rows: slice) -> Any:
        """A few rows, fetched to the client."""
        numbers = np.arange(*rows.indices(self.size))
        owners = np.searchsorted(self.edges, numbers, "right") - 1
        picks = [self.graph.add(_pick, self.parts[at], numbers[owners == at]) for at in np.unique(owners)]
        return np.concatenate([np.empty((0, self.shape[1])), *self.graph.compute(picks)])


def heights(cuts: Sequence[slice]) -> list[int]:
    return [span.stop - span.start for span in cuts]


def _form(block: Block) -> str:
    return block.rows.form


def _moments(block: Block, between_columns: bool) -> Moments:
    return covariance.moments_of(block.rows.values, between_columns=between_columns)


def _pick(block: Block, numbers: Any) -> Any:
    return as_floats(block.rows.values[numbers - block.first], np.float64)
