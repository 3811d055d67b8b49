"""Choose the cheapest strategy for each search."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from nearkin.base.arrays import Integers
from nearkin.base.forks import ProcessLocks
from nearkin.engine.blocks import PACKING_IN_QUERIES
from nearkin.engine.records import Records
from nearkin.engine.strategies.scan import Scan
from nearkin.engine.strategies.screen import ByteScreen
from nearkin.engine.strategies.strategy import Search, Strategy
from nearkin.engine.strategies.tree import BoxTree

# From the cheapest to build to the dearest. Each has to beat the best of those before it.
STRATEGIES: tuple[type[Strategy], ...] = (Scan, ByteScreen, BoxTree)

LEAST_ROWS = 1024  # smaller references are always scanned: higher spares the choosing, and prunes less often
WINNING_SHARE = 0.9  # of the best cost so far: lower guards against poor estimates, and forgoes small gains
# A scout is built on every 16th row. More rows would judge better, and cost more where it fails.
SCOUT_STEP = 16
SCOUTED_SHARE = 0.55  # as WINNING_SHARE, but lower, since a scout sees few rows
# A strategy that has never won is dropped, and waits this many times longer for its next build.
# Higher wastes less on data that it cannot prune, and is slower to notice queries that suit it.
LOSER_PATIENCE = 64

_forced: list[tuple[str, list[str]]] = []


@contextmanager
def forcing(name: str) -> Iterator[list[str]]:
    """For tests and benchmarks: use this strategy wherever it applies, and otherwise scan.

    It holds for all threads, and gives a list that collects the name of each strategy that runs.
    """
    used: list[str] = []
    _forced.append((name, used))
    try:
        yield used
    finally:
        _forced.pop()


class Searcher:
    """Searches one reference with the cheapest strategy. Threads may share it.

    A strategy is built once the queries so far, and those announced, would have repaid it.
    """

    def __init__(self, reference: Records, saved: Mapping[str, Sequence[Integers]] | None = None) -> None:
        self.reference, self._saved = reference, dict(saved or {})
        self._built: dict[type[Strategy], Strategy] = {}
        self._penalties = dict.fromkeys(STRATEGIES, 1.0)  # each multiplies a cost of building
        self._winners: set[type[Strategy]] = set()
        self._scouted: set[type[Strategy]] = set()
        self._scanned = 0.0  # what scanning would have cost for all queries so far
        self._building = ProcessLocks()

    def run(self, search: Search, coming: float = 0) -> None:
        """`coming` is the number of queries that the caller is about to ask, these included."""
        if not _forced:
            return self._cheapest(search, max(coming, len(search.queries))).run(search)
        (name, used), search = _forced[-1], search._replace(is_forced=True)
        chosen = {each.name: each for each in STRATEGIES}[name]
        if not len(search.queries) or not chosen.applies(self.reference, search):
            chosen = Scan
        used.append(chosen.name)
        return (self._built.get(chosen) or self._build(chosen, search)).run(search)

    def saved(self, typical: Search) -> dict[str, Sequence[Integers]]:
        """The arrays to save of the strategy that is best if many searches like this one follow."""
        best = self._cheapest(typical, math.inf)
        return {best.name: arrays} if (arrays := best.saved()) else {}

    def _cheapest(self, search: Search, coming: float) -> Strategy:
        reference, least = self.reference, 1.0
        best: Strategy = Scan(reference, search)
        if len(reference) < LEAST_ROWS or not len(search.queries) or not (search.boxes or search.squares):
            return best
        search = search._replace(work=search.work.part(0))
        program = search.rule.program
        per_query = len(reference) * program.cost * program.numbers.itemsize / 8  # float32 takes half as long
        foreseen = self._scanned + per_query * (coming + PACKING_IN_QUERIES)
        self._scanned += per_query * (len(search.queries) + PACKING_IN_QUERIES)
        for strategy in (each for each in STRATEGIES if each is not Scan and each.applies(reference, search)):
            if not (built := self._built.get(strategy) or self._if_repaid(strategy, search, foreseen, least)):
                continue
            if (cost := built.cost(search)) < WINNING_SHARE * least:
                best, least = built, cost
                self._winners.add(strategy)
            elif strategy not in self._winners and self._built.pop(strategy, None) is not None:
                self._saved.pop(strategy.name, None)
                self._penalties[strategy] *= LOSER_PATIENCE
        return best

    def _if_repaid(
        self, strategy: type[Strategy], search: Search, foreseen: float, least: float
    ) -> Strategy | None:
        """Build a strategy if it pays. Scans would cost `foreseen`, and the best so far `least` of it."""
        # While another thread builds, a search does without. Saving, which foresees endless searches, waits.
        if not self._building.own.acquire(blocking=foreseen == math.inf):
            return None
        try:
            if built := self._built.get(strategy):  # another thread has just built it
                return built
            saving = foreseen * least
            price = strategy.building_cost(self.reference, search) * self._penalties[strategy]
            is_repaid = saving > (1 if strategy.name in self._saved else strategy.patience) * price
            if not is_repaid and saving > strategy.scouted_patience * price and strategy not in self._scouted:
                self._scouted.add(strategy)
                sample = self.reference[:: min(SCOUT_STEP, len(self.reference) // LEAST_ROWS)]
                is_repaid = strategy(sample, search).cost(search) < SCOUTED_SHARE * least
            return self._build(strategy, search) if is_repaid else None
        finally:
            self._building.own.release()

    def _build(self, strategy: type[Strategy], search: Search) -> Strategy:
        quiet, saved = search._replace(work=search.work.part(0)), self._saved.get(strategy.name, ())
        built = self._built[strategy] = strategy(self.reference, quiet, saved)
        return built
