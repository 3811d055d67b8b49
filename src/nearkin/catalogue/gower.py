"""Gower's coefficient: the weighted mean of the terms of a table's columns, whatever their kinds.

A record has a run of slots for each term, and then a plane of bits for the columns that have values. If any
column skips joint zeros, a second plane clears the bits of its zeros. No weight is part of a record.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nearkin.base.arrays import Floats, spans
from nearkin.catalogue.measure import Measure
from nearkin.catalogue.presence import BitCount, Presence, in_both, in_query
from nearkin.formula.bounds import Axes, Boxes
from nearkin.formula.formula import Formula, Pair, Sweep, Tally
from nearkin.formula.terms import DIFFERENCE, MISMATCH, Term
from nearkin.formula.trace import Value, snap_to_one

if TYPE_CHECKING:  # a call on arrays need not load the code for tables
    from nearkin.tables.fitted_column import FittedColumn

CELLS_AT_ONCE = 2**16  # more need fewer NumPy calls, until a block outgrows the cache


def _comparable(x: Sequence[Value], y: Sequence[Value]) -> Value:
    """The columns that both rows have, less the joint zeros that are skipped."""
    return np.bitwise_count(x[0] & y[0] & (x[1] | y[1]))


class WeightedMean:
    """Lays out the records of a fitted table, and writes the formulas that compare them."""

    def __init__(self, columns: Sequence["FittedColumn"], weights: Floats) -> None:
        self.columns, self.weights = columns, weights
        # The order of the runs fixes the last bit of the sum, so a new term comes after these two.
        runs: dict[Term, list[int]] = {DIFFERENCE: [], MISMATCH: []}
        for position, column in enumerate(columns):
            runs.setdefault(column.term, []).append(position)
        self.runs = {term: members for term, members in runs.items() if members}
        self.order = np.concatenate(list(self.runs.values()))  # of the columns, in the runs and in the bits
        self.slots: list[slice] = [slice(0)] * len(columns)  # where each column lies in a record
        start = 0
        for term, members in self.runs.items():
            for place, position in enumerate(members):
                self.slots[position] = slice(start + place, start + term.slots * len(members), len(members))
            start += term.slots * len(members)
        self.scales = weights / np.array([column.span or 1 for column in columns])
        self.skips_zeros = np.array([column.skips_joint_zeros for column in columns])
        self.presence = Presence(weights[self.order], "float64")
        self.planes = 1 + bool(self.skips_zeros.any())
        self.words = slice(start, start + self.planes * self.presence.words)
        self.first_slots = np.array([slots.start for slots in self.slots])
        # For each slot of a record, where `FittedTable.encode` puts it.
        self.sources = np.argsort([slot for slots in self.slots for slot in range(start)[slots]])

    def records(self, encoded: Floats) -> Floats:
        """The records for the rows that `FittedTable.encode` gives."""
        records, width = np.empty((len(encoded), self.words.stop)), self.words.start
        second_plane = width + self.presence.words
        for span in spans(len(encoded), max(1, CELLS_AT_ONCE // width)):
            records[span, :width] = cells = encoded[span][:, self.sources]
            cells = cells if len(self.columns) == width else cells[:, self.first_slots[self.order]]
            records[span, width:second_plane] = self.presence.pack(cells == cells)
            if self.planes > 1:
                records[span, second_plane:] = self.presence.pack(
                    ~self.skips_zeros[self.order] | (cells != 0)
                )
        return records

    def with_gaps(self, records: Floats) -> list[int]:
        """The positions of the columns in which some record has a gap."""
        words = records[:, self.words][:, : self.presence.words].view(np.uint64)
        are_full = np.unpackbits(np.bitwise_and.reduce(words).view(np.uint8), bitorder="little")
        return sorted(self.order[are_full[: len(self.order)] == 0].tolist())

    def known_weight(self, records: Floats) -> Floats:
        return self.presence.weigh(records[:, self.words])

    def _numerator(self, *, has_gaps: bool, on_boxes: bool = False) -> Tally:
        def sweep(term: Term, members: list[int]) -> Sweep:
            # Scaling comes last, so that equal differences tie exactly. A comparison with a gap is false.
            def weighted(*values: Value) -> Value:
                apart, scale = (term.least if on_boxes else term.between)(*values[:-1]), values[-1]
                if term.is_mismatch:
                    return np.where(apart, scale, 0)
                return np.where(apart > 0, scale * apart, 0) if has_gaps else scale * apart

            own = np.array([self.columns[position].coefficients for position in members], float).T
            start, coefficients = self.slots[members[0]].start, (*own, self.scales[members])
            return Sweep(weighted, start, len(members), coefficients, term.slots, on_boxes=on_boxes)

        return Tally(tuple(sweep(term, members) for term, members in self.runs.items()))

    @property
    def _compared(self) -> BitCount:
        return _comparable if self.planes > 1 else in_both

    def _divisor_and_overlap(self, min_overlap: float) -> tuple[BitCount, BitCount]:
        """The columns whose weight divides the sum, and those of which a pair must have enough."""
        return self._compared, in_both

    def _tallies(self, counts: Sequence[BitCount], *, has_gaps: bool, on_boxes: bool) -> list[Tally]:
        """The numerator, and then a weight for each count. The divisor's comes first."""
        weights = [self.presence.tally(self.words.start, count, self.planes) for count in counts]
        return [self._numerator(has_gaps=has_gaps, on_boxes=on_boxes), *weights]

    def formulas(
        self, has_gaps: bool, min_overlap: float, as_similarity: bool
    ) -> tuple[Formula, Formula | None, Boxes]:
        """The distance, the number of columns compared if that varies, and the bound on boxes.

        A pair without gaps gets the same bits whether or not `has_gaps` is set.
        """
        presence, tolerance = self.presence, (len(self.columns) + 2) * float(np.finfo(float).eps)
        divisor, overlap = self._divisor_and_overlap(min_overlap)
        varies = has_gaps or self.planes > 1
        needed = [divisor, overlap, in_query] if min_overlap else [divisor, overlap]
        counts = list(dict.fromkeys(needed)) if varies else []

        def finish(pair: Pair) -> Value:
            total, weights = pair.totals[0], dict(zip(counts, pair.totals[1:], strict=True))
            distance = snap_to_one(total / weights.get(divisor, presence.total), tolerance)
            if self.planes > 1:  # rows that share only absences are alike
                distance = np.where(weights[divisor] > 0, distance, 0)
            if varies:
                distance = presence.if_enough(distance, weights[overlap], weights.get(in_query), min_overlap)
            return 1 - distance if as_similarity else distance

        rule, bound = (
            Formula(tuple(self._tallies(counts, has_gaps=has_gaps, on_boxes=on_boxes)), finish)
            for on_boxes in (False, True)
        )
        is_label = np.array([column.term.is_mismatch for column in self.columns])
        axes = Axes(self.first_slots[self.order], self.scales[self.order], is_label[self.order])
        counting = presence.counting(self.words.start, self._compared, self.planes) if varies else None
        return rule, counting, Boxes(axes, bound, words=self.words)

    def terms(self, x: Floats, y: Floats) -> dict[int, float]:
        """For two records, the weighted dissimilarity of each column that is compared, by its position."""
        terms = np.empty(len(self.columns))
        sweeps = self._numerator(has_gaps=True).sweeps
        terms[self.order] = np.hstack([sweep.evaluate(x, y)[0] for sweep in sweeps])
        x, y = x[self.first_slots], y[self.first_slots]
        is_compared = (x == x) & (y == y) & ~(self.skips_zeros & (x == 0) & (y == 0))
        return {position: float(terms[position]) for position in np.flatnonzero(is_compared).tolist()}


GOWER = Measure(
    "gower",
    family="mixed",
    formula="Σ w d / Σ w, over the columns that are comparable for the pair",
    summary="For mixed tables: each column gives a d from 0 to 1 in the way that suits its kind.",
    reference="Gower 1971; Podani 1999",
    on_columns=WeightedMean,
    bounds=(0, 1),
)
