"""Queries of any dtype against a reference of bits.

Bits are compared by their counts, which round differently from sums of floats, and so break ties
differently. A query of zeros and ones therefore goes by the counts, whatever else its batch holds.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.threads import Work
from nearkin.engine.blocks import BlockRule
from nearkin.engine.matrix import fill_matrix
from nearkin.fitted.counts import pack_words
from nearkin.fitted.plan import Plan
from nearkin.formula.formula import Formula, Pair
from nearkin.formula.trace import Value
from nearkin.inputs.arrays import are_bits, as_floats, blocks

SOME_BITS = "some bits"


def form_beside_bits(values: Any) -> str:
    """The form in which to compare these dense rows with bits."""
    count = sum(np.count_nonzero(are_bits(block)) for _, block in blocks(values))
    return "bits" if count == len(values) else SOME_BITS if count else "float64"


def either_plan(on_floats: Plan, on_bits: Plan, columns: int) -> Plan:
    """Gives the value of `on_bits` for a query of zeros and ones, and that of `on_floats` for any other.

    A record holds both plans' records, the first one's notes again, and its count of bits or else NaN.
    """
    floats_of, notes = on_floats.make_records or np.asarray, getattr(on_floats.rule, "notes", 0)
    width = floats_of(np.ones((1, columns))).shape[1]

    def make_records(values: Any) -> Floats:
        rows = as_floats(values, "float64")
        floats, words = floats_of(rows), pack_words(rows)
        counts = np.where(are_bits(rows), words[:, -1], np.nan)
        return np.column_stack([floats, words[:, :-1], floats[:, width - notes :], counts])

    def joined(first: Any, second: Formula) -> Any:
        if isinstance(first, BlockRule):
            return replace(first, function=lambda x, y: _either_block(first, second, width, x, y))

        def finish(pair: Pair) -> Value:
            of_floats = first.finish(Pair(pair.totals[:-1], pair.x[:-1], pair.y[:-1], pair.scale))
            of_bits = second.finish(Pair(pair.totals[-1:], pair.x[-1:], pair.y[-1:], 1.0))
            return np.where(pair.x[-1] >= 0, of_bits, of_floats)

        (tally,) = second.tallies
        moved = replace(tally, sweeps=(replace(tally.sweeps[0], start=width),))
        return replace(first, tallies=(*first.tallies, moved), finish=finish, notes=notes + 1)

    assert isinstance(on_bits.rule, Formula)
    return Plan(
        joined(on_floats.rule, on_bits.rule),
        make_records,
        (SOME_BITS, on_floats.record_form),
        ranking=on_bits.ranking and joined(on_floats.ranking, on_bits.ranking),
        counting=on_floats.counting,
        is_constant=on_floats.is_constant,
    )


def _either_block(on_floats: BlockRule, on_bits: Formula, width: int, x: Floats, y: Floats) -> Floats:
    of_bits = np.empty((len(x), len(y)))
    fill_matrix(on_bits, x[:, width:].copy(), y[:, width:].copy(), of_bits, Work(1), is_symmetric=False)
    return np.where(x[:, -1:] >= 0, of_bits, on_floats.function(x[:, :width].copy(), y[:, :width].copy()))
