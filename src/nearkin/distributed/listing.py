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
from nearkin.tables.frames import frame_like


class Listing(NamedTuple):
    frame: pl.DataFrame
    loners: list[int]  # the queries, numbered from 1, for which no row has enough values to compare


def listings(search: DistributedSearch, bands: list[Band], queries: Table, reference: Table) -> list[Pending]:
    """The tables' heads are Polars frames."""
    schema, id_types = search.reference.comparer.schema, {}
    for name, table in (("query_id", queries), ("neighbor_id", reference)):
        if schema and (dtype := table.head.schema.get(schema.id_column)) is not None:
            id_types[name] = pl.String if dtype in (pl.Categorical, pl.Enum) else dtype
    return [search.graph.add(_listing, band.queries, band.found, id_types) for band in bands]


def _listing(queries: Block, found: Found, id_types: Any) -> Listing:
    """`id_types` keeps every block's columns alike, even where all of its ids are gaps."""
    if "query" in found:
        chosen: Any = np.lexsort((found["distance"], found["query"]))
        askers, loners = found["query"][chosen] - queries.first, []
    else:
        chosen = found["row"] >= 0
        askers, loners = np.nonzero(chosen)[0], (queries.numbers[~chosen[:, 0]] + 1).tolist()
    columns = {
        "query_row": askers + queries.first + 1,
        "rank": np.arange(len(askers)) - np.searchsorted(askers, askers) + 1,
        "neighbor_row": found["row"][chosen] + 1,
        "distance": found["distance"][chosen],
    }
    if queries.ids is not None:
        columns["query_id"] = queries.ids[askers]
    columns |= {name: found[name][chosen] for name in ("neighbor_id", "columns_compared") if name in found}
    return Listing(frame_like(None, columns).cast(id_types), loners)


def fetched_in_order(client: Any, graph: Graph, parts: list[Pending], loners: list[int]) -> Iterator[Any]:
    """The frames, which the cluster holds until they are taken. Their loners are added to `loners`."""
    futures = deque(client.get(graph.tasks, [part.key for part in parts], sync=False))
    while futures:
        listing = futures.popleft().result()
        loners += listing.loners
        yield listing.frame
