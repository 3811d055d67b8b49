"""The public functions of `nearkin.distributed`."""

import math
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nearkin.distributed.graph import Graph
from nearkin.distributed.searching import DistributedSearch, Found
from nearkin.distributed.tables import DaskTable
from nearkin.distributed.tiles import lazy_matrix
from nearkin.fitted.fitted import Metric, Request
from nearkin.search.index import Neighbors


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: Metric = "euclidean",
    *,
    schema: Any = None,
    missing: str | None = None,
    dtype: DTypeLike | None = None,
    **params: Any,
) -> Any:
    """The distance from every row of X to every row of Y, as a lazy Dask array.

    What the measure learns from data is learned at once, from all partitions of X and Y together.

    Parameters
    ----------
    X, Y : Dask array or dataframe
        One record per row. Either may instead be a small table or array in memory.
    metric, schema, missing, dtype, **params
        As in `nearkin.pairwise_distances`.

    Examples
    --------
    >>> import dask.array as da
    >>> pairwise_distances(da.from_array([[0, 0], [3, 4]], chunks=(1, 2))).compute()
    array([[0., 5.],
           [5., 0.]])
    """
    graph = Graph()
    tables = [table for table in _tables(graph, X, None if Y is X else Y) if table]
    return lazy_matrix(graph, tables, _request(metric, schema, missing, params), dtype)


def nearest(
    X: Any,
    Y: Any = None,
    k: int = 5,
    metric: Metric | None = None,
    *,
    schema: Any = None,
    min_overlap: float = 0.5,
    missing: str | None = None,
    **params: Any,
) -> Neighbors:
    """For each row of X, the k nearest rows of Y, or without Y, of the other rows of X.

    Parameters
    ----------
    X, Y : Dask array or dataframe
        Either may instead be in memory. Scales are learned at once, from the rows that are searched.
    k, metric, schema, min_overlap, missing, **params
        As in `nearkin.nearest`.

    Returns
    -------
    Neighbors
        Two lazy Dask arrays. Compute them together, or the search runs twice. Rows are numbered by their
        position in the whole table, from 0.

    Examples
    --------
    >>> import dask, dask.array as da
    >>> distances, indices = dask.compute(*nearest(da.from_array([[0], [1], [5]], chunks=2), k=1))
    >>> indices.ravel()
    array([1, 0, 1])
    """
    graph, request = Graph(), _request(metric, schema, missing, params)
    search = DistributedSearch(graph, *_tables(graph, X, Y), request, min_overlap)
    bands = search.nearest(k)

    def array(name: str, dtype: DTypeLike) -> Any:
        chunks = [graph.add(getitem, band.found, name) for band in bands]
        return graph.array(chunks, [band.height for band in bands], dtype, int(k))

    return Neighbors(array("distance", search.options.dtype), array("row", np.int64))


def within(
    X: Any,
    Y: Any = None,
    *,
    radius: float,
    metric: Metric | None = None,
    schema: Any = None,
    min_overlap: float = 0.5,
    missing: str | None = None,
    **params: Any,
) -> Any:
    """The pairs at a distance of at most `radius`. The other arguments are those of `nearest`.

    Returns
    -------
    dask.dataframe.DataFrame
        Lazy, with the columns query, row and distance, in the order of (query, row).

    Examples
    --------
    >>> import dask.array as da
    >>> within(da.from_array([[0], [1], [5]], chunks=2), radius=2).compute()
       query  row  distance
    0      0    1       1.0
    1      1    0       1.0
    """
    import dask.dataframe as dd

    graph, request = Graph(), _request(metric, schema, missing, params)
    search = DistributedSearch(graph, *_tables(graph, X, Y), request, min_overlap)
    pair = np.dtype([("query", np.int64), ("row", np.int64), ("distance", search.options.dtype)])
    chunks = [graph.add(_as_records, band.found, pair) for band in search.within(radius)]
    return dd.from_dask_array(graph.array(chunks, [math.nan] * len(chunks), pair))


def _tables(graph: Graph, X: Any, Y: Any) -> tuple[DaskTable, DaskTable | None]:
    first = DaskTable.of(X, "X", graph)
    return first, None if Y is None else first if Y is X else DaskTable.of(Y, "Y", graph)


def _request(metric: Metric | None, schema: Any, missing: str | None, params: dict[str, Any]) -> Request:
    if "n_jobs" in params:
        raise TypeError("n_jobs does not apply on Dask: each of a worker's threads runs one task")
    return Request(metric, params, schema, missing)


def _as_records(found: Found, pair: np.dtype[Any]) -> NDArray[Any]:
    records = np.empty(len(found["row"]), pair)
    for name, values in found.items():
        records[name] = values
    return records
