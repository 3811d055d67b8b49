"""Choose how to search: a full scan, a tree of boxes, or an 8-bit screen. All give the same answer."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from nearkin.engine import screen, tree
from nearkin.engine.exhaustive import scan_all
from nearkin.engine.formula import Floats, Formula
from nearkin.engine.goals import Goal
from nearkin.engine.records import Records
from nearkin.engine.scan import PACKING_IN_QUERIES, Rule
from nearkin.engine.threads import Work, thread_count

# A structure is built once scanning costs this many times its price, which caps the loss if it fails.
TREE_PATIENCE, SCREEN_PATIENCE = 12, 3
# A tree is built much sooner if one over this share of the rows already prunes well.
SCOUTED_SHARE, SCOUTED_PATIENCE, SCOUTED_COST = 1 / 16, 1 / 8, 0.6
SCREEN_COST = 0.25  # against a full scan
LEAST_ROWS = 1024
QUERIES_WORTH_A_TRIAL = 512


class Request(NamedTuple):
    rule: Formula
    queries: Records
    goal: Goal
    work: Work


class Searcher:
    """One reference, and whatever its queries have so far paid for."""

    def __init__(self, reference: Records) -> None:
        self.reference = reference
        self.tree: tree.BoxTree | None = None
        self.screen: screen.ByteScreen | None = None
        self.scanned = 0.0
        self.tree_patience, self.is_scouted = float(TREE_PATIENCE), False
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
            request = Request(rule, queries, goal, work.part(0))
            if self._building.acquire(blocking=False):  # if another thread is building, scan meanwhile
                try:
                    self._build(request, max(coming, len(queries)), boxes, squares)
                finally:
                    self._building.release()
            if boxes and (winner := self._winning_tree(request, boxes)):
                return winner.search(rule, boxes.bound or rule, queries, goal, work)
            if squares and self.screen and self.screen.suits(goal):
                return self.screen.search(rule, squares.bound or rule, queries, goal, work)
        return scan_all(rule, queries, self.reference, goal, work)

    def _build(
        self, request: Request, coming: int, boxes: tree.Boxes | None, squares: screen.Squares | None
    ) -> None:
        reference, work = self.reference, request.work
        if type(reference) is not np.ndarray or len(reference) < LEAST_ROWS:  # a memory map is not copied
            return
        per_query = len(reference) * request.rule.program.cost * reference.itemsize / 8
        foreseen = self.scanned + per_query * (coming + PACKING_IN_QUERIES)
        self.scanned += per_query * (len(request.queries) + PACKING_IN_QUERIES)
        if squares and screen.is_promising(reference, squares, request.goal.k):
            if not self.screen and foreseen > SCREEN_PATIENCE * screen.building_cost(reference):
                self.screen = screen.ByteScreen(reference, squares, work)
            foreseen *= SCREEN_COST
        if boxes and not self.tree:
            affordable = foreseen / (tree.building_cost(reference, boxes) * thread_count(work.n_jobs))
            if (
                SCOUTED_PATIENCE * self.tree_patience < affordable < self.tree_patience
                and not self.is_scouted
            ):
                self.is_scouted = True
                if self._scout(reference, request, boxes) < SCOUTED_COST * self._cost_to_beat(request):
                    self.tree_patience *= SCOUTED_PATIENCE
            if affordable > self.tree_patience:
                self.tree = tree.BoxTree(reference, boxes, work)

    def _scout(self, reference: Floats, request: Request, boxes: tree.Boxes) -> float:
        """A larger tree prunes more, so this errs on the side of scanning."""
        rule, queries, goal, work = request
        step = max(1, min(int(1 / SCOUTED_SHARE), len(reference) // LEAST_ROWS))
        return tree.BoxTree(reference[::step], boxes, work).relative_cost(
            rule, boxes.bound or rule, queries, goal
        )

    def _cost_to_beat(self, request: Request) -> float:
        return SCREEN_COST if self.screen and self.screen.suits(request.goal) else 0.9

    def _winning_tree(self, request: Request, boxes: tree.Boxes) -> tree.BoxTree | None:
        rule, queries, goal, _ = request
        candidate, size = self.tree, goal.k.bit_length()
        if candidate is None:
            return None
        if size not in self.tree_wins or len(queries) >= QUERIES_WORTH_A_TRIAL:
            cost = candidate.relative_cost(rule, boxes.bound or rule, queries, goal)
            self.tree_wins[size] = cost < self._cost_to_beat(request)
        wins = self.tree_wins.get(size, False)
        if not any(list(self.tree_wins.values())):
            self.tree, self.tree_wins, self.tree_patience = None, {}, self.tree_patience * 64
        return candidate if wins else None
