"""Search by comparing every pair."""

from __future__ import annotations

from typing import Any

import numpy as np

from nearkin.engine.formula import Integers
from nearkin.engine.goals import NEIGHBORS, Goal
from nearkin.engine.records import Records, Selection
from nearkin.engine.scan import BAND, Rule, block_shape, scan, spans
from nearkin.engine.threads import Work, stop_if_cancelled, thread_count

HEAP_ENTRIES_IN_CACHE = 2**15


def scan_all(
    rule: Rule, queries: Records, reference: Records, goal: Goal, work: Work, chosen: Integers | None = None
) -> None:
    """Search for all the queries, or for the `chosen` ones."""
    if chosen is not None:
        queries = queries[chosen]
    height, width = block_shape(rule, queries, reference, work.n_jobs)
    if goal.k > HEAP_ENTRIES_IN_CACHE // BAND and isinstance(reference, np.ndarray):
        height = min(height, max(24, HEAP_ENTRIES_IN_CACHE // goal.k // 6 * 6))
    bands, blocks = spans(len(queries), height), spans(len(reference), width)
    # With few queries, threads divide the reference between them.
    shares = 1
    if len(blocks) > 1 and len(bands) < 4 * (threads := thread_count(work.n_jobs)):
        shares = min(len(blocks), threads)

    def search(task: tuple[slice, int]) -> None:
        band, share = task
        some = queries[band]

        def fill(*kept: Any) -> None:
            for block in blocks[share::shares]:
                stop_if_cancelled()
                scan(rule, some, reference[block], NEIGHBORS, *kept, block.start)

        owners: Selection = band if chosen is None else chosen[band]
        goal.collect(owners, fill, is_partial=shares > 1)

    work.map(search, [(band, share) for band in bands for share in range(shares)])
