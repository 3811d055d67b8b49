"""Gower's coefficient as a formula over the columns of one table.

A record holds: the quantities; the labels; each Podani column's first rank, then its last; the words
that say which columns have values; with asymmetric columns, the words that say which count alone;
and the weight of the values that the row has.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, power_of_two_below, spans
from nearkin.fitted.plan import Plan
from nearkin.fitted.presence import Presence, shared_bits
from nearkin.formula.bounds import Axes, Boxes
from nearkin.formula.formula import Formula, Pair, Sweep, Tally
from nearkin.formula.trace import larger, snap_to_one
from nearkin.tables.encoded import EncodedColumn

RUN_OF_RULE = {"difference": 0, "match": 1, "asymmetric": 1, "podani": 2}


# Subtracting before scaling makes equal differences tie exactly. A comparison with a gap is false.
def _difference(x: Any, y: Any, scale: Any) -> Any:
    return scale * abs(x - y)


def _difference_if_known(x: Any, y: Any, scale: Any) -> Any:
    return np.where(abs(x - y) > 0, _difference(x, y, scale), 0)


def _mismatch(x: Any, y: Any, weight: Any) -> Any:
    return np.where((x < y) | (x > y), weight, 0)


def _ranks_between(x: Any, y: Any, scale: Any) -> Any:
    between = larger(x[0] - y[1], y[0] - x[1])
    return np.where(between > 0, scale * between, 0)


def _shared(x: Any, y: Any) -> Any:
    return shared_bits(x[0], y[0])


def _comparable(x: Any, y: Any) -> Any:
    return shared_bits(x[0] & y[0], x[1] | y[1])


class GowerLayout:
    def __init__(self, columns: Sequence[EncodedColumn]) -> None:
        runs = np.array([RUN_OF_RULE[column.rule] for column in columns])
        self.order = np.argsort(runs, kind="stable")
        self.columns = [columns[position] for position in self.order]
        self.quantities, self.labels, self.ranked = (int(count) for count in np.bincount(runs, minlength=3))
        self.is_asymmetric = np.array([column.rule == "asymmetric" for column in self.columns])
        self.weights = np.array([column.weight for column in self.columns])
        ranges = np.array([column.span for column in self.columns])
        self.units = np.where((ranges > 1e-100) & (ranges < 1e100), 1, power_of_two_below(ranges))
        self.scales = self.weights / (ranges / self.units)
        self.presence = Presence(self.weights, "float64")
        self.planes = 1 + bool(self.is_asymmetric.any())
        self.words = slice(start := len(columns) + self.ranked, start + self.planes * self.presence.count)

    def records(self, values: Floats) -> Floats:
        """From a `TableEncoder`'s output."""
        records = np.empty((len(values), self.words.stop + 1))
        count, words, presence = len(self.columns), self.words.start, self.presence
        for span in spans(len(values), max(1, 2**16 // count)):
            cells, out = values[span][:, self.order], records[span]
            out[:, :count] = cells if (self.units == 1).all() else cells / self.units
            for k in range(count - self.ranked, count):
                ties = self.columns[k].ties(cells[:, k])
                out[:, k], out[:, k + self.ranked] = cells[:, k] - ties, cells[:, k] + ties
            out[:, words : words + presence.count] = known = presence.pack(cells == cells)
            if self.planes > 1:
                out[:, words + presence.count : -1] = presence.pack(~self.is_asymmetric | (cells != 0))
            out[:, -1] = presence.weigh(known)
        return records

    def cells(self, record: Floats) -> dict[Hashable, Any]:
        """A record's values as the table had them."""
        count = len(self.columns)
        values = record[:count] * self.units
        values[count - self.ranked :] = (values[count - self.ranked :] + record[count : self.words.start]) / 2
        return {self.columns[k].name: self.columns[k].decode(values[k]) for k in np.argsort(self.order)}

    def _numerator(self, has_gaps: bool) -> Tally:
        first_label, first_ranked = self.quantities, self.quantities + self.labels
        sweeps = [
            Sweep(
                _difference_if_known if has_gaps else _difference,
                0,
                self.quantities,
                (self.scales[:first_label],),
            ),
            Sweep(_mismatch, first_label, self.labels, (self.weights[first_label:first_ranked],)),
            Sweep(_ranks_between, first_ranked, self.ranked, (self.scales[first_ranked:],), planes=2),
        ]
        return Tally(tuple(sweep for sweep in sweeps if sweep.count))

    def plan(self, *, has_gaps: bool, min_overlap: float, as_similarity: bool) -> Plan:
        """Every variant gives the same bits for the same pair."""
        presence, tolerance = self.presence, (len(self.columns) + 2) * float(np.finfo(float).eps)
        counts = (_shared, _comparable) if self.planes > 1 else (shared_bits,) if has_gaps else ()

        def finish(pair: Pair) -> Any:
            total, *weights = pair.totals
            distance = snap_to_one(total / (weights[-1] if weights else presence.total), tolerance)
            if self.planes > 1:  # rows that share only absences are alike
                distance = np.where(weights[-1] > 0, distance, 0)
            if weights:
                distance = presence.if_enough(distance, weights[0], pair.x[0], min_overlap)
            return 1 - distance if as_similarity else distance

        tallies = [self._numerator(has_gaps)]
        if counts:
            tallies.append(presence.tally(self.words.start, *counts, planes=self.planes))
        slots = np.arange(len(self.columns))
        is_label = (slots >= self.quantities) & (slots < self.quantities + self.labels)
        return Plan(
            Formula(tuple(tallies), finish, notes=1),
            None,
            "gower",
            counting=presence.counting(self.words.start, counts[-1], self.planes) if counts else None,
            boxes=Boxes(
                Axes(slots, np.where(is_label, self.weights, self.scales), is_label), words=self.words
            ),
        )

    def terms(self, x: Floats, y: Floats) -> dict[Hashable, float]:
        """Each comparable column's weighted dissimilarity, in the table's order."""
        terms = np.concatenate([sweep.evaluate(x, y)[0] for sweep in self._numerator(True).sweeps])
        x, y = x[: len(terms)], y[: len(terms)]
        is_compared = (x == x) & (y == y) & ~(self.is_asymmetric & (x == 0) & (y == 0))
        return {self.columns[k].name: float(terms[k]) for k in np.argsort(self.order) if is_compared[k]}
