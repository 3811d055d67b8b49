"""The two loops of building a tree that NumPy does slowly."""

import math
import operator

from nearkin.engine.llvm.descent import FAN_OUT
from nearkin.engine.llvm.folding import read_slot
from nearkin.engine.llvm.kernel import INTEGER, INTEGER_ROWS, INTEGERS, Blueprint, Parameter
from nearkin.engine.llvm.routine import Routine
from nearkin.engine.llvm.values import I64, Array, Operand


def partitioning(dtype: str) -> Blueprint:
    """Within each span of `order`, move the rows that reach a threshold to the back, keeping their order.

    A span is (start, stop, slot); the kernel replaces its slot with where the back begins.
    """

    def write(
        code: Routine, records: Array, order: Array, spare: Array, spans: Array, thresholds: Array
    ) -> None:
        with code.each(0, spans.length) as number:
            start, stop, slot = (spans.row(number)[k] for k in range(3))
            threshold, front = thresholds[number], code.variable(start)
            with code.each(start, stop) as position:
                row, kept = order[position], front.get()
                order.data[kept] = spare.data[start + position - kept] = row
                front.set(kept + (~(records.row(row)[slot] >= threshold)).to(I64))
            with code.each(front.get(), stop) as position:
                order.data[position] = spare[start + position - front.get()]
            spans.row(number)[2] = front.get()

    return [Parameter(dtype, 2), INTEGERS, INTEGERS, INTEGER_ROWS, Parameter(dtype, 1)], write


def enclosing(dtype: str) -> Blueprint:
    """The corners of the box around each panel. A column with a gap gets NaN, and words get their union."""

    def write(
        code: Routine,
        lows: Array,
        highs: Array,
        first_word: Operand,
        last_word: Operand,
        low: Array,
        high: Array,
    ) -> None:
        with code.each(0, low.length) as box:
            with code.each(0, low.width) as slot:
                for panels, corner, fold in ((lows, low, Operand.at_most), (highs, high, Operand.at_least)):
                    cells = read_slot(panels.row(box), slot, False, FAN_OUT)
                    corner.row(box)[slot] = cells.differs(cells).any().choose(math.nan, cells.reduce(fold))
            with code.each(first_word, last_word) as slot:
                union = read_slot(highs.row(box), slot, True, FAN_OUT).reduce(operator.or_)
                high.row(box).view(union.element)[slot] = union

    records = Parameter(dtype, 2)
    return [records, records, INTEGER, INTEGER, records, records], write
