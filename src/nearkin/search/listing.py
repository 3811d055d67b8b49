"""Neighbours as the columns of a table, one pair to a row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.threads import Work
from nearkin.search.reference import Queries, Reference

Ids = NDArray[Any] | None


def neighbor_columns(
    query_rows: Integers,
    rows: Integers,
    distances: Floats,
    query_ids: Ids,
    neighbor_ids: Ids,
    compared: Integers,
    groups: Integers,
) -> dict[str, NDArray[Any]]:
    """Each argument has an entry for each pair. `groups` rises, and is equal for one query's pairs."""
    columns = {
        "query_row": query_rows + 1,
        "rank": np.arange(len(groups)) - np.searchsorted(groups, groups) + 1,
        "neighbor_row": rows + 1,
        "distance": distances,
        "query_id": query_ids,
        "neighbor_id": neighbor_ids,
        "columns_compared": compared,
    }
    return {name: values for name, values in columns.items() if values is not None}


def listings(
    reference: Reference, queries: Queries, k: int, radius: float | None, ids: tuple[Ids, Ids], work: Work
) -> Iterator[dict[str, NDArray[Any]]]:
    """At least one block of columns. `ids` are those of the queries and of the reference."""
    for asked, rows, distances in _pairs(reference, queries, k, radius, work):
        numbers = np.where(queries.excluded[asked] < 0, asked, queries.excluded[asked])
        query_ids = None if ids[0] is None else ids[0][numbers]
        neighbor_ids = None if ids[1] is None else ids[1][rows]
        compared = reference.columns_compared(queries.rows, asked, rows, work.part(0))
        distances = distances.astype(queries.dtype, copy=False)
        yield neighbor_columns(numbers, rows, distances, query_ids, neighbor_ids, compared, asked)


def _pairs(
    reference: Reference, queries: Queries, k: int, radius: float | None, work: Work
) -> Iterator[tuple[Integers, Integers, Floats]]:
    if not queries.rows.size:
        yield np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    elif radius is None:
        for span, distances, rows in reference.best_blocks(queries, k, work):
            yield span.start + np.nonzero(rows >= 0)[0], rows[rows >= 0], distances[rows >= 0]
    else:
        for start, block in reference.within_blocks(queries, radius, work):
            query_rows = np.arange(start, start + block.shape[0]).repeat(np.diff(block.indptr))
            order = np.lexsort((block.data, query_rows))
            yield query_rows, block.indices[order].astype(np.int64), block.data[order]
