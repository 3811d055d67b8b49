"""Neighbours as the table that the command line writes, a block of queries at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearkin.distributed.blocks import Block
from nearkin.distributed.graph import Graph, Pending
from nearkin.distributed.searching import Band, DistributedSearch, Found
from nearkin.distributed.tables import Table
from nearkin.search.listing import neighbor_columns
from nearkin.tables.frames import frame_like


class Listing(NamedTuple):
    frame: pl.DataFrame
    unanswered: list[int]  # the queries, numbered from 1, for which no row has enough values to compare


def listings(search: DistributedSearch, bands: list[Band], queries: Table, reference: Table) -> list[Pending]:
    """The tables' heads are Polars frames."""
    schema, id_types = search.reference.fitted.schema, {}
    for name, table in (("query_id", queries), ("neighbor_id", reference)):
        if schema and (dtype := table.head.schema.get(schema.id_column)) is not None:
            id_types[name] = pl.String if dtype in (pl.Categorical, pl.Enum) else dtype
    return [search.graph.add(_listing, band.queries, band.found, id_types) for band in bands]


def _listing(queries: Block, found: Found, id_types: Any) -> Listing:
    """`id_types` keeps every block's columns alike, even where all of its ids are gaps."""
    if "query" in found:
        chosen: Any = np.lexsort((found["distance"], found["query"]))
        query_rows, unanswered = found["query"][chosen] - queries.first, []
    else:
        chosen = found["row"] >= 0
        query_rows, unanswered = np.nonzero(chosen)[0], (queries.numbers[~chosen[:, 0]] + 1).tolist()
    details: Any = (
        found[name][chosen] if name in found else None
        for name in ("row", "distance", "neighbor_id", "columns_compared")
    )
    rows, distances, ids, compared = details
    query_ids = None if queries.ids is None else queries.ids[query_rows]
    columns = neighbor_columns(
        query_rows + queries.first, rows, distances, query_ids, ids, compared, query_rows
    )
    return Listing(frame_like(None, columns).cast(id_types), unanswered)


def fetched_in_order(client: Any, graph: Graph, parts: list[Pending], unanswered: list[int]) -> Iterator[Any]:
    """The frames, which the cluster holds until they are taken. `unanswered` collects such queries."""
    futures = deque(client.get(graph.tasks, [part.key for part in parts], sync=False))
    while futures:
        listing = futures.popleft().result()
        unanswered += listing.unanswered
        yield listing.frame
