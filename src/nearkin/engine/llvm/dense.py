"""The register tile: a few queries against one panel, with every total held in a register."""

from typing import NamedTuple

from nearkin.engine.llvm.collectors import Keep
from nearkin.engine.llvm.folding import DenseWalk, Folding, panel_walk, read_slot
from nearkin.engine.llvm.kernel import INTEGERS, Blueprint, Parameter
from nearkin.engine.llvm.panels import pack
from nearkin.engine.llvm.routine import Routine, low_bits
from nearkin.engine.llvm.target import current
from nearkin.engine.llvm.values import Array, Operand, Pointer
from nearkin.formula.formula import Structure

COSTLY_TERM = 12  # instructions, above which loads no longer matter and a large tile only compiles slowly
ALIGNMENT_ROOM = 16  # spare cells in `space`, so that the panels can start on a cache line


class Tile(NamedTuple):
    rows: int
    lanes: int


def tile_for(structure: Structure, queries: int, references: int) -> Tile:
    """The largest tile whose totals fit in the registers, or a smaller one for a small input."""
    target = current()
    lanes = target.vector_bytes // (8 if structure.dtype == "float64" else 4)
    # A wider tile reuses each query's cell more often, but wastes more lanes on a short reference.
    vectors = 1 if references <= 2 * lanes else 4 if target.registers == 32 or queries <= 3 else 2
    # More totals reuse each load more often, until no registers are left for the cells.
    totals = (24 if target.registers == 32 else 10) // structure.widest_tally
    if structure.term_cost > COSTLY_TERM:
        totals = min(totals, 8 if structure.term_cost < 40 else 4)
    return Tile(1 if queries <= 3 else max(1, min(8, totals // vectors)), vectors * lanes)


def comparing_all(structure: Structure, tile: Tile, keep: Keep) -> Blueprint:
    """All of x against all of y. As many panels of y as fit in `space` are packed at a time."""
    lanes = tile.lanes

    def write(code: Routine, x: Array, y: Array, space: Array, *rest: Array) -> None:
        folding, collector = Folding(code, structure, *rest[:2]), keep.collector(code, rest[2:])
        panels, width = space.data.aligned(), y.width
        block = (space.length - ALIGNMENT_ROOM) // (width.at_least(1) * lanes) * lanes
        total_count = sum(len(tally.folds) for tally in structure.tallies)
        parked = code.scratch(folding.element, tile.rows * total_count * lanes)

        def place(row: Operand | int, position: int) -> Pointer:
            return parked + (row * total_count + position) * lanes

        def fold(strip: list[Pointer], panel: Pointer) -> None:
            """Compute a tile's totals, and park them in memory so that one copy of the finish serves all."""
            earlier: list[list[Operand]] = [[] for _ in strip]
            walk = panel_walk(strip, panel, width, lanes)
            for tally in structure.tallies:
                for row, totals in enumerate(folding.tally(tally, walk, lambda row, k: earlier[row][k])):
                    for position, total in enumerate(totals, len(earlier[row])):
                        place(row, position).store(total)
                    earlier[row] += totals

        with code.each(0, y.length, block) as start:
            count = (y.length - start).at_most(block)
            with code.each(0, count, lanes) as first:
                pack(y, None, start + first, count - first, panels + first * width, lanes)
            with code.each(0, x.length, tile.rows) as top:
                strip = [x.row((top + k).at_most(x.length - 1)) for k in range(tile.rows)]
                with code.each(0, count, lanes) as first:
                    fold(strip, panel := panels + first * width)
                    with code.each(0, (x.length - top).at_most(tile.rows)) as row:
                        totals = [place(row, position).load(lanes) for position in range(total_count)]
                        with folding.if_within(totals, collector.reach(query := top + row)):
                            values = folding.value(panel_walk([x.row(query)], panel, width, lanes), totals)
                            collector.take(query, start + first, values, count - first)

    records, floats = Parameter(structure.dtype, 2), Parameter(structure.dtype, 1)
    return [records, records, floats, *Folding.parameters(structure), *keep.parameters], write


def pairing(structure: Structure, lanes: int) -> Blueprint:
    """Each record of x against one of y. The picks list their rows; empty picks stand for all in order."""

    def write(
        code: Routine,
        x: Array,
        x_picks: Array,
        y: Array,
        y_picks: Array,
        space: Array,
        offsets: Array,
        numbers: Array,
        out: Array,
    ) -> None:
        folding = Folding(code, structure, offsets, numbers)
        x_panel = space.data.aligned()
        y_panel = x_panel + x.width * lanes

        def cells(slot: Operand, is_word: bool) -> list[tuple[Operand, Operand]]:
            return [(read_slot(x_panel, slot, is_word, lanes), read_slot(y_panel, slot, is_word, lanes))]

        def extra(_: int, slot: Operand) -> Operand:
            return read_slot(x_panel, slot, False, lanes)

        with code.each(0, out.length, lanes) as first:
            count = out.length - first
            if lanes == 1:  # a record is its own panel
                x_panel, y_panel = x.row(first), y.row(first)
            else:
                pack(x, x_picks, first, count, x_panel, lanes)
                pack(y, y_picks, first, count, y_panel, lanes)
            values = folding.value(DenseWalk(code, cells, y.width, lanes, extra=extra))
            (out.data + first).store(values, low_bits(count).as_lanes(lanes) if lanes > 1 else None)

    records, floats = Parameter(structure.dtype, 2), Parameter(structure.dtype, 1)
    return [records, INTEGERS, records, INTEGERS, floats, *Folding.parameters(structure), floats], write
