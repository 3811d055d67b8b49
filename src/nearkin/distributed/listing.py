"""Neighbours as the table that the command line writes, a block of queries at a time."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearkin.distributed.blocks import Block
from nearkin.distributed.graph import Graph, Pending
from nearkin.distributed.searching import Band, DistributedSearch, Found
from nearkin.distributed.tables import DaskTable
from nearkin.search.listing import neighbor_columns
from nearkin.tables.frames import frame_like


class Listing(NamedTuple):
    frame: pl.DataFrame
    unanswered: list[int]  # the queries, numbered from 1, for which no row has enough values to compare


def listings(
    search: DistributedSearch, bands: list[Band], queries: DaskTable, reference: DaskTable
) -> list[Pending]:
    """A `Listing` for each band. The heads of both tables must be Polars frames."""
    schema, id_types = search.reference.fitted.schema, {}
    for name, table in (("query_id", queries), ("neighbor_id", reference)):
        if schema and (dtype := table.head.schema.get(schema.id_column)) is not None:
            id_types[name] = pl.String if dtype in (pl.Categorical, pl.Enum) else dtype
    return [search.graph.add(_listing, band.queries, band.found, id_types) for band in bands]


def _listing(queries: Block, found: Found, id_types: Any) -> Listing:
    """Ids are cast to `id_types`, so that a block whose ids are all gaps has the same schema as the rest."""
    if "query" in found:
        chosen: Any = np.lexsort((found["distance"], found["query"]))
        query_rows, unanswered = found["query"][chosen] - queries.first, []
    else:
        chosen = found["row"] >= 0
        query_rows, unanswered = np.nonzero(chosen)[0], (queries.numbers[~chosen[:, 0]] + 1).tolist()
    rows, distances, compared = (found[name][chosen] for name in ("row", "distance", "columns_compared"))
    ids = found["neighbor_id"][chosen] if "neighbor_id" in found else None
    query_ids = None if queries.ids is None else queries.ids[query_rows]
    numbers = query_rows + queries.first
    columns = neighbor_columns(numbers, rows, distances, query_ids, ids, compared, query_rows)
    return Listing(frame_like(None, columns).cast(id_types), unanswered)


def fetched_in_order(client: Any, graph: Graph, parts: list[Pending], unanswered: list[int]) -> Iterator[Any]:
    """Yield each listing's frame, and add its unanswered queries to `unanswered`."""
    futures = deque(client.get(graph.tasks, [part.key for part in parts], sync=False))
    while futures:  # dropping a future frees its result on the cluster
        listing = futures.popleft().result()
        unanswered += listing.unanswered
        yield listing.frame
