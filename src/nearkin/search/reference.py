"""The rows of an `Index`, and the searches on them, a block of queries at a time."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.base.faults import Fault
from nearkin.base.memory import require_memory
from nearkin.base.threads import Work
from nearkin.base.wording import Argument, Phrase
from nearkin.catalogue.measure import Trait
from nearkin.catalogue.registry import measures
from nearkin.engine.blocks import paired_values
from nearkin.engine.goals import Best, Within
from nearkin.engine.records import LazyRecords, Records
from nearkin.engine.strategies.searcher import Searcher
from nearkin.engine.strategies.strategy import Search
from nearkin.fitted.fitted import Fitted
from nearkin.fitted.plan import Plan, RecordMaker, announce_constant_rows
from nearkin.formula.trace import to_single
from nearkin.inputs.rows import Rows
from nearkin.pairwise.matrices import DOUBLE

ENTRIES_PER_BLOCK = 2**21  # neighbours found at a time; larger blocks take more memory and fewer passes
SavedStrategies = Mapping[str, Sequence[Integers]]


class Queries(NamedTuple):
    rows: Rows
    excluded: Integers  # each query's own row in the reference, which it must not find, or -1
    dtype: np.dtype[Any] = DOUBLE  # of the distances that are reported


class Reference:
    """The rows that are searched, with the measure that was fitted to them."""

    def __init__(
        self, fitted: Fitted, rows: Rows, min_overlap: float, saved: SavedStrategies | None = None
    ) -> None:
        self.fitted, self.rows, self.min_overlap, self.saved = fitted, rows, min_overlap, saved
        self._searchers: dict[Hashable, Searcher] = {}  # by the form of their records

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self.fitted, self.rows, self.min_overlap)

    def searcher(self, plan: Plan, work: Work, *, announcing: bool = False) -> Searcher:
        if plan.record_form not in self._searchers:
            maker = RecordMaker(plan, self.rows)
            records = maker.records(work)
            if announcing:
                if isinstance(records, LazyRecords) and plan.make_records:
                    maker.check_all(work)
                announce_constant_rows(self.fitted.name, maker)
            self._searchers.setdefault(plan.record_form, Searcher(records, self.saved))
        return self._searchers[plan.record_form]

    def records(self, queries: Rows, work: Work, min_overlap: float) -> tuple[Plan, Records, Searcher]:
        plan = self.fitted.plan(queries, self.rows, min_overlap)
        searcher = self.searcher(plan, work)
        if queries is self.rows and not plan.with_extras:
            return plan, searcher.reference, searcher
        maker = RecordMaker(plan.for_queries, queries)
        records = maker.records(work, is_read_once=queries is self.rows)
        announce_constant_rows(self.fitted.name, maker)
        return plan, records, searcher

    def strategies_to_save(self, work: Work) -> SavedStrategies:
        """Build what a search for a few neighbours of rows like these would use, if that can be saved."""
        plan, records, searcher = self.records(self.rows, work, self.min_overlap)
        goal = Best(5, np.arange(self.rows.size))
        typical = Search(plan.ranking or plan.rule, records, goal, work, plan.boxes, plan.squares)
        return searcher.saved(typical)

    def columns_compared(self, queries: Rows, query_rows: Integers, rows: Integers, work: Work) -> Integers:
        """For pairs in the order of their queries."""
        counting = self.fitted.plan(queries, self.rows, self.min_overlap).counting
        if counting is None or not len(rows):
            return np.full(len(rows), len(self.rows.names))
        asked = queries.take(slice(query_rows[0], query_rows[-1] + 1))
        _, records, searcher = self.records(asked, work, self.min_overlap)
        counts = paired_values(counting, records, searcher.reference, work, query_rows - query_rows[0], rows)
        return counts.astype(np.int64)

    def paired(self, queries: Rows, query_rows: Integers | None, rows: Integers, work: Work) -> Floats:
        """The distances of these pairs, whatever their overlap. None stands for all queries in order."""
        plan, records, searcher = self.records(queries, work, 0)
        return paired_values(plan.rule, records, searcher.reference, work, query_rows, rows)

    def check_k(self, k: int, queries: Queries) -> None:
        if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
            raise Fault(Argument("k", k), ", but k must be a whole number of 1 or more")
        is_own = bool(len(queries.excluded) and queries.excluded[0] >= 0)
        if k > (available := self.rows.size - is_own):
            rows = " other" * is_own + " row" + "s" * (available != 1)
            verb = "is" if available == 1 else "are"
            raise Fault(Argument("k", k), f", but there {verb} only {available}{rows} to choose from")

    def best_blocks(
        self, queries: Queries, k: int, work: Work, *, as_ranked: bool = False
    ) -> Iterator[tuple[slice, Floats, Integers]]:
        """The k nearest rows. `as_ranked` gives the values that set their order, not the distances."""
        plan, records, searcher = self.records(queries.rows, work, self.min_overlap)
        count, rule = queries.rows.size, plan.ranking or plan.rule
        for span in spans(count, max(1, ENTRIES_PER_BLOCK // int(k))):
            some, goal = records[span], Best(int(k), queries.excluded[span])
            share = work.part(len(some) / count)
            searcher.run(Search(rule, some, goal, share, plan.boxes, plan.squares), count - span.start)
            goal.sort(work)
            if plan.ranking and not as_ranked:
                found = goal.rows >= 0
                pairs = np.nonzero(found)[0], goal.rows[found]
                goal.distances[found] = paired_values(
                    plan.rule, some, searcher.reference, work.part(0), *pairs
                )
                # A sparse pair may round differently here than in the scan, so the list is kept in order.
                np.maximum.accumulate(goal.distances, axis=1, out=goal.distances)
            yield span, goal.distances, goal.rows

    def within_blocks(
        self, queries: Queries, radius: float, work: Work, *, is_kept: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """Each block's first query, and its matches. With `is_kept`, all blocks must fit in memory."""
        if isinstance(radius, bool) or not isinstance(radius, Real) or math.isnan(radius):
            raise Fault(Argument("radius", radius), ", but radius must be a number")
        measure = self.fitted.measure
        if radius < 0 and measure and measure in measures() and not measure.has(Trait.NEGATES):
            raise Fault(Argument("radius", radius), ", but no distance is negative")
        plan, records, searcher = self.records(queries.rows, work, self.min_overlap)
        count, size = queries.rows.size, self.rows.size
        limit = float(to_single(radius) if queries.dtype == np.float32 else radius)
        bounds = (None, None) if plan.ranking else (plan.boxes, plan.squares)

        def search(chosen: Any, expected: float, share: Work, coming: int) -> Within:
            goal = Within(limit, queries.excluded[chosen], expected)
            searcher.run(Search(plan.rule, records[chosen], goal, share, *bounds), coming)
            return goal

        # A sample of the queries tells how many matches to expect, and so how many queries fit a block.
        expected = min(size, 16.0)
        if count >= 32 and count * size > ENTRIES_PER_BLOCK:
            sampled = min(count // 16, 64, 1 + 4 * ENTRIES_PER_BLOCK // size)
            sample = np.linspace(0, count - 1, sampled).astype(np.int64)
            expected = search(sample, expected, work.part(0), count).count / sampled
        held, start = 0, 0
        while start < count:
            if is_kept:
                matches = held + expected * (count - start)
                what = f"a radius that matches about {matches:,.0f} pairs"
                require_memory(32 * matches - 16 * held, what, Phrase.FEWER_MATCHES)
            span = slice(start, min(count, start + int(ENTRIES_PER_BLOCK / (expected + 1)) + 1))
            share = work.part((span.stop - start) / count)
            block = search(span, expected, share, count - start).as_matrix(size, queries.dtype.name)
            held, start = held + block.nnz, span.stop
            expected = (expected + block.nnz / block.shape[0]) / 2
            yield span.start, block


class Saved(NamedTuple):
    """All that a saved index holds."""

    reference: Reference
    ids: NDArray[Any] | None
    library: str | None  # of the table that it was built from
    reading: dict[str, Any] | None = None  # how the command line read that table's file
