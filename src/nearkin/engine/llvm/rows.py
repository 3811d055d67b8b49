"""Kernels that make one pass along each row: find bad cells, normalise, round to bytes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from nearkin.engine.llvm.elementary import float_facts, nearest_integer
from nearkin.engine.llvm.kernel import INTEGER, INTEGERS, Blueprint, Parameter
from nearkin.engine.llvm.routine import Routine, low_bits
from nearkin.engine.llvm.values import F32, F64, I8, I32, Array, Operand, word_for

LANES = 16
QUERY_OFFSET = 128  # dot-product instructions multiply unsigned bytes by signed ones
# From the first column of a stretch, and the mask of its lanes if it is ragged, to values.
Stretch = Callable[[Operand, Operand | None], Sequence[Operand]]


def along(code: Routine, width: Operand, body: Callable[[Operand, Operand | None], object]) -> None:
    whole = width & -LANES
    with code.each(0, whole, LANES) as first:
        body(first, None)
    with code.when(whole < width):
        body(whole, low_bits(width - whole).as_lanes(LANES))


def reduce_along(
    code: Routine,
    width: Operand,
    terms: Stretch,
    starts: Sequence[Operand],
    fold: Callable[[Operand, Operand], Operand],
) -> list[Operand]:
    """Fold each term over a row, in an order that depends only on the row's length."""
    totals = [code.variable(start.spread(LANES)) for start in starts]

    def add(first: Operand, mask: Operand | None) -> None:
        for total, term in zip(totals, terms(first, mask), strict=True):
            folded = fold(total.get(), term)
            total.set(folded if mask is None else mask.choose(folded, total.get()))

    along(code, width, add)
    return [total.get().reduce(fold) for total in totals]


def finding_non_finite(dtype: str) -> Blueprint:
    """Sets `found` if any cell is NaN or infinite: as integers, their sizes are above all others."""

    def write(code: Routine, x: Array, found: Array) -> None:
        word = word_for(x.data.element)
        largest = code.variable(code.constant(0, word).spread(LANES))

        def look(cells: Operand) -> None:
            largest.set(largest.get().at_least(abs(cells).view(word)))

        with code.each(0, x.length) as position:
            along(code, x.width, lambda first, mask: look((x.row(position) + first).load(LANES, mask)))
        found.data[0] = (~(largest.get().view(x.data.element) < math.inf)).any().to(found.data.element)

    return [Parameter(dtype, 2), INTEGERS], write


def normalizing(dtype: str, is_centred: bool, is_weighted: bool) -> Blueprint:
    """Scale each row to length 1, after taking off its mean if asked.

    A last column marks rows that have no direction: it holds their one value, and otherwise infinity.
    """

    def write(code: Routine, x: Array, weights: Array, total_weight: Array, out: Array) -> None:
        zero, width = code.constant(0, x.data.element), x.width
        facts, word = float_facts(zero), word_for(zero.element)

        with code.each(0, x.length) as position:
            source, target = x.row(position), out.row(position)

            def summed(term: Callable[[Operand], Operand]) -> Operand:
                def terms(first: Operand, mask: Operand | None) -> list[Operand]:
                    value = term((source + first).load(LANES, mask))
                    return [value * (weights.data + first).load(LANES, mask) if is_weighted else value]

                return reduce_along(code, width, terms, [zero], Operand.__add__)[0]

            # Measured from its first cell, a constant row is exactly 0, and a large offset is harmless.
            origin = source[0] if is_centred else zero
            shrink, mean, squares = (code.variable(zero.like(start)) for start in (1, 0, 0))

            def centred(cells: Operand) -> Operand:
                scaled = cells * shrink.get()
                return scaled - origin * shrink.get() - mean.get() if is_centred else scaled

            with code.each(0, 2) as attempt, code.when(attempt.equals(0) | ~_is_safe(squares.get())):
                with code.when(attempt > 0, likely=False):
                    (largest,) = reduce_along(
                        code,
                        width,
                        lambda k, mask: [abs((source + k).load(LANES, mask))],
                        [zero],
                        Operand.at_least,
                    )
                    power = largest.at_least(float(facts.tiny)).view(word) & (-1 << facts.nmant)
                    shrink.set(1 / power.view(zero.element))
                if is_centred:
                    mean.set(zero)
                    mean.set(summed(centred) / total_weight[0])
                squares.set(summed(lambda cells: (value := centred(cells)) * value))

            is_flat = squares.get().equals(0)
            factor = is_flat.choose(0, 1 / squares.get().call("sqrt"))
            along(
                code,
                width,
                lambda k, mask: (target + k).store(centred((source + k).load(LANES, mask)) * factor, mask),
            )
            target[width] = is_flat.choose(origin, math.inf)

    floats = Parameter(dtype, 1)
    return [Parameter(dtype, 2), floats, floats, Parameter(dtype, 2)], write


def _is_safe(squares: Operand) -> Operand:
    facts = float_facts(squares)
    return (squares > float(facts.tiny / facts.eps)) & (squares < math.inf)


def rounding_to_bytes(dtype: str) -> Blueprint:
    """Write (row - centre) * stretch as whole steps in one byte each, plus `offset`.

    The last three floats of each output row are the step; what a query's offset adds to a product with it;
    and a blend, by `shares`, of the rounded row's squared length, its squared error, and 1.
    """

    def write(
        code: Routine, x: Array, centre: Array, stretch: Array, shares: Array, offset: Operand, out: Array
    ) -> None:
        zero, width = code.constant(0, F64), centre.length
        with code.each(0, x.length) as position:
            source, target = x.row(position), out.row(position)

            def cells(first: Operand, mask: Operand | None) -> Operand:
                moved = (source + first).load(LANES, mask).to(F64) - (centre.data + first).load(LANES, mask)
                return moved * (stretch.data + first).load(LANES, mask)

            (largest,) = reduce_along(
                code, width, lambda k, mask: [abs(cells(k, mask))], [zero], Operand.at_least
            )
            step = (largest / 127).to(F32).to(F64).at_least(1e-12)
            per_step = 1 / step

            def rounded(first: Operand, mask: Operand | None) -> list[Operand]:
                steps = nearest_integer((exact := cells(first, mask)) * per_step).at_least(-127).at_most(127)
                (target.view(I8) + first).store((steps.to(I32) + offset.to(I32)).to(I8), mask)
                return [steps * steps, (error := exact - steps * step) * error, steps]

            squares, errors, total = reduce_along(code, width, rounded, [zero] * 3, Operand.__add__)
            blend = squares * step * step * shares[0] + errors * shares[1] + shares[2]
            for k, note in enumerate((step, total * QUERY_OFFSET, blend)):
                target[out.width - 3 + k] = note.to(F32)

    doubles = Parameter("float64", 1)
    return [Parameter(dtype, 2), doubles, doubles, doubles, INTEGER, Parameter("float32", 2)], write
