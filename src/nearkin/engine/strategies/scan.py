"""Search by comparing every pair."""

import math
from typing import Any

import numpy as np

from nearkin.base.arrays import Integers, spans
from nearkin.base.threads import Work, stop_if_cancelled, thread_count
from nearkin.engine.blocks import BAND, WHOLE_TILES, Rule, block_shape, compare_blocks
from nearkin.engine.goals import NO_ROW, Best, Goal
from nearkin.engine.llvm.collectors import NEIGHBORS, SHORT_LIST
from nearkin.engine.records import Records
from nearkin.engine.strategies.strategy import Search, Strategy
from nearkin.formula.formula import Formula

HEAP_ENTRIES_IN_CACHE = 2**15  # larger bands of queries share more packing, until their heaps leave the cache
SAMPLE_STEP = 32  # a guess from every 32nd row adds 3% to a scan; a sparser sample guesses more loosely
LEAST_QUERIES_TO_GUESS = 16  # fewer would not repay the extra pass over the sample


class Scan(Strategy):
    name = "scan"

    @staticmethod
    def applies(reference: Records, search: Search) -> bool:
        return True

    @staticmethod
    def building_cost(reference: Records, search: Search) -> float:
        return 0

    def cost(self, search: Search) -> float:
        return 1

    def run(self, search: Search) -> None:
        scan_all(search.rule, search.queries, self.reference, search.goal, search.work)


def scan_all(
    rule: Rule, queries: Records, reference: Records, goal: Goal, work: Work, chosen: Integers | None = None
) -> None:
    """Search for all the queries, or for the `chosen` ones."""
    is_plain = isinstance(rule, Formula) and type(queries) is type(reference) is np.ndarray and chosen is None
    has_long_lists = SHORT_LIST < goal.k < len(reference) / SAMPLE_STEP
    if is_plain and has_long_lists and len(queries) >= LEAST_QUERIES_TO_GUESS and isinstance(goal, Best):
        _scan_below_a_guess(rule, queries, reference, goal, work)
    else:
        _scan(rule, queries, reference, goal, work, chosen)


def _scan_below_a_guess(rule: Rule, queries: Records, reference: Records, goal: Best, work: Work) -> None:
    """Guess from a sample how far the k-th row is, and keep nothing farther.

    Otherwise a large heap spends most of its time on early rows that later ones push out.
    """
    expected = goal.k / SAMPLE_STEP
    # The margin is four standard deviations. More keeps more rows, and less repeats more queries.
    guesses = Best(int(expected + 4 * math.sqrt(expected) + 3), np.full(len(queries), -1))
    _scan(rule, queries, reference[::SAMPLE_STEP], guesses, work.part(0), None)
    goal.start_below(slice(None), guesses.distances[:, :1])
    _scan(rule, queries, reference, goal, work, None)
    unfilled = np.flatnonzero((goal.rows[:, 0] == NO_ROW) & (goal.distances[:, 0] < math.inf))
    if len(unfilled):
        goal.start_below(unfilled, math.inf)
        _scan(rule, queries, reference, goal, work.part(0), unfilled)


def _scan(
    rule: Rule, queries: Records, reference: Records, goal: Goal, work: Work, chosen: Integers | None
) -> None:
    if chosen is not None:
        queries = queries[chosen]
    height, width = block_shape(rule, queries, reference, work.n_jobs)
    if goal.k > HEAP_ENTRIES_IN_CACHE // BAND and isinstance(reference, np.ndarray):
        height = min(height, max(WHOLE_TILES, HEAP_ENTRIES_IN_CACHE // goal.k // 6 * 6))
    bands, blocks = spans(len(queries), height), spans(len(reference), width)
    # With too few bands to keep them evenly busy, threads divide the reference, and then merge their heaps.
    shares = 1
    if len(blocks) > 1 and len(bands) < 4 * (threads := thread_count(work.n_jobs)):
        shares = min(len(blocks), threads)

    def search(task: tuple[slice, int]) -> None:
        band, share = task
        some = queries[band]

        def fill(*kept: Any) -> None:
            for block in blocks[share::shares]:
                stop_if_cancelled()
                compare_blocks(rule, some, reference[block], NEIGHBORS, *kept, block.start)

        goal.collect(band if chosen is None else chosen[band], fill, is_partial=shares > 1)

    work.map(search, [(band, share) for band in bands for share in range(shares)])
