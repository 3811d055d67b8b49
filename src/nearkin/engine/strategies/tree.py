"""Skip the leaves whose bounding boxes are too far from the query."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers, Selection, spans
from nearkin.base.threads import Work, thread_count
from nearkin.engine.blocks import MOST_TASK
from nearkin.engine.goals import Best, Goal
from nearkin.engine.llvm.descent import FAN_OUT, FIRST_CHILD, FIRST_ROW, SIZE, descending
from nearkin.engine.llvm.growing import enclosing
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.panels import packing
from nearkin.engine.records import Records, aligned_empty
from nearkin.engine.strategies.splitting import Leaves, split_into_leaves
from nearkin.engine.strategies.strategy import Search, Strategy
from nearkin.formula.formula import Formula
from nearkin.formula.operations import APPROXIMATED, operations_in

TRIAL_QUERIES = 64  # more would judge the tree better, and cost more where it cannot prune
QUERIES_WORTH_A_TRIAL = 512  # fewer reuse the last trial for a similar k
PACKED_PER_TASK = 2**20  # cells: enough to repay waking a thread
LEAF_OVERHEAD = 1500  # the work of choosing a leaf and fetching it
LONE_QUERY_PENALTY = 2  # a tile of one query loads more for each instruction


class BoxTree(Strategy):
    name, patience, scouted_patience = "tree", 12, 1.5

    @staticmethod
    def applies(reference: Records, search: Search) -> bool:
        return type(reference) is np.ndarray and search.boxes is not None  # a memory map is not copied

    @staticmethod
    def building_cost(reference: Floats, search: Search) -> float:
        """Fitted to timed builds. A build uses threads poorly, so it counts once for each of them."""
        assert search.boxes is not None
        per_row = 5000 + 500 * len(search.boxes.axes.slots) + 200.0 * len(reference[0])
        return (2e8 + len(reference) * per_row) * thread_count(search.work.n_jobs)

    def __init__(self, reference: Floats, search: Search, saved: Sequence[Integers] = ()) -> None:
        boxes, work = search.boxes, search.work
        assert boxes is not None
        order, edges, depths = saved or split_into_leaves(reference, boxes.axes, work)
        self.size, self.edges, self.depths = len(reference), edges, depths
        self.costs: dict[int, float] = {}  # by the order of magnitude of k
        self.leaf_rows = order[_padded(edges)]
        self.leaves = _packed(reference, self.leaf_rows, work)

        tables, all_boxes = [_items(edges, 0, self.leaf_rows.min(axis=1))], list[Floats]()
        low = high = self.leaves
        while len(low) > 1 or not all_boxes:
            low, high = _corners(low, high, boxes.words)
            groups = _group(depths)
            children, depths = _padded(groups), depths[groups]
            low, high = _packed(low, children, work), _packed(high, children, work)
            all_boxes.append(np.hstack([low, high]))
            first_item = sum(map(len, tables[:-1]))
            tables.append(_items(groups, first_item, tables[-1][children, FIRST_ROW].min(axis=1)))
        self.items = np.concatenate(tables)
        self.boxes = aligned_empty(len(self.items) - len(self.leaves), 2 * low.shape[1], low.dtype)
        np.concatenate(all_boxes, out=self.boxes)

    def saved(self) -> Leaves:
        is_member = np.arange(FAN_OUT) < np.diff(self.edges)[:, None]
        return Leaves(self.leaf_rows[is_member], self.edges, self.depths)

    def cost(self, search: Search) -> float:
        """Judged by a trial on a few of the queries."""
        rule, queries, goal = search[:3]
        if (size := goal.k.bit_length()) not in self.costs or len(queries) >= QUERIES_WORTH_A_TRIAL:
            sample = np.unique(np.linspace(0, len(queries) - 1, TRIAL_QUERIES).astype(np.int64))
            per_leaf = LEAF_OVERHEAD + LONE_QUERY_PENALTY * FAN_OUT * rule.program.cost
            break_even = self.size * rule.program.cost / per_leaf
            trail = self._descend(search, queries[sample], goal.trial(sample), slice(None), 2 * break_even)
            self.costs[size] = float(trail[:, 0].mean() / break_even)
        return self.costs[size]

    def run(self, search: Search) -> None:
        rule, queries, goal, work = search[:4]
        tasks = 8 * thread_count(work.n_jobs)
        band = int(max(16, min(len(queries) / tasks, 10 * MOST_TASK / (self.size * rule.program.cost))))

        def home_leaves(span: slice) -> Integers:
            return self._descend(search, queries[span], Best(1, goal.excluded[span]), slice(None), 0)[:, 1]

        def search_for(chosen: Selection) -> None:
            self._descend(search, queries[chosen], goal, chosen, len(self.leaves) + 1)

        if len(queries) < len(self.leaves) // 4 or not isinstance(queries, np.ndarray):
            work.map(search_for, spans(len(queries), band))
            return
        # Queries that are alike visit the same leaves, so taking them together keeps those in the cache.
        order = np.argsort(np.concatenate(work.part(0).map(home_leaves, spans(len(queries), 4096))))
        work.map(search_for, [order[span] for span in spans(len(queries), band)])

    def _descend(self, search: Search, some: Any, goal: Goal, owners: Selection, budget: float) -> Integers:
        """For each query, how many leaves it visited, and the last of them."""
        assert search.boxes is not None
        exact, bounding = search.rule.program, (search.boxes.bound or search.rule).program
        is_exact = search.boxes.is_exact and not _is_approximated(search.rule)
        descend = kernel(descending, exact.structure, bounding.structure, is_exact)
        trail = np.zeros((len(some), 2), np.int64)
        tree = self.items, self.leaves, self.leaf_rows, self.boxes
        formulas = exact.offsets, exact.numbers, bounding.offsets, bounding.numbers
        goal.collect(
            owners, lambda *kept: descend(some, math.ceil(budget), trail, *tree, *formulas, *kept, 0)
        )
        return trail


def _is_approximated(formula: Formula) -> bool:
    structure = formula.program.structure
    terms = [term for tally in structure.tallies for sweep in tally.sweeps for term in sweep.terms]
    return any(step[0] in APPROXIMATED for node in (structure.finish, *terms) for step in operations_in(node))


def _padded(edges: Integers) -> Integers:
    """The members of each group, the last one repeated to fill a panel."""
    return np.asarray(np.minimum(edges[:-1, None] + np.arange(FAN_OUT), edges[1:, None] - 1))


def _packed(records: Floats, members: Integers, work: Work) -> Floats:
    panels = aligned_empty(len(members), records.shape[1] * FAN_OUT, records.dtype)
    pack = kernel(packing, records.dtype.name, FAN_OUT)
    tasks = spans(len(panels), max(1, PACKED_PER_TASK // panels.shape[1]))
    work.map(lambda span: pack(records, members[span].reshape(-1), panels[span]), tasks)
    return panels


def _items(edges: Integers, first_item: int, first_rows: Integers) -> Integers:
    items = np.empty((len(first_rows), 3), np.int64)
    items[:, FIRST_CHILD], items[:, SIZE], items[:, FIRST_ROW] = (
        first_item + edges[:-1],
        np.diff(edges),
        first_rows,
    )
    return items


def _corners(lows: Floats, highs: Floats, words: slice) -> tuple[Floats, Floats]:
    low, high = np.empty((2, len(lows), lows.shape[1] // FAN_OUT), lows.dtype)
    kernel(enclosing, lows.dtype.name)(lows, highs, words.start, words.stop, low, high)
    return low, high


def _group(depths: Integers) -> Integers:
    """Join runs of items into the largest subtrees that fit a panel."""
    edges, last = [0], len(depths) - 1
    while (start := edges[-1]) < last:
        ahead = depths[start + 1 : start + FAN_OUT + 1]
        edges.append(start + len(ahead) - int(ahead[::-1].argmin()))
    return np.array(edges)
