"""Neighbours as the columns of a table, one pair to a row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.progress import working
from nearkin.base.threads import Work
from nearkin.engine.blocks import paired_values
from nearkin.pairwise.matrices import natural_dtype
from nearkin.search.reference import Queries, Reference

Ids = NDArray[Any] | None


def listings(
    reference: Reference,
    queries: Queries,
    k: int,
    radius: float | None,
    query_ids: Ids,
    reference_ids: Ids,
    n_jobs: int | None,
    progress: bool,
) -> Iterator[dict[str, NDArray[Any]]]:
    """At least one block of columns, with rows numbered from 1."""
    dtype = natural_dtype(queries.rows, reference.rows)
    with working(n_jobs, progress) as work:
        for askers, found, distances in _pairs(reference, queries, k, radius, work):
            numbers = np.where(queries.excluded[askers] < 0, askers, queries.excluded[askers])
            block = {
                "query_row": numbers + 1,
                "rank": np.arange(len(askers)) - np.searchsorted(askers, askers) + 1,
                "neighbor_row": found + 1,
                "distance": distances.astype(dtype, copy=False),
            }
            if query_ids is not None:
                block["query_id"] = query_ids[numbers]
            if reference_ids is not None:
                block["neighbor_id"] = reference_ids[found]
            yield block | {
                "columns_compared": _columns_compared(reference, queries, askers, found, work.part(0))
            }


def _pairs(
    reference: Reference, queries: Queries, k: int, radius: float | None, work: Work
) -> Iterator[tuple[Integers, Integers, Floats]]:
    if not queries.rows.size:
        yield np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    elif radius is None:
        for span, distances, rows in reference.best_blocks(queries, k, work):
            yield span.start + np.nonzero(rows >= 0)[0], rows[rows >= 0], distances[rows >= 0]
    else:
        dtype = natural_dtype(queries.rows, reference.rows)
        for span, block in reference.within_blocks(queries, radius, work, dtype):
            askers = np.arange(span.start, span.stop).repeat(np.diff(block.indptr))
            order = np.lexsort((block.data, askers))
            yield askers, block.indices[order].astype(np.int64), block.data[order]


def _columns_compared(
    reference: Reference, queries: Queries, askers: Integers, found: Integers, work: Work
) -> Integers:
    plan = reference.comparer.plan(queries.rows, reference.rows, reference.min_overlap)
    if plan.counting is None or not len(askers):
        return np.full(len(askers), len(reference.rows.names))
    _, records, searcher = reference.records(
        queries.rows.take(slice(askers[0], askers[-1] + 1)), work, reference.min_overlap
    )
    return paired_values(plan.counting, records, searcher.reference, work, askers - askers[0], found).astype(
        np.int64
    )
