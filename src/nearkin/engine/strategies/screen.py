"""Scan 8-bit copies of wide rows, and run the exact kernel only on the rows that could win.

With x̂ and ŷ the rounded rows and e each one's rounding error, |x − y| ≥ |x̂ − ŷ| − e(x) − e(y). For any
0 < t < 1 it follows that

    |x − y|² ≥ (1 − t) (a(x) + a(y) − 2 x̂·ŷ),   where a(x) = |x̂|² − 2 e(x)² / (t (1 − t)).

The rows with the lowest bounds are the candidates. If the answer among them is nearer than the highest
of their bounds, no other row can belong to it. Otherwise the query is tried again with more candidates.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.engine.blocks import paired_values
from nearkin.engine.goals import NO_ROW, Best, offer
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.rows import QUERY_OFFSET, rounding_to_bytes
from nearkin.engine.llvm.target import current
from nearkin.engine.records import Records
from nearkin.engine.strategies.scan import scan_all
from nearkin.engine.strategies.strategy import Search, Strategy
from nearkin.formula.formula import Formula, Pair, Sweep, Tally
from nearkin.formula.trace import apply

T = 0.02  # the bound is tightest where rounding errors are this share of the distance
COLUMNS = range(24, 60_000)  # fewer gain nothing, and more could overflow a 32-bit total
LARGEST_SAFE = 1e30  # float32 scores stay finite below this
COST = 0.25  # against a full scan, as measured on the float32 cases of the search benchmark
TRIAL_QUERIES = 96  # these go first, to find how many candidates the data needs: more are surer, and slower
CANDIDATES_PER_BLOCK = 2**18  # more take more memory, and fewer make more passes over the bytes
SAMPLE_ROWS = 512  # these set the centre and the unit: more find them better, and take longer to sort
ROUNDED_PER_TASK = 2**20  # cells: more have less overhead, but leave fewer tasks for the threads


def _candidate_count(k: int, breadth: float) -> int:
    """More candidates prove more queries at the first try, but each needs the exact kernel."""
    return int(breadth * (2 * k + 8))


def _pays(reference: Floats, search: Search, breadth: float) -> bool:
    """Whether checking a query's candidates exactly costs less than scanning for it."""
    assert search.squares is not None
    count, columns = _candidate_count(search.goal.k, breadth), len(search.squares.weights)
    if search.is_forced:
        return count < len(reference) / 4
    # A higher price for a candidate turns the screen away from more searches, both losing and winning ones.
    return count * (20_000 + 100 * columns) < len(reference) * columns


