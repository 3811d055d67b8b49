"""Choose how to search: a full scan, a tree of boxes, or an 8-bit screen. All give the same answer."""

from __future__ import annotations

import threading

import numpy as np

from nearkin.engine import screen, tree
from nearkin.engine.exhaustive import scan_all
from nearkin.engine.formula import Formula
from nearkin.engine.goals import Goal
from nearkin.engine.records import Records
from nearkin.engine.scan import PACKING_IN_QUERIES, Rule
from nearkin.engine.threads import Work, thread_count

# A structure is built once scanning has cost this many times its price, which caps the loss if it fails.
TREE_PATIENCE, SCREEN_PATIENCE = 8, 3
SURE_TO_PRUNE = 6  # columns, up to which there is little risk to be patient about
QUERIES_WORTH_A_TRIAL = 512


class Searcher:
    """One reference, and whatever its queries have so far paid for."""

    def __init__(self, reference: Records) -> None:
        self.reference = reference
        self.tree: tree.BoxTree | None = None
        self.screen: screen.ByteScreen | None = None
        self.scanned = 0.0
        self.tree_patience = float(TREE_PATIENCE)
        self.tree_wins: dict[int, bool] = {}  # by the order of magnitude of k
        self._building = threading.Lock()

    def search(
        self,
        rule: Rule,
        queries: Records,
        goal: Goal,
        work: Work,
        boxes: tree.Boxes | None = None,
        squares: screen.Squares | None = None,
        coming: int = 0,
    ) -> None:
        """`coming` is the number of queries that the caller is about to ask, these included."""
        if isinstance(rule, Formula) and len(queries) and (boxes or squares):
            if self._building.acquire(blocking=False):  # if another thread is building, scan meanwhile
                try:
                    self._build(
                        rule, max(coming, len(queries)), len(queries), goal, work.part(0), boxes, squares
                    )
                finally:
                    self._building.release()
            if boxes and (winner := self._winning_tree(rule, boxes.bound or rule, queries, goal)):
                return winner.search(rule, boxes.bound or rule, queries, goal, work)
            if squares and self.screen and self.screen.suits(goal):
                return self.screen.search(rule, squares.bound or rule, queries, goal, work)
        return scan_all(rule, queries, self.reference, goal, work)

    def _build(
        self,
        rule: Formula,
        coming: int,
        asked: int,
        goal: Goal,
        work: Work,
        boxes: tree.Boxes | None,
        squares: screen.Squares | None,
    ) -> None:
        reference = self.reference
        if not isinstance(reference, np.ndarray) or isinstance(reference, np.memmap) or len(reference) < 1024:
            return
        per_query = len(reference) * rule.program.cost * reference.itemsize / 8
        foreseen = self.scanned + per_query * (coming + PACKING_IN_QUERIES)
        self.scanned += per_query * (asked + PACKING_IN_QUERIES)
        if squares and screen.is_promising(reference, squares, goal.k):
            if not self.screen and foreseen > SCREEN_PATIENCE * screen.building_cost(reference):
                self.screen = screen.ByteScreen(reference, squares, work)
            foreseen /= 4  # the tree must now beat the screen
        price = tree.building_cost(reference, boxes) * thread_count(work.n_jobs) if boxes else 0
        if boxes and len(boxes.spread.slots) <= SURE_TO_PRUNE and not boxes.bound:
            price /= 6
        if boxes and not self.tree and foreseen > self.tree_patience * price:
            self.tree = tree.BoxTree(reference, boxes, work)

    def _winning_tree(
        self, rule: Formula, bound: Formula, queries: Records, goal: Goal
    ) -> tree.BoxTree | None:
        candidate, size = self.tree, goal.k.bit_length()
        if candidate is None:
            return None
        if size not in self.tree_wins or len(queries) >= QUERIES_WORTH_A_TRIAL:
            to_beat = 0.25 if self.screen and self.screen.suits(goal) else 0.9
            self.tree_wins[size] = candidate.relative_cost(rule, bound, queries, goal) < to_beat
        wins = self.tree_wins.get(size, False)
        if not any(list(self.tree_wins.values())):
            self.tree, self.tree_wins, self.tree_patience = None, {}, self.tree_patience * 64
        return candidate if wins else None
