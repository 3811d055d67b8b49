"""Gower's coefficient for search, where a row's gap counts as the query's average difference in that column.

Those averages are the extras of a query's record: what a gap in each column adds to the numerator, and then,
for the columns that skip joint zeros, what it adds to the denominator.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.catalogue.gower import CELLS_AT_ONCE, WeightedMean
from nearkin.catalogue.histograms import Histogram, mean_term
from nearkin.catalogue.presence import BitCount, in_both, in_query
from nearkin.formula.formula import Sweep, Tally
from nearkin.formula.trace import Value
from nearkin.tables.fitted_column import FittedColumn

LEAST_ROWS_AT_ONCE = 2048  # each column costs a few NumPy calls, however few the rows


def _certainly_compared(x: Sequence[Value], y: Sequence[Value]) -> Value:
    """The query's columns. A zero in one that skips joint zeros counts only where the row has a one."""
    return np.bitwise_count(x[0] & (x[1] | y[0] & y[1]))


class AveragingMean(WeightedMean):
    """`known` has a histogram for each column in which the reference has gaps, by its position."""

    def __init__(
        self, columns: Sequence[FittedColumn], weights: Floats, known: Mapping[int, Histogram]
    ) -> None:
        super().__init__(columns, weights)
        self.means = {at: mean_term(columns[at], known[at]) for at in known if len(known[at][1])}
        self.averaged = np.array(list(self.means), np.int64)
        self.skipping = self.skips_zeros[self.averaged]
        # A column without any value has no average, so it is cleared from every query.
        is_empty = np.isin(self.order, [position for position in known if position not in self.means])
        self.kept_bits = self.presence.pack(~is_empty[None]).view(np.uint64)

    def with_extras(self, records: Floats) -> Floats:
        """The records of these rows as queries."""
        width, count = self.words.stop, len(self.averaged)
        queries = np.empty((len(records), width + count + self.skipping.sum()))
        for span in spans(len(records), max(LEAST_ROWS_AT_ONCE, CELLS_AT_ONCE // width)):
            queries[span, :width] = some = records[span]
            queries[span, width : width + count] = averages = self._averages(some)
            # A zero is compared exactly where it differs, so a gap adds as much to each side of the fraction.
            are_zeros = some[:, self.first_slots[self.averaged[self.skipping]]] == 0
            queries[span, width + count :] = np.where(are_zeros, averages[:, self.skipping], 0)
        queries.view(np.uint64)[:, self.words][:, : self.presence.words] &= self.kept_bits
        return queries

    def _averages(self, records: Floats) -> Floats:
        """The weighted mean dissimilarity in each averaged column, and 0 where a record has a gap itself."""
        means = np.empty((len(self.means), len(records)))
        with np.errstate(all="ignore"):
            for of_column, (position, mean) in zip(means, self.means.items(), strict=True):
                of_column[:] = mean(records[:, self.slots[position]].T)
            weighted = means.T * self.scales[self.averaged]
        return np.where(np.isnan(records[:, self.first_slots[self.averaged]]), 0, weighted)

    def _divisor_and_overlap(self, min_overlap: float) -> tuple[BitCount, BitCount]:
        return _certainly_compared if self.planes > 1 else in_query, in_both if min_overlap else in_query

    def _tallies(self, counts: Sequence[BitCount], *, has_gaps: bool, on_boxes: bool) -> list[Tally]:
        # A box has a bit if any of its rows has, so it adds an average only if they all have the gap.
        tallies = super()._tallies(counts, has_gaps=has_gaps, on_boxes=on_boxes)
        if len(self.averaged):
            tallies[0] = Tally((*tallies[0].sweeps, self._at_gaps(self.averaged, 0)))
        if self.skipping.any():
            gaps = self._at_gaps(self.averaged[self.skipping], len(self.averaged))
            # A bound needs the largest denominator, and any row of a box may have the gap.
            gaps = replace(gaps, term=lambda x, y, mask, extra: extra) if on_boxes else gaps
            tallies[1] = Tally((*tallies[1].sweeps, gaps))
        return tallies

    def _at_gaps(self, positions: Integers, first_extra: int) -> Sweep:
        bits = np.argsort(self.order)[positions]
        return self.presence.adding_at_gaps(self.words.start, bits, self.words.stop + first_extra)

    def terms(self, x: Floats, y: Floats) -> dict[int, float]:
        firsts = self.first_slots[self.averaged]
        is_gap = np.isnan(y[firsts]) & ~np.isnan(x[firsts])
        averages = zip(
            self.averaged[is_gap].tolist(), self._averages(x[None])[0, is_gap].tolist(), strict=True
        )
        return dict(sorted((super().terms(x, y) | dict(averages)).items()))