class ByteScreen(Strategy):
    name, patience, scouted_patience = "screen", 3, 3  # equal, since a scout would tell nothing new

    @staticmethod
    def applies(reference: Records, search: Search) -> bool:
        if type(reference) is not np.ndarray or not search.squares:  # a memory map is not copied
            return False
        has_dot_product = current().is_x86 or current().has("i8mm")
        return has_dot_product and len(search.squares.weights) in COLUMNS and _pays(reference, search, 1)

    @staticmethod
    def building_cost(reference: Floats, search: Search) -> float:
        return 1e7 + 100 * reference.size  # higher builds later; the fixed part spares small references

    def __init__(self, reference: Floats, search: Search, saved: Sequence[Integers] = ()) -> None:
        squares, work = search.squares, search.work
        assert squares is not None
        self.reference, self.is_tried = reference, False
        self.breadth = 1.0  # how many more candidates than usual this data has needed
        columns = len(squares.weights)
        sample = reference[:: max(1, len(reference) // SAMPLE_ROWS), :columns].astype(np.float64)
        with np.errstate(all="ignore"):
            self.centre = np.median(sample, axis=0)
            self.unit = float(np.median(abs((sample - self.centre) * np.sqrt(squares.weights)).max(axis=1)))
            self.stretch = np.sqrt(squares.weights, dtype=np.float64) / self.unit
        # The factors of a(x). The first and last leave room for the rounding of the float32 scores.
        rounding = (16 + 4 * math.sqrt(columns)) * float(np.finfo(np.float32).eps)
        self.factors = np.array([1 - rounding, -2.001 / (T * (1 - T)), -1e-15])
        self.words = -(-columns // 4)
        self.rounded = np.zeros((len(reference), self.words + 3), np.float32)
        tasks = spans(len(reference), ROUNDED_PER_TASK // columns)
        work.map(lambda span: self._round(reference[span], 0, self.rounded[span]), tasks)
        self.is_safe = bool((abs(self.rounded[:, -1]) < LARGEST_SAFE).all())
        sweep = Sweep(lambda x, y: apply("byte_dot", x, y), 0, self.words, holds_words=True)
        self.scoring = Formula((Tally((sweep,)),), _score, "float32", notes=3)

    def _round(self, records: Any, offset: int, out: Floats) -> Floats:
        round_rows = kernel(rounding_to_bytes, records.dtype.name)
        round_rows(records, self.centre, self.stretch, self.factors, offset, out)
        return out

    def cost(self, search: Search) -> float:
        return COST if self.is_safe and _pays(self.reference, search, self.breadth) else math.inf

    def run(self, search: Search) -> None:
        (rule, queries, goal, work), start = search[:4], 0
        while start < len(queries):
            size = CANDIDATES_PER_BLOCK // _candidate_count(goal.k, self.breadth)
            is_trial = not self.is_tried and len(queries) > 4 * TRIAL_QUERIES
            self.is_tried |= is_trial
            left = np.arange(start, min(start + (TRIAL_QUERIES if is_trial else size + 1), len(queries)))
            start, share, breadth = start + len(left), work.part(len(left) / len(queries)), self.breadth
            tolerated = len(left) // 32  # more failures than this widen the search of all later queries
            while len(left) and self.is_safe and _pays(self.reference, search, breadth):
                left = left[~self._try(search._replace(work=share), left, breadth)]
                # A rise that later queries inherit is small. For a few queries, a large one saves passes.
                share, breadth = work.part(0), breadth * (1.5 if len(left) > tolerated else 2.5)
                if len(left) > tolerated:
                    self.breadth = breadth
            if len(left):
                scan_all(rule, queries, self.reference, goal, share, left)

    def _try(self, search: Search, owners: Integers, breadth: float) -> NDArray[np.bool_]:
        """Search among candidates. Collect the answers that are proven, and say which queries have one."""
        assert search.squares is not None
        rule, queries, goal, work = search[:4]
        some, bound, count = queries[owners], search.squares.bound or rule, _candidate_count(goal.k, breadth)
        assert isinstance(some, np.ndarray)
        rounded = self._round(some, QUERY_OFFSET, np.zeros((len(some), self.words + 3), np.float32))
        candidates = Best(count, goal.excluded[owners])
        scan_all(self.scoring, rounded, self.rounded, candidates, work)
        is_full = (candidates.rows[:, 0] != NO_ROW) & (abs(rounded[:, -1]) < LARGEST_SAFE)
        rows = np.where(is_full[:, None], candidates.rows, 0)
        query_rows = np.arange(len(some)).repeat(count)
        values = paired_values(rule, some, self.reference, work.part(0), query_rows, rows.ravel())
        values = values.reshape(rows.shape)

        # The least distance of any row that is not a candidate, with slack for the exact kernel's rounding.
        slack = 1 - max((4 * len(self.centre) + 16) * float(np.finfo(rule.dtype).eps), 1e-6)
        notes = [some[:, k - bound.notes] for k in range(bound.notes)]
        with np.errstate(all="ignore"):
            last_bound = np.maximum(candidates.distances[:, 0] + rounded[:, -1], 0)
            squares = (1 - T) * slack * last_bound * self.unit * self.unit
            others = slack * bound.finish(Pair([squares], notes, notes, 1.0))
        facts = np.finfo(rule.dtype)
        is_in_range = (squares > facts.tiny / facts.eps) & (squares < np.inf)
        is_proven: NDArray[np.bool_] = is_full & is_in_range & (goal.limit_among(values) < others)
        goal.collect(owners[is_proven], lambda *kept: offer(values[is_proven], rows[is_proven], *kept))
        return is_proven


def _score(pair: Pair) -> Any:
    """a(y) − 2 x̂·ŷ: the part of the bound that differs between reference rows."""
    (dot,), (x_step, _, _), (y_step, y_offset, y_blend) = pair.totals, pair.x, pair.y
    return y_blend - (dot - y_offset) * y_step * (x_step + x_step)
