"""Search a tree of boxes, nearest box first.

No row in a box is nearer to a query than the box's nearest point, so the formula at that point is a lower
bound. Rounding is monotonic, so the bound holds to the last bit, and ties can be pruned by row number.
"""

import math
from typing import Any, cast

from nearkin.engine.llvm.collectors import NEIGHBORS, NeighborCollector, comes_before
from nearkin.engine.llvm.elementary import float_facts
from nearkin.engine.llvm.folding import DenseWalk, Folding, panel_walk, read_slot
from nearkin.engine.llvm.kernel import INTEGER, INTEGER_ROWS, Blueprint, Parameter
from nearkin.engine.llvm.routine import Routine, low_bits
from nearkin.engine.llvm.values import I64, Array, Operand, Pointer
from nearkin.formula.formula import Structure

FAN_OUT = 32  # rows in a leaf and children of a node: more fill the vectors better, but prune more coarsely
DEEPEST = 128  # the levels that the kernel's stack has room for
# The columns of the table of items, in which the leaves come first and the root last.
FIRST_CHILD, SIZE, FIRST_ROW = range(3)


def box_walk(query: Pointer, box: Pointer, width: Operand) -> DenseWalk:
    """A query against the nearest point of each box. A box's words are the union of its rows'."""

    def cells(slot: Operand, is_word: bool) -> list[tuple[Operand, ...]]:
        x = read_slot(query, slot, is_word).spread(FAN_OUT)
        low, high = (read_slot(box, first + slot, is_word, FAN_OUT) for first in (0, width))
        return [(x, high if is_word else x.at_least(low).at_most(high), low, high)]

    return DenseWalk(cast(Routine, query.code), cells, width, FAN_OUT, extra=lambda _, slot: query[slot])


def lower_bounds(folding: Folding, walk: DenseWalk, is_exact: bool) -> Operand:
    totals = folding.totals(walk)
    bounds = folding.finish(totals, walk)
    if not is_exact:
        bounds *= 1 - max(math.sqrt(float_facts(bounds).eps), 1e-6)  # room for a result in float32
    if folding.structure.rescale:  # a total that overflowed or underflowed bounds nothing
        return folding.is_out_of_range(totals, margin=4).choose(0, bounds)
    return bounds


def descending(structure: Structure, bound: Structure, is_exact: bool) -> Blueprint:
    """Visits at most `budget` leaves for each query; `trail` gets how many, and the last one.

    With a budget of 0 it only finds the nearest leaf.
    """

    def write(
        code: Routine,
        x: Array,
        budget: Operand,
        trail: Array,
        items: Array,
        leaves: Array,
        leaf_rows: Array,
        boxes: Array,
        *rest: Any,
    ) -> None:
        exact, bounding = Folding(code, structure, *rest[:2]), Folding(code, bound, *rest[2:4])
        collector = NeighborCollector(code, *rest[4:])
        width = leaves.width // FAN_OUT
        # For each node on the way down: its children's bounds, the unvisited ones, and its first child.
        all_bounds = code.scratch(exact.element, DEEPEST * FAN_OUT)
        unvisited, first_child = code.scratch(I64, DEEPEST), code.scratch(I64, DEEPEST)

        with code.each(0, x.length) as query:
            record, depth, visits = x.row(query), code.variable(-1), code.variable(0)
            chosen = code.variable(items.length - 1)  # -1 when there is nothing new to visit
            with code.repeat() as only_while:
                item = chosen.get()
                with code.when(item >= leaves.length):
                    depth.set(level := depth.get() + 1)
                    walk = box_walk(record, boxes.row(item - leaves.length), width)
                    (all_bounds + level * FAN_OUT).store(lower_bounds(bounding, walk, is_exact))
                    unvisited[level] = low_bits(items.row(item)[SIZE])
                    first_child[level] = items.row(item)[FIRST_CHILD]
                with code.when(is_leaf := (item >= 0) & (item < leaves.length)):
                    visits.set(visits.get() + 1)
                    trail.row(query)[1] = item
                with code.when(is_leaf & (budget > 0)):
                    walk, facts = panel_walk([record], leaves.row(item), width, FAN_OUT), items.row(item)
                    with exact.if_within(totals := exact.totals(walk), collector.reach(query)):
                        values = exact.value(walk, totals)
                        collector.take(query, facts[FIRST_ROW], values, facts[SIZE], leaf_rows.row(item))

                level = depth.get()
                only_while((level >= 0) & (visits.get() < budget.at_least(1)))
                bounds, limit = (all_bounds + level * FAN_OUT).load(FAN_OUT), collector.limit(query)
                left = unvisited[level] & (bounds <= limit[0].to(exact.element)).as_bits()
                chosen.set(code.integer(-1))
                depth.set(level - left.equals(0).to(I64))
                with code.when(left.differs(0)):
                    least = left.as_lanes(FAN_OUT).choose(bounds, math.inf).reduce(Operand.at_most)
                    lane = (left & bounds.equals(least).as_bits()).lowest_bit()
                    unvisited[level] = left & ~(1 << lane)
                    child = first_child[level] + lane
                    best_case = least.to(limit[0].element), items.row(child)[FIRST_ROW]
                    chosen.set(comes_before(best_case, limit).choose(child, -1))
            trail.row(query)[0] = visits.get()

    records = Parameter(structure.dtype, 2)
    tree = [INTEGER_ROWS, records, INTEGER_ROWS, records]
    formulas = [*Folding.parameters(structure), *Folding.parameters(bound)]
    return [records, INTEGER, INTEGER_ROWS, *tree, *formulas, *NEIGHBORS.parameters], write
