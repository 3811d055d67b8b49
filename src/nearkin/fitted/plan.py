"""A plan is what the engine needs for one form of input: how to make records, and how to compare them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Selection, spans
from nearkin.base.faults import Fault, announce
from nearkin.base.threads import Work
from nearkin.engine.blocks import BlockRule, Rule
from nearkin.engine.records import LazyRecords, Records
from nearkin.formula.bounds import Boxes, Squares
from nearkin.formula.formula import Formula
from nearkin.formula.trace import to_single
from nearkin.inputs.arrays import CELLS_PER_BLOCK, as_floats, is_sparse
from nearkin.inputs.rows import Rows


@dataclass(frozen=True, eq=False)
class Plan:
    rule: Rule
    # From a block of rows to their records; None if rows of the rule's dtype are records already.
    make_records: Callable[[Any], Any] | None
    record_form: Hashable  # plans with the same one can use each other's records
    ranking: Formula | None = None  # the rule without its `then`, which would make far rows tie
    counting: Formula | None = None  # the number of columns compared, where that varies
    is_one_piece: bool = False  # its records are no array of floats, so all are made at once
    boxes: Boxes | None = None
    squares: Squares | None = None
    is_constant: Callable[[Any], NDArray[np.bool_]] | None = None  # the rows that have no defined value
    with_extras: Callable[[Any], Any] | None = None  # from records to those of queries, if they differ

    @property
    def for_queries(self) -> Plan:
        """The plan that makes the records of a pair's first side. It is this one, unless they have extras."""
        assert not (self.with_extras and self.make_records)
        return replace(self, make_records=self.with_extras, with_extras=None) if self.with_extras else self

    def rounded_to_single(self) -> Plan:
        """Round float64 work to float32, so that neighbours are ordered by the distances reported."""
        if isinstance(self.rule, BlockRule):
            compare = self.rule.function
            return replace(self, rule=replace(self.rule, function=lambda x, y: to_single(compare(x, y))))
        if self.rule.dtype == "float32":
            return self
        boxes = self.boxes
        if boxes and boxes.bound and boxes.is_exact:
            boxes = boxes._replace(bound=_in_single(boxes.bound))
        return replace(self, rule=_in_single(self.rule), boxes=boxes)


def _in_single(formula: Formula) -> Formula:
    return replace(formula, finish=lambda pair: to_single(formula.finish(pair)))


class RecordMaker:
    """Makes a plan's records for some rows, and lists the constant rows that have no value."""

    def __init__(self, plan: Plan, rows: Rows) -> None:
        self.plan, self.rows = plan, rows
        self.constant_rows: set[int] = set()

    def block(self, among: Selection) -> Any:
        plan, values = self.plan, self.rows.values[among]
        try:
            records = plan.make_records(values) if plan.make_records else as_floats(values, plan.rule.dtype)
        except Fault as fault:
            raise self.rows.locate(fault, among) from None
        if plan.is_constant and not self.rows.is_announced and (flags := plan.is_constant(records)).any():
            numbers = np.arange(*among.indices(self.rows.size)) if isinstance(among, slice) else among
            self.constant_rows.update(numbers[flags].tolist())
        return records

    def records(self, work: Work, *, is_read_once: bool = False) -> Records:
        """All the records. They are lazy for a memory map, or for sparse rows that must be made dense."""
        plan, rows, values = self.plan, self.rows, self.rows.values
        is_ready = isinstance(values, np.ndarray) and values.dtype == plan.rule.dtype
        if plan.make_records is None and is_ready and values.strides[1] == values.itemsize:
            return values  # type: ignore[no-any-return]
        height = max(1, CELLS_PER_BLOCK // 4 // values.shape[1])  # smaller, since preparing makes copies
        if plan.is_one_piece or rows.size <= height:
            return self.block(slice(None))  # type: ignore[no-any-return]
        first = self.block(slice(0, 1))
        if is_read_once or rows.is_on_disk or is_sparse(values):
            return LazyRecords(rows.size, first.nbytes, self.block)
        records = np.empty((rows.size, first.shape[1]), first.dtype)
        work.part(0).map(lambda span: np.copyto(records[span], self.block(span)), spans(rows.size, height))
        return records

    def check_all(self, work: Work) -> None:
        """Make every record once, to find faults and constant rows that lazy records would hide."""
        height = max(1, CELLS_PER_BLOCK // self.rows.values.shape[1])
        work.part(0).map(lambda span: len(self.block(span)), spans(self.rows.size, height))


def announce_constant_rows(measure: str, *makers: RecordMaker) -> None:
    for each in (each for each in makers if each.constant_rows):
        others = f" (likewise {len(each.constant_rows) - 1:,} more)" * (len(each.constant_rows) > 1)
        problem = f"{measure} with a constant row is undefined, and is given as NaN{others}"
        announce(problem, table=each.rows.label, row=min(each.constant_rows))
