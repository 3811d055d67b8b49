"""What a kernel keeps of the values that it computes: all, the k best, or those within a radius."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nearkin.engine.llvm.kernel import DOUBLE_ROWS, INTEGER, INTEGER_ROWS, INTEGERS, Blueprint, Parameter
from nearkin.engine.llvm.routine import Routine, low_bits
from nearkin.engine.llvm.values import BOOL, F64, I64, Array, Operand, Pointer

SHORT_LIST = 10  # up to this k, a heap is kept sorted: that mispredicts no branch, but takes k steps a row


@dataclass
class MatrixCollector:
    """Stores every value. With a slant of 1 each row is one shorter, as in a condensed matrix."""

    code: Routine
    out: Array
    offset: Operand
    stride: Operand
    slant: Operand
    first_stored: Operand  # the first query's values for earlier reference rows are left out

    def reach(self, query: Operand) -> None:
        return None

    def take(self, query: Operand, first: Operand, values: Operand, count: Operand) -> None:
        """Receive a query's values for the reference rows from `first` on. `count` lanes are real."""
        row = self.offset + query * self.stride - self.slant * ((query * (query - 1)) >> 1)
        target, values = self.out.data + (row + first), values.to(self.out.data.element)
        skipped = self.first_stored + self.slant * query - first
        with self.code.when(is_whole := (skipped <= 0) & (count >= values.lanes), likely=True):
            target.store(values)
        with self.code.when(~is_whole, likely=False):
            target.store(values, (low_bits(count) & ~low_bits(skipped)).as_lanes(values.lanes))


@dataclass
class NeighborCollector:
    """Keeps what comes before each query's limit, in the order of (distance, row).

    The limit is the first entry of the query's `distances` and `rows`. For the k best these are a
    heap with the worst on top. For a radius they never change, and pairs are appended to `found`.
    Its first row counts the pairs, including those that did not fit.
    """

    code: Routine
    distances: Array
    rows: Array
    excluded: Array
    found: Array
    first_row: Operand

    def limit(self, query: Operand) -> tuple[Operand, Operand]:
        return self.reach(query), self.rows.row(query)[0]

    def reach(self, query: Operand) -> Operand:
        """The largest value that it would keep."""
        return self.distances.row(query)[0]

    def take(
        self, query: Operand, first: Operand, values: Operand, count: Operand, rows: Pointer | None = None
    ) -> None:
        """Like `MatrixCollector.take`. `rows` may give each lane's reference row, none below `first`."""
        code, first = self.code, first + self.first_row
        limit = self.limit(query)[0].to(values.element)
        with code.when((values <= limit).any(), likely=False):
            may_win_ties = first <= self.limit(query)[1]
            hits = may_win_ties.choose((values <= limit).as_bits(), (values < limit).as_bits())
            lanes = code.scratch(values.element, values.lanes)
            lanes.store(values)
            with code.each_bit(hits & low_bits(count)) as lane:
                self._offer(query, lanes[lane].to(F64), first + lane if rows is None else rows[lane])

    def _offer(self, query: Operand, distance: Operand, row: Operand) -> None:
        code = self.code
        with code.when(comes_before((distance, row), self.limit(query)) & row.differs(self.excluded[query])):
            with code.when(self.found.length.equals(0)):
                best = self.distances.row(query), self.rows.row(query), self.rows.width
                with code.when(is_short := self.rows.width <= SHORT_LIST):
                    _insert(code, *best, distance, row)
                with code.when(~is_short):
                    code.call(sift, *best, distance, row)
            with code.when(self.found.length > 0):
                self.found.data[0] = count = self.found[0] + 1
                with code.when(count < self.found.length):
                    for k, field in enumerate((query, row, distance.view(I64))):
                        self.found.row(count)[k] = field


class Keep(NamedTuple):
    """Which collector a kernel ends in: a matrix of this dtype, or with None the nearest rows."""

    matrix_dtype: str | None = None

    @property
    def parameters(self) -> list[Parameter]:
        if self.matrix_dtype:
            return [Parameter(self.matrix_dtype, 1), INTEGER, INTEGER, INTEGER, INTEGER]
        return [DOUBLE_ROWS, INTEGER_ROWS, INTEGERS, INTEGER_ROWS, INTEGER]

    def collector(self, code: Routine, arguments: Sequence[Any]) -> MatrixCollector | NeighborCollector:
        kind = MatrixCollector if self.matrix_dtype else NeighborCollector
        return kind(code, *arguments)


NEIGHBORS = Keep()


def comes_before(first: tuple[Operand, Operand], second: tuple[Operand, Operand]) -> Operand:
    return (first[0] < second[0]) | (first[0].equals(second[0]) & (first[1] < second[1]))


def _insert(
    code: Routine, distances: Pointer, rows: Pointer, size: Operand, distance: Operand, row: Operand
) -> None:
    """Replace the first entry of a list in falling order, and keep it sorted, without branching."""
    has_passed = code.variable(code.constant(1, BOOL))
    with code.each(0, size) as place:
        after = (place + 1).at_most(size - 1)
        passes = (after > place) & comes_before((distance, row), (distances[after], rows[after]))
        for cells, new in ((distances, distance), (rows, row)):
            cells[place] = passes.choose(cells[after], has_passed.get().choose(new, cells[place]))
        has_passed.set(passes)


def sift(
    code: Routine, distances: Pointer, rows: Pointer, size: Operand, distance: Operand, row: Operand
) -> None:
    """Replace the top of a heap."""
    hole = code.variable(0)
    with code.repeat() as only_while:
        only_while((left := hole.get() * 2 + 1) < size)
        right = (left + 1).at_most(size - 1)
        worse = left + comes_before((distances[left], rows[left]), (distances[right], rows[right])).to(I64)
        only_while(comes_before((distance, row), (distances[worse], rows[worse])))
        distances[hole.get()], rows[hole.get()] = distances[worse], rows[worse]
        hole.set(worse)
    distances[hole.get()], rows[hole.get()] = distance, row


def sorting_heaps() -> Blueprint:
    def write(code: Routine, all_distances: Array, all_rows: Array) -> None:
        size = all_rows.width
        is_short = size <= SHORT_LIST  # such a heap is sorted already, and is only reversed
        with (
            code.each(0, all_rows.length) as query,
            code.each(0, is_short.choose(size >> 1, size - 1)) as placed,
        ):
            distances, rows, last = all_distances.row(query), all_rows.row(query), size - 1 - placed
            worst, displaced = is_short.choose(placed, 0), (distances[last], rows[last])
            distances[last], rows[last] = distances[worst], rows[worst]
            distances[worst], rows[worst] = displaced
            with code.when(~is_short):
                code.call(sift, distances, rows, last, *displaced)

    return [DOUBLE_ROWS, INTEGER_ROWS], write


def offering(keep: Keep, is_numbered: bool) -> Blueprint:
    """Hands values that are already computed to a collector, with their row numbers if `is_numbered`."""

    def write(code: Routine, values: Array, rows: Array, *kept: Array | Operand) -> None:
        collector, lanes = keep.collector(code, kept), 8
        with code.each(0, values.length) as query, code.each(0, values.width, lanes) as first:
            count = values.width - first
            some = (values.row(query) + first).load(lanes, low_bits(count).as_lanes(lanes))
            if is_numbered:
                assert isinstance(collector, NeighborCollector)
                collector.take(query, first.like(0), some, count, rows.row(query) + first)
            else:
                collector.take(query, first, some, count)

    return [DOUBLE_ROWS, INTEGER_ROWS, *keep.parameters], write
