"""--scheduler: nearest and matrix on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from nearkin.base.faults import announce
from nearkin.cli.options import Comparing, default_k, option
from nearkin.cli.output import check_destination, emit, is_file, report_written

if TYPE_CHECKING:
    from nearkin.distributed.graph import Graph
    from nearkin.distributed.tables import DaskTable
    from nearkin.fitted.fitted import Request

SECONDS_TO_CONNECT = 10
Scheduler = Annotated[
    str | None,
    option(
        "--scheduler",
        "ADDRESS",
        "Run on this Dask cluster. Tables are folders of Parquet files, and -o may name a folder.",
        "Comparison",
    ),
]


def nearest_on_cluster(
    address: str,
    paths: list[str],
    output: Path | None,
    comparing: Comparing,
    k: int | None,
    radius: float | None,
    min_overlap: float | None,
) -> list[int]:
    """`paths` are the reference and any queries. Returns the query rows that have no neighbour."""
    from nearkin.distributed import folders, listing
    from nearkin.distributed.searching import DistributedSearch

    inputs, folder = [*paths, *comparing.inputs], _folder(output)
    if folder:
        folders.check_folder(folder, inputs)
    elif is_file(output):
        check_destination(output, inputs)
        folders.check_outside(output, inputs)
    graph, tables, request = _opened(paths, comparing)
    with _connected(address) as client:
        reference = tables[0] if len(tables) > 1 else None
        overlap = 0.5 if min_overlap is None else min_overlap
        search = DistributedSearch(graph, tables[-1], reference, request, overlap, is_listing=True)
        k = default_k(search.reference.size - (reference is None)) if k is None else k
        bands = search.nearest(k) if radius is None else search.within(radius)
        pairs = search.queries.size * k if radius is None else None
        parts = listing.listings(search, bands, tables[-1], tables[0])
        if folder:
            unanswered = folders.write_neighbors(graph, parts, folder, pairs)
            report_written(folder)
        else:
            emit(listing.fetched_in_order(client, graph, parts, unanswered := []), output, inputs, rows=pairs)
    return unanswered


def matrix_on_cluster(
    address: str, paths: list[str], output: Path | None, comparing: Comparing, *, similarity: bool, dtype: str
) -> None:
    from nearkin.distributed import folders
    from nearkin.distributed.tiles import lazy_matrix

    if (folder := _folder(output)) is None:
        raise ValueError("with --scheduler, a matrix is written as tiles; name a folder, as in -o tiles")
    folders.check_folder(folder, [*paths, *comparing.inputs])
    graph, tables, request = _opened(paths, comparing)
    with _connected(address):
        request = request._replace(as_similarity=similarity)
        folders.write_tiles(lazy_matrix(graph, tables, request, dtype), folder)
    report_written(folder)


def refuse_with_scheduler(**options: Any) -> None:
    if given := [name for name, value in options.items() if value]:
        hint = "; put the queries in a file, and pass --queries" * (given[0] in ("row", "where", "like"))
        raise ValueError(f"--{given[0]} does not work with --scheduler{hint}")


def _folder(output: Path | None) -> Path | None:
    """A name without an extension is a folder's."""
    return output if is_file(output) and (output.is_dir() or not output.suffix) else None


def _opened(paths: list[str], comparing: Comparing) -> tuple["Graph", list["DaskTable"], "Request"]:
    from nearkin.distributed.graph import Graph
    from nearkin.distributed.parquet import is_parquet, parquet_table
    from nearkin.distributed.tables import DaskTable
    from nearkin.files.read import TableFile
    from nearkin.files.reference import find_column
    from nearkin.fitted.fitted import Request

    refuse_with_scheduler(jobs=comparing.jobs)
    if not is_parquet(paths[0]):
        raise ValueError(f"with --scheduler, {paths[0]} must be a Parquet file or a folder of them")
    graph = Graph()
    tables = [first := parquet_table(graph, paths[0])]
    names, ignored = first.head.columns, comparing.ignore or []
    for path in paths[1:]:
        if is_parquet(path):
            extra = [name for name in ignored if not find_column(name, names)]
            tables.append(parquet_table(graph, path, without=extra))
        else:  # a few queries, in any format
            tables.append(DaskTable.of(comparing.open(path, like=TableFile(first.head)).frame, path, graph))
        comparing = replace(comparing, ignore=[name for name in ignored if find_column(name, names)])
    params = comparing.arguments(first.head)
    del params["n_jobs"]
    metric, schema, missing = params.pop("metric"), params.pop("schema"), params.pop("missing", None)
    return graph, tables, Request(metric, params, schema, missing)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    import logging
    from concurrent.futures import CancelledError

    from distributed import Client, KilledWorker

    if not address.strip():  # Dask would start a cluster of its own
        raise ValueError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"--scheduler: cannot connect to {address} ({error}); start it with: dask scheduler"
        ) from None
    # After Ctrl-C, the wait that Dask abandons would be logged with a traceback.
    logging.getLogger("asyncio").addFilter(lambda record: "AllExit" not in record.getMessage())
    with client:
        if not client.nthreads():
            announce(f"the cluster has no workers yet; start some with: dask worker {address}")
        try:
            yield client
        except KilledWorker:
            raise OSError(
                "several workers died on the same task, perhaps for want of memory; "
                "give them more, or use smaller blocks, as with DASK_ARRAY__CHUNK_SIZE=32MiB"
            ) from None
        except CancelledError as error:
            raise OSError(f"the cluster dropped the work: {error}") from None
