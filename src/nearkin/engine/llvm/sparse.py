"""Kernels for sparse rows, whose time follows the stored values.

A sum over two rows is what each adds alone, plus a correction for every column that both store, which
an inverted index finds. Where that sum cancels or overflows, the two rows are merged column by column.
"""

import functools
import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from nearkin.engine.llvm.collectors import Keep
from nearkin.engine.llvm.folding import CellReader, DenseWalk, Folding, Step
from nearkin.engine.llvm.kernel import DOUBLE_ROWS, DOUBLES, INTEGERS, Blueprint
from nearkin.engine.llvm.routine import Routine, low_bits
from nearkin.engine.llvm.values import F64, I64, Array, Operand
from nearkin.formula.formula import Structure

LANES = 16  # reference rows finished at once: more fill wide vectors, but need more registers
# A sum this many times smaller than its parts is redone by merging. Higher merges less, and loses more bits.
TOLERATED_CANCELLATION = 8


class Compressed(NamedTuple):
    """Compressed rows or columns. `positions` and `values` have at least one entry."""

    starts: Array
    positions: Array
    values: Array


COMPRESSED = [INTEGERS, INTEGERS, DOUBLES]


@dataclass
class MergeWalk:
    """The columns that either of two rows stores, and then one that neither does, if there is one."""

    code: Routine
    lists: tuple[Compressed, Compressed]
    notes: tuple[Array, Array]
    pair: tuple[Operand, Operand]
    rows: int = 1
    lanes: int = 1

    @contextmanager
    def columns(self, count: Operand) -> Iterator[Step]:
        code, sides = self.code, list(zip(self.lists, self.pair, strict=True))
        cursors = [code.variable(lists.starts[row]) for lists, row in sides]
        ends = [lists.starts[row + 1] for lists, row in sides]
        steps = code.variable(0)
        with code.repeat() as only_while:
            only_while(steps.get() < count)
            # A row that has run out reads entry 0, and then ignores it.
            entries = [
                (cursor.get() < end).choose(cursor.get(), 0)
                for cursor, end in zip(cursors, ends, strict=True)
            ]
            heads = [
                (cursor.get() < end).choose(lists.positions[entry], count)
                for lists, cursor, entry, end in zip(self.lists, cursors, entries, ends, strict=True)
            ]
            column, cells = heads[0].at_most(heads[1]), []
            for lists, cursor, entry, head in zip(self.lists, cursors, entries, heads, strict=True):
                is_stored = head.equals(column) & (column < count)
                cells.append(is_stored.choose(lists.values[entry], 0))
                cursor.set(cursor.get() + is_stored.to(I64))
            yield Step(column.at_most(count - 1), lambda slot, is_word: [(cells[0], cells[1])])
            steps.set((column < count).choose(steps.get() + 1, count))

    def note(self, from_end: int) -> tuple[Operand, ...]:
        sides = zip(self.notes, self.pair, strict=True)
        return tuple(notes.row(notes.length - from_end)[row] for notes, row in sides)


def comparing_all(structure: Structure, keep: Keep) -> Blueprint:
    """Queries against all of y. The summaries are those of `SparseRecords.summary`."""
    (tally,) = structure.tallies
    only_sums = set(tally.folds) == {"add"}

    def write(code: Routine, *arguments: Array) -> None:
        x, y, inverted = (Compressed(*arguments[k : k + 3]) for k in (0, 3, 6))
        x_lists, x_summary, y_summary, shared, offsets, numbers, *kept = arguments[9:]
        folding, collector = Folding(code, structure, offsets, numbers), keep.collector(code, kept)
        zero, references = code.constant(0, F64), y.starts.length - 1

        def terms(column: Operand, left: Operand, right: Operand) -> list[Operand]:
            step = Step(column, lambda slot, is_word: [(left, right)])
            (evaluator,) = folding.term_evaluators(tally.sweeps[0], step, 1, 1)
            return [evaluator.number(term) for term in tally.sweeps[0].terms]

        def correct_shared_columns(query: Operand) -> None:
            with code.each(x.starts[query], x.starts[query + 1]) as entry:
                column, left, listed = x.positions[entry], x.values[entry], x_lists[entry]
                left_alone = terms(column, left, zero)
                with code.each(inverted.starts[listed], inverted.starts[listed + 1]) as other:
                    row, right = inverted.positions[other], inverted.values[other]
                    both, right_alone = terms(column, left, right), terms(column, zero, right)
                    for k in range(len(both)):
                        shared.row(k)[row] += both[k] - (left_alone[k] + right_alone[k])

        def summaries(query: Operand, first: Operand) -> CellReader:
            return lambda k, is_word: [(x_summary.row(k)[query], (y_summary.row(k) + first).load(LANES))]

        with code.each(0, x.starts.length - 1) as query:
            if only_sums:
                correct_shared_columns(query)
            with code.each(0, references, LANES) as first:
                summary, totals, doubts = summaries(query, first), [], []
                for k in range(len(tally.folds)):
                    ((left, right),) = summary(code.integer(k), False)
                    totals.append(left + right + (shared.row(k) + first).load(LANES))
                    (shared.row(k) + first).store(zero.spread(LANES))
                    size = abs(totals[-1])
                    keeps_digits = size * TOLERATED_CANCELLATION >= abs(left) + abs(right)
                    doubts.append(~(keeps_digits & (size < math.inf)))
                if structure.rescale:
                    doubts.append(folding.is_out_of_range(totals))
                values = code.scratch(F64, LANES)
                values.store(folding.finish(totals, DenseWalk(code, summary, y_summary.length, LANES)))
                to_merge = low_bits(references - first)
                if only_sums:
                    to_merge &= functools.reduce(operator.or_, doubts).as_bits()
                with code.each_bit(to_merge & (2**LANES - 1)) as lane:
                    walk = MergeWalk(code, (x, y), (x_summary, y_summary), (query, first + lane))
                    values[lane] = folding.value(walk)
                collector.take(query, first, values.load(LANES), references - first)

    inputs = [*COMPRESSED * 3, INTEGERS, *[DOUBLE_ROWS] * 3]
    return [*inputs, *Folding.parameters(structure), *keep.parameters], write


def pairing(structure: Structure) -> Blueprint:
    def write(code: Routine, *arguments: Array) -> None:
        lists = Compressed(*arguments[:3]), Compressed(*arguments[3:6])
        x_notes, y_notes, x_picks, y_picks, offsets, numbers, out = arguments[6:]
        folding = Folding(code, structure, offsets, numbers)
        with code.each(0, out.length) as k:
            out.data[k] = folding.value(MergeWalk(code, lists, (x_notes, y_notes), (x_picks[k], y_picks[k])))

    inputs = [*COMPRESSED * 2, DOUBLE_ROWS, DOUBLE_ROWS, INTEGERS, INTEGERS]
    return [*inputs, *Folding.parameters(structure), DOUBLES], write
