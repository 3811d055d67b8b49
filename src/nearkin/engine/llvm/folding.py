"""Write the instructions of a traced formula. A driver's `Walk` says where the cells come from."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, cast

from nearkin.engine.llvm.elementary import float_facts, least_safe, power_of_two_below
from nearkin.engine.llvm.evaluator import Evaluator, count_to_float
from nearkin.engine.llvm.kernel import INTEGERS, Parameter
from nearkin.engine.llvm.routine import Routine
from nearkin.engine.llvm.values import TYPES, Array, Operand, Pointer, word_for
from nearkin.formula.formula import OFFSETS_PER_SWEEP, Structure, TracedSweep, TracedTally
from nearkin.formula.operations import IDENTITY, INTEGER_TERMS, Node

ROOT_OF_TOTAL = ("multiply", ("sqrt", ("total", 0)), ("scale", 0))

# From a slot of the records, and whether it holds a word, to its (x, y) for each row of the tile.
# Against a box, y is the point nearest to x, and the box's low and high end follow.
CellReader = Callable[[Operand, bool], Sequence[tuple[Operand, ...]]]
ExtraReader = Callable[[int, Operand], Operand]  # from a row of the tile and a slot, to that query's extra
Earlier = Callable[[int, int], Operand]  # from a row of the tile and a position, to a finished total
Adjustment = Callable[[Operand, Operand], tuple[Operand, Operand]]


class Step(NamedTuple):
    column: Operand
    cells: CellReader
    extra: ExtraReader | None = None


class Walk(Protocol):
    """A way through the columns of `rows` by `lanes` pairs."""

    rows: int
    lanes: int

    def columns(self, count: Operand) -> AbstractContextManager[Step]: ...
    def note(self, from_end: int) -> tuple[Operand, ...]: ...


@dataclass
class DenseWalk:
    """Every column in order."""

    code: Routine
    cells: CellReader
    width: Operand
    lanes: int
    rows: int = 1
    extra: ExtraReader | None = None

    @contextmanager
    def columns(self, count: Operand) -> Iterator[Step]:
        with self.code.each(0, count) as column:
            yield Step(column, self.cells, self.extra)

    def note(self, from_end: int) -> tuple[Operand, ...]:
        return self.cells(self.width - from_end, False)[0]


def read_slot(records: Pointer, slot: Operand, is_word: bool, lanes: int = 1) -> Operand:
    """One slot of a record, or of a panel of `lanes` records."""
    cells = records + slot * lanes
    return (cells.view(word_for(cells.element)) if is_word else cells).load(lanes)


def panel_walk(rows: Sequence[Pointer], panel: Pointer, width: Operand, lanes: int) -> DenseWalk:
    """A few records, each against all the records of a panel."""

    def cells(slot: Operand, is_word: bool) -> list[tuple[Operand, Operand]]:
        y = read_slot(panel, slot, is_word, lanes)
        return [(read_slot(row, slot, is_word).spread(lanes), y) for row in rows]

    return DenseWalk(
        cast(Routine, panel.code), cells, width, lanes, len(rows), lambda row, slot: rows[row][slot]
    )


class Folding:
    """Writes the folds and the finish of one formula."""

    @staticmethod
    def parameters(structure: Structure) -> list[Parameter]:
        return [INTEGERS, Parameter(structure.dtype, 1)]

    def __init__(self, code: Routine, structure: Structure, offsets: Array, numbers: Array) -> None:
        self.code, self.structure, self.offsets, self.numbers = code, structure, offsets, numbers
        self.element = TYPES[structure.dtype]
        firsts = (OFFSETS_PER_SWEEP * sweep.position for sweep in structure.sweeps)
        self.sweep_offsets = [[offsets[first + k] for k in range(OFFSETS_PER_SWEEP)] for first in firsts]

    def evaluator(self, leaf: Callable[[Node], Operand], lanes: int) -> Evaluator:
        def any_leaf(node: Node) -> Operand:
            if node[0] == "literal":
                return self.code.constant(float(node[1]), self.element)
            return self.numbers[node[1]] if node[0] == "constant" else leaf(node)

        return Evaluator(any_leaf, self.element, lanes)

    def term_evaluators(
        self, sweep: TracedSweep, step: Step, rows: int, lanes: int, earlier: Earlier | None = None
    ) -> list[Evaluator]:
        """An evaluator of this step's terms for each row of the tile. They share what they load."""
        start, count, first_coefficient, first_mask, first_extra = self.sweep_offsets[sweep.position]
        planes: dict[int, Sequence[tuple[Operand, ...]]] = {}

        def cells(place: Operand) -> Sequence[tuple[Operand, ...]]:
            slot = self.offsets[first_mask + 2 * place] if sweep.has_masks else place
            return step.cells(start + slot, sweep.holds_words)

        def leaf(row: int, node: Node) -> Operand:
            name, plane = node
            if name == "total":
                assert earlier is not None
                return earlier(row, plane)
            if name == "coefficient":
                return self.numbers[first_coefficient + count * plane + step.column]
            if name == "mask":
                mask = self.offsets[first_mask + 2 * (count * plane + step.column) + 1]
                return mask.to(word_for(self.element))
            if name == "extra":
                assert step.extra is not None
                return step.extra(row, first_extra + step.column)
            if plane not in planes:
                planes[plane] = cells(count * plane + step.column)
            return planes[plane][row][("x", "y", "low", "high").index(name)]

        return [self.evaluator(partial(leaf, row), lanes) for row in range(rows)]

    def tally(
        self, tally: TracedTally, walk: Walk, earlier: Earlier | None = None, adjust: Adjustment | None = None
    ) -> list[list[Operand]]:
        """For each row of the tile, its totals."""
        code, starts = self.code, []
        for fold, term in zip(tally.folds, tally.sweeps[0].terms, strict=True):
            element = word_for(self.element) if term[0] in INTEGER_TERMS else self.element
            starts.append(code.constant(IDENTITY[fold], element))
        totals = [[code.variable(start.spread(walk.lanes)) for start in starts] for _ in range(walk.rows)]
        for sweep in tally.sweeps:
            with walk.columns(self.sweep_offsets[sweep.position][1]) as step:
                seen = _adjusted(step, adjust) if adjust else step
                evaluators = self.term_evaluators(sweep, seen, walk.rows, walk.lanes, earlier)
                for evaluator, of_row in zip(evaluators, totals, strict=True):
                    for fold, term, total in zip(tally.folds, sweep.terms, of_row, strict=True):
                        # Weighted bit counts stay unfused, so that Python can repeat their sum exactly.
                        total.set(evaluator.fold(fold, total.get(), term, fuse=not sweep.holds_words))
        return [[count_to_float(total.get(), self.element) for total in of_row] for of_row in totals]

    def totals(self, walk: Walk) -> list[Operand]:
        totals: list[Operand] = []
        for tally in self.structure.tallies:
            totals.extend(self.tally(tally, walk, lambda row, position: totals[position])[0])
        return totals

    def finish(self, totals: Sequence[Operand], walk: Walk, scale: Operand | None = None) -> Operand:
        def leaf(node: Node) -> Operand:
            name, position = node
            if name == "scale":
                return self.code.constant(1, self.element) if scale is None else scale
            if name == "total":
                return totals[position]
            return walk.note(self.structure.notes - position)[int(name == "y")]

        return self.evaluator(leaf, walk.lanes).number(self.structure.finish)

    def is_out_of_range(self, totals: Sequence[Operand], margin: float = 1) -> Operand:
        """Whether the first tally may have overflowed, or lost digits to underflow."""
        first, *others = totals[: len(self.structure.tallies[0].folds)]
        size = sum(map(abs, others), abs(first)) if others else first
        return ~((size >= least_safe(size) * margin) & (size <= float(float_facts(size).max) / 4 / margin))

    def if_within(self, totals: Sequence[Operand], reach: Operand | None) -> AbstractContextManager[None]:
        """For a formula that ends in a slow square root, skip the block if no lane can be within `reach`."""
        if reach is None or self.structure.finish != ROOT_OF_TOTAL:
            return nullcontext()
        square = (reach * reach * (1 + 8 * float(float_facts(totals[0]).eps))).to(self.element)
        is_near = totals[0] <= square.at_least(least_safe(square))
        return self.code.when((is_near | totals[0].equals(math.inf)).any(), likely=False)

    def value(self, walk: Walk, totals: Sequence[Operand] | None = None) -> Operand:
        """The formula's value for a one-row walk, rescaled in the lanes that need it."""
        code, totals = self.code, self.totals(walk) if totals is None else totals
        if not self.structure.rescale:
            return self.finish(totals, walk)
        first = self.structure.tallies[0]
        results = [code.variable(total) for total in totals]
        scales = code.variable(totals[0].like(1))
        with code.when((is_doubtful := self.is_out_of_range(totals)).any(), likely=False):
            scale = self._largest(first, walk)
            is_doubtful &= (scale > 0) & (scale < math.inf)
            with code.when(is_doubtful.any(), likely=False):
                scale, adjust = self._rescaling(is_doubtful.choose(scale, 1))
                scales.set(scale)
                for result, careful in zip(results, self.tally(first, walk, adjust=adjust)[0], strict=False):
                    result.set(is_doubtful.choose(careful, result.get()))
        return self.finish([result.get() for result in results], walk, scales.get())

    def _largest(self, tally: TracedTally, walk: Walk) -> Operand:
        largest = self.code.variable(self.code.constant(0, self.element).spread(walk.lanes))
        for sweep in tally.sweeps:
            start, count, *_ = self.sweep_offsets[sweep.position]
            with walk.columns(count) as step:
                x, y = step.cells(start + step.column, False)[0]
                size = abs(x - y) if self.structure.rescale == "differences" else abs(x).at_least(abs(y))
                largest.set(size.at_least(largest.get()))
        return largest.get()

    def _rescaling(self, largest: Operand) -> tuple[Operand, Adjustment]:
        if self.structure.rescale == "differences":
            return largest, lambda x, y: ((x - y) / largest, x.like(0))
        scale = power_of_two_below(largest)  # dividing exactly keeps the differences of near values
        return scale, lambda x, y: (x / scale, y / scale)


def _adjusted(step: Step, adjust: Adjustment) -> Step:
    return Step(step.column, lambda slot, is_word: [adjust(*pair) for pair in step.cells(slot, is_word)])
