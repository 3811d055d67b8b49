"""When the searcher builds, keeps and drops a strategy."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nearkin.base.threads import Work
from nearkin.engine.blocks import PACKING_IN_QUERIES
from nearkin.engine.goals import Best
from nearkin.engine.strategies import searcher
from nearkin.engine.strategies.scan import Scan
from nearkin.engine.strategies.strategy import Search
from nearkin.formula.bounds import Squares
from nearkin.formula.formula import Formula, Sweep, Tally

ROWS = np.random.default_rng(0).random((4096, 2))
RULE = Formula((Tally((Sweep(lambda x, y: (x - y) ** 2, 0, 2),)),), lambda pair: pair.totals[0])
ONE_SEARCH = len(ROWS) * RULE.program.cost * (1 + PACKING_IN_QUERIES)


def ask(shared):
    shared.run(Search(RULE, ROWS[:1], Best(1, np.full(1, -1)), Work(1), squares=Squares(np.ones(2))))


@pytest.fixture
def stub(monkeypatch):
    """A strategy that the first search repays. It lists the size of each build, and does not prune."""

    class Stub(Scan):
        name, patience, scouted_patience, builds = "stub", 8, 1, []

        def __init__(self, reference, search, saved=()):
            super().__init__(reference, search)
            self.builds.append(len(reference))

        @staticmethod
        def building_cost(reference, search):
            return ONE_SEARCH / 9

    monkeypatch.setattr(searcher, "STRATEGIES", (Scan, Stub))
    return Stub


def test_a_winner_is_built_once(stub):
    stub.cost, shared = lambda self, search: 0.1, searcher.Searcher(ROWS)
    for _ in range(20):
        ask(shared)
    assert stub.builds == [len(ROWS)]


def test_a_loser_waits_longer_even_to_be_scouted(stub):
    shared = searcher.Searcher(ROWS)
    for _ in range(searcher.LOSER_PATIENCE // 9):
        ask(shared)
    assert stub.builds == [len(ROWS)]
    ask(shared)
    assert stub.builds == [len(ROWS), searcher.LEAST_ROWS]


def test_a_build_that_ends_while_another_thread_decides_is_not_repeated(stub, monkeypatch):
    stub.cost, shared = lambda self, search: 0.1, searcher.Searcher(ROWS)
    if_repaid = shared._if_repaid

    def overtaken(strategy, *others):
        if strategy is stub and threading.current_thread() is threading.main_thread():
            with ThreadPoolExecutor(1) as pool:
                pool.submit(ask, shared).result()
        return if_repaid(strategy, *others)

    monkeypatch.setattr(shared, "_if_repaid", overtaken)
    ask(shared)
    assert stub.builds == [len(ROWS)]


def test_saving_waits_for_another_threads_build(stub):
    stub.cost, stub.saved = lambda self, search: 0.1, lambda self: ["arrays"]
    shared = searcher.Searcher(ROWS)
    shared._building.own.acquire()
    threading.Timer(0.2, shared._building.own.release).start()
    typical = Search(RULE, ROWS, Best(1, np.arange(len(ROWS))), Work(1), squares=Squares(np.ones(2)))
    assert shared.saved(typical) == {"stub": ["arrays"]}
