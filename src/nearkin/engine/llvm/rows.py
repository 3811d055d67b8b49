"""Kernels that make one pass along each row: find bad cells, normalise, round to bytes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nearkin.engine.llvm.elementary import least_safe, nearest_integer, power_of_two_below
from nearkin.engine.llvm.kernel import DOUBLES, INTEGER, INTEGERS, Blueprint, Parameter
from nearkin.engine.llvm.routine import Routine, low_bits
from nearkin.engine.llvm.values import F32, F64, I8, I32, Array, Operand, Operator, Pointer, word_for

LANES = 16  # more suit long rows, and fewer short ones; it sets the order of sums, so all CPUs share it
QUERY_OFFSET = 128  # dot-product instructions multiply unsigned bytes by signed ones


class Part(NamedTuple):
    """`LANES` columns from `first` on. The last part of a row has a mask of the columns that exist."""

    first: Operand
    mask: Operand | None = None

    def of(self, row: Pointer) -> Operand:
        return (row + self.first).load(LANES, self.mask)


def along(code: Routine, width: Operand, body: Callable[[Part], object]) -> None:
    whole = width & -LANES
    with code.each(0, whole, LANES) as first:
        body(Part(first))
    with code.when(whole < width):
        body(Part(whole, low_bits(width - whole).as_lanes(LANES)))


def reduce_along(
    code: Routine, width: Operand, terms: Callable[[Part], Any], starts: list[Operand], fold: Operator
) -> list[Operand]:
    """Fold each term over a row, in an order that depends only on the row's length."""
    totals = [code.variable(start.spread(LANES)) for start in starts]

    def add(part: Part) -> None:
        for total, term in zip(totals, terms(part), strict=True):
            folded = fold(total.get(), term)
            total.set(folded if part.mask is None else part.mask.choose(folded, total.get()))

    along(code, width, add)
    return [total.get().reduce(fold) for total in totals]


def finding_non_finite(dtype: str) -> Blueprint:
    """Sets `found` if any cell is NaN or infinite. Read as integers, their sizes are above all others."""

    def write(code: Routine, x: Array, found: Array) -> None:
        word = word_for(x.data.element)
        largest = code.variable(code.constant(0, word).spread(LANES))

        def look(cells: Operand) -> None:
            largest.set(largest.get().at_least(abs(cells).view(word)))

        with code.each(0, x.length) as position:
            along(code, x.width, lambda part: look(part.of(x.row(position))))
        found.data[0] = (~(largest.get().view(x.data.element) < math.inf)).any().to(found.data.element)

    return [Parameter(dtype, 2), INTEGERS], write


def normalizing(dtype: str, is_centred: bool, is_weighted: bool) -> Blueprint:
    """Scale each row to length 1, after taking off its mean if asked.

    A last column marks rows that have no direction: it holds their one value, and otherwise infinity.
    """

    def write(code: Routine, x: Array, weights: Array, total_weight: Array, out: Array) -> None:
        zero, width = code.constant(0, x.data.element), x.width
        with code.each(0, x.length) as position:
            source, target = x.row(position), out.row(position)
            # Measured from its first cell, a constant row is exactly 0, and a large offset is harmless.
            origin = source[0] if is_centred else zero
            shrink, mean, squares = (code.variable(zero.like(start)) for start in (1, 0, 0))

            def centred(part: Part) -> Operand:
                scaled = part.of(source) * shrink.get()
                return scaled - origin * shrink.get() - mean.get() if is_centred else scaled

            def summed(term: Callable[[Part], Operand]) -> Operand:
                def terms(part: Part) -> list[Operand]:
                    return [term(part) * part.of(weights.data) if is_weighted else term(part)]

                return reduce_along(code, width, terms, [zero], Operand.__add__)[0]

            # If the squares overflow or underflow, a second attempt scales the row first.
            with code.each(0, 2) as attempt, code.when(attempt.equals(0) | ~_is_safe(squares.get())):
                with code.when(attempt > 0, likely=False):
                    largest = _largest(code, width, lambda part: part.of(source), zero)
                    shrink.set(1 / power_of_two_below(largest))
                if is_centred:
                    mean.set(zero)
                    mean.set(summed(centred) / total_weight[0])
                squares.set(summed(lambda part: (value := centred(part)) * value))

            is_zero = squares.get().equals(0)
            factor = is_zero.choose(0, 1 / squares.get().call("sqrt"))
            along(code, width, lambda part: (target + part.first).store(centred(part) * factor, part.mask))
            target[width] = is_zero.choose(origin, math.inf)

    floats = Parameter(dtype, 1)
    return [Parameter(dtype, 2), floats, floats, Parameter(dtype, 2)], write


def _largest(code: Routine, width: Operand, cells: Callable[[Part], Operand], zero: Operand) -> Operand:
    return reduce_along(code, width, lambda part: [abs(cells(part))], [zero], Operand.at_least)[0]


def _is_safe(squares: Operand) -> Operand:
    return (squares > least_safe(squares)) & (squares < math.inf)


def rounding_to_bytes(dtype: str) -> Blueprint:
    """Round (row - centre) * stretch to whole steps, and write each as one byte, plus `offset`.

    Three notes end each output row: the size of its step; what a query's offset adds to a product with it;
    and the sum of its squared length, its squared rounding error and 1, each times one of the `factors`.
    """

    def write(
        code: Routine, x: Array, centre: Array, stretch: Array, factors: Array, offset: Operand, out: Array
    ) -> None:
        zero, width = code.constant(0, F64), centre.length
        with code.each(0, x.length) as position:
            source, target = x.row(position), out.row(position)

            def cells(part: Part) -> Operand:
                return (part.of(source).to(F64) - part.of(centre.data)) * part.of(stretch.data)

            step = (_largest(code, width, cells, zero) / 127).to(F32).to(F64).at_least(1e-12)  # never 0
            per_step = 1 / step

            def rounded(part: Part) -> list[Operand]:
                steps = nearest_integer((exact := cells(part)) * per_step).at_least(-127).at_most(127)
                (target.view(I8) + part.first).store((steps.to(I32) + offset.to(I32)).to(I8), part.mask)
                return [steps * steps, (error := exact - steps * step) * error, steps]

            squares, errors, total = reduce_along(code, width, rounded, [zero] * 3, Operand.__add__)
            blend = squares * step * step * factors[0] + errors * factors[1] + factors[2]
            for k, note in enumerate((step, total * QUERY_OFFSET, blend)):
                target[out.width - 3 + k] = note.to(F32)

    return [Parameter(dtype, 2), DOUBLES, DOUBLES, DOUBLES, INTEGER, Parameter("float32", 2)], write
