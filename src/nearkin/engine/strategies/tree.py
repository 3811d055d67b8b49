"""Skip the leaves whose bounding boxes are too far from the query."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers, Selection, spans
from nearkin.base.threads import Work, thread_count
from nearkin.engine.blocks import MOST_TASK
from nearkin.engine.goals import Best, Goal
from nearkin.engine.llvm.descent import FAN_OUT, FIRST_ROW, descending
from nearkin.engine.llvm.growing import enclosing
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.panels import packing
from nearkin.engine.records import Records, aligned_empty
from nearkin.engine.strategies.splitting import Leaves, split_into_leaves
from nearkin.engine.strategies.strategy import Search, Strategy

TRIAL_QUERIES = 64  # more would judge the tree better, and cost more where it cannot prune
QUERIES_WORTH_A_TRIAL = 512  # fewer reuse the last trial for a similar k, which is free but may be stale
PACKED_PER_TASK = 2**20  # cells: more have less overhead, but leave fewer tasks for the threads
PLACED_PER_TASK = 4096  # likewise, for the queries whose nearest leaf is looked up
# These two price a visit to a leaf. Higher turns more trees down, both losing and winning ones.
LEAF_OVERHEAD = 1500  # the work of choosing a leaf and fetching it
LONE_QUERY_PENALTY = 2  # a tile of one query loads more for each instruction


class BoxTree(Strategy):
    """Leaves of similar rows, under nodes that hold a box for each child. `items` lists leaves and nodes."""

    name, patience, scouted_patience = "tree", 12, 1.5  # high, since a tree often cannot prune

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
        while len(low) > 1 or not all_boxes:  # one level of nodes at a time, up to the root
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
        """Judged by a trial on a few of the queries. Each gives up at twice the cost of its scan."""
        rule, queries, goal = search[:3]
        if (size := goal.k.bit_length()) not in self.costs or len(queries) >= QUERIES_WORTH_A_TRIAL:
            sample = np.unique(np.linspace(0, len(queries) - 1, TRIAL_QUERIES).astype(np.int64))
            per_leaf = LEAF_OVERHEAD + LONE_QUERY_PENALTY * FAN_OUT * rule.program.cost
            break_even = self.size * rule.program.cost / per_leaf
            budget = math.ceil(2 * break_even)
            trail = self._descend(search, queries[sample], goal.trial(sample), slice(None), budget)
            self.costs[size] = float(trail[:, 0].mean() / break_even)
        return self.costs[size]

    def run(self, search: Search) -> None:
        rule, queries, goal, work = search[:4]
        tasks = 8 * thread_count(work.n_jobs)  # more balance the threads better, and add overhead
        # A band may be ten times as long as a scan's, since the tree should skip most of its work.
        band = int(max(16, min(len(queries) / tasks, 10 * MOST_TASK / (self.size * rule.program.cost))))

        def home_leaves(span: slice) -> Integers:
            return self._descend(search, queries[span], Best(1, goal.excluded[span]), slice(None), 0)[:, 1]

        def search_for(chosen: Selection) -> None:
            self._descend(search, queries[chosen], goal, chosen, len(self.leaves) + 1)

        # Few queries seldom share a leaf, so sorting them would not pay.
        if len(queries) < len(self.leaves) // 4 or not isinstance(queries, np.ndarray):
            work.map(search_for, spans(len(queries), band))
            return
        # Queries that are alike visit the same leaves, so taking them together keeps those in the cache.
        homes = work.part(0).map(home_leaves, spans(len(queries), PLACED_PER_TASK))
        order = np.argsort(np.concatenate(homes))
        work.map(search_for, [order[span] for span in spans(len(queries), band)])

    def _descend(self, search: Search, some: Any, goal: Goal, owners: Selection, budget: int) -> Integers:
        """Visit up to `budget` leaves for each query. Returns how many each visited, and its last."""
        assert search.boxes is not None
        exact, bounding = search.rule.program, (search.boxes.bound or search.rule).program
        is_exact = search.boxes.is_exact and not exact.structure.is_approximated
        descend = kernel(descending, exact.structure, bounding.structure, is_exact)
        trail = np.zeros((len(some), 2), np.int64)
        tree = self.items, self.leaves, self.leaf_rows, self.boxes
        formulas = exact.offsets, exact.numbers, bounding.offsets, bounding.numbers
        goal.collect(owners, lambda *kept: descend(some, budget, trail, *tree, *formulas, *kept, 0))
        return trail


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
    """One level of the table of items, whose columns are FIRST_CHILD, SIZE and FIRST_ROW."""
    return np.column_stack([first_item + edges[:-1], np.diff(edges), first_rows])


def _corners(lows: Floats, highs: Floats, words: slice) -> tuple[Floats, Floats]:
    low, high = np.empty((2, len(lows), lows.shape[1] // FAN_OUT), lows.dtype)
    kernel(enclosing, lows.dtype.name)(lows, highs, words.start, words.stop, low, high)
    return low, high


def _group(depths: Integers) -> Integers:
    """Edges that group the items into nodes. Each node ends at the shallowest split that fits a panel."""
    edges, last = [0], len(depths) - 1
    while (start := edges[-1]) < last:
        ahead = depths[start + 1 : start + FAN_OUT + 1]
        edges.append(start + len(ahead) - int(ahead[::-1].argmin()))
    return np.array(edges)
