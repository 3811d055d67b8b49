"""Transposition: it packs records into panels, and mirrors symmetric matrices.

A panel holds a fixed number of records column by column, so that one vector load reads the same
column of all of them.
"""

from typing import cast

from nearkin.engine.llvm.kernel import INTEGERS, Blueprint, Parameter
from nearkin.engine.llvm.routine import Routine
from nearkin.engine.llvm.values import Array, Operand, Pointer, bits_in


def transpose(
    code: Routine,
    source: Pointer,
    source_bytes: Operand,
    picks: Pointer,
    has_picks: Operand,
    first: Operand,
    rows: Operand,
    columns: Operand,
    target: Pointer,
    target_bytes: Operand,
) -> None:
    """Copy `rows` rows into the columns of `target`: those from `first` on, in `source` or in `picks`."""
    side = min(8, 8 * code.target.vector_bytes // bits_in(source.element))  # more would need more registers

    def row(position: Operand) -> Pointer:
        chosen = code.variable(first + position)
        with code.when(has_picks):
            chosen.set(picks[first + position])
        return source.plus_bytes(chosen.get() * source_bytes)

    in_blocks = (columns >= side).choose(rows & -side, 0)
    with code.each(0, in_blocks, side) as top:
        sources = [row(top + k) for k in range(side)]
        with code.each(0, columns, side) as wanted:
            left = wanted.at_most(columns - side)  # the last block overlaps the one before
            for k, column in enumerate(_transposed([(start + left).load(side) for start in sources])):
                (target.plus_bytes((left + k) * target_bytes) + top).store(column)
    with code.each(in_blocks, rows) as position:
        cells = row(position)
        with code.each(0, columns) as column:
            target.plus_bytes(column * target_bytes)[position] = cells[column]


def _transposed(rows: list[Operand]) -> list[Operand]:
    side, half = len(rows), len(rows) // 2
    zips = [[lane + offset + side * k for lane in range(half) for k in (0, 1)] for offset in (0, half)]
    for _ in range(side.bit_length() - 1):
        rows = [rows[k].shuffle(order, rows[k + half]) for k in range(half) for order in zips]
    return rows


def pack(
    records: Array, picks: Array | None, first: Operand, count: Operand, panel: Pointer, lanes: int
) -> None:
    """Fill one panel with up to `count` records. Spare lanes get zeros."""
    code = cast(Routine, panel.code)
    with code.when(count < lanes), code.each(0, records.width) as slot:
        (panel + slot * lanes).store(code.constant(0, panel.element).spread(lanes))
    listed = first.like(0) if picks is None else picks.length
    code.call(
        transpose,
        records.data,
        records.row_bytes,
        records.data.view(first.element) if picks is None else picks.data,
        listed > 0,
        first,
        count.at_most(lanes),
        records.width,
        panel,
        first.like(lanes * bits_in(panel.element) // 8),
    )


def transposing(dtype: str) -> Blueprint:
    def write(code: Routine, source: Array, target: Array) -> None:
        zero, no_picks = code.integer(0), source.data.view(source.length.element)
        band = 256  # target rows at a time: more read the source in longer runs, until they outgrow the cache
        with code.each(0, source.width, band) as left:
            code.call(
                transpose,
                source.data + left,
                source.row_bytes,
                no_picks,
                zero > 0,
                zero,
                source.length,
                (source.width - left).at_most(band),
                target.row(left),
                target.row_bytes,
            )

    return [Parameter(dtype, 2)] * 2, write


def packing(dtype: str, lanes: int) -> Blueprint:
    """Packs the records that `picks` lists, a full panel of them into each row of `panels`."""

    def write(code: Routine, records: Array, picks: Array, panels: Array) -> None:
        with code.each(0, panels.length) as number:
            pack(records, picks, number * lanes, code.integer(lanes), panels.row(number), lanes)

    return [Parameter(dtype, 2), INTEGERS, Parameter(dtype, 2)], write
