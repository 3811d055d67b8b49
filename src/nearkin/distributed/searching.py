"""Search each block of the reference for each block of queries, and merge what is found."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Integers
from nearkin.base.memory import require_memory
from nearkin.base.wording import Phrase
from nearkin.distributed.blocks import ONE_THREAD, Block
from nearkin.distributed.fitting import read_sides
from nearkin.distributed.graph import Graph, Pending, block_bytes, capacity, sized_name
from nearkin.distributed.sides import heights
from nearkin.distributed.tables import DaskTable
from nearkin.fitted.fitted import Fitted, Request
from nearkin.pairwise.matrices import natural_dtype
from nearkin.search.index import checked_overlap
from nearkin.search.reference import Queries, Reference

# What a search found, such as "row" and "distance". Arrays are (queries, k), or flat for a radius.
Found: TypeAlias = dict[str, NDArray[Any]]

TASKS_PER_SLOT = 8  # larger leaves workers less idle at the end, but costs more scheduling
LEAST_QUERIES = 256  # in a task: larger packs each reference block less often, but uses fewer workers
LEAST_PAIRS = 2**22  # in a task: larger costs less scheduling, but a small search uses fewer workers
MOST_PAIRS = 2**37  # in a task: larger needs fewer tasks, but more work is lost when a worker dies
# One large tree is quicker to search than several small ones, so a reference block with a tree may grow.
QUERIES_WORTH_A_TREE = 2**14  # larger builds fewer big trees in vain, but more searches prune poorly
MOST_GROWTH = 8  # larger prunes better, but blocks are slower to send and their trees to build
BLOCKS_IN_MEMORY = 16  # that must fit in a slot's memory: larger is safer, but allows less growth


class SearchOptions(NamedTuple):
    """The settings that all tasks of a search share."""

    min_overlap: float
    is_own: bool  # the queries are the reference's rows, and may not find themselves
    dtype: np.dtype[Any]
    is_listing: bool  # ids and the number of columns compared are wanted too


class Band(NamedTuple):
    """A block of queries, and their neighbours in the whole reference."""

    height: int
    queries: Pending
    found: Pending


class DistributedSearch:
    """Builds the tasks that search a reference for each query or, without one, the other queries."""

    def __init__(
        self,
        graph: Graph,
        queries: DaskTable,
        reference: DaskTable | None,
        request: Request,
        min_overlap: float,
        *,
        is_listing: bool = False,
    ) -> None:
        min_overlap, searched = checked_overlap(min_overlap), reference or queries
        self.graph, request = graph, request._replace(is_search=True)
        self.reference, self.queries = read_sides(graph, [searched], [queries], request, with_ids=is_listing)
        dtype = natural_dtype(self.queries.sample, self.reference.sample)
        self.options = SearchOptions(min_overlap, reference is None, dtype, is_listing)

    def nearest(self, k: int) -> list[Band]:
        as_large = self.reference.sample._replace(values=np.empty((self.reference.size, 0)))
        self._stand_in(as_large).check_k(k, Queries(as_large, np.array([0 if self.options.is_own else -1])))
        return self._bands(_search_best, _merge_best, int(k), most_queries=block_bytes() // (32 * int(k)))

    def within(self, radius: float) -> list[Band]:
        nobody = Queries(self.reference.sample, np.empty(0, np.int64))
        list(self._stand_in(nobody.rows).within_blocks(nobody, radius, ONE_THREAD))
        return self._bands(_search_within, _merge_within, radius, most_queries=self.queries.size)

    def _stand_in(self, rows: Any) -> Reference:
        """A reference without data, whose own checks refuse a bad k or radius before any task runs."""
        return Reference(self.reference.fitted, rows, self.options.min_overlap)

    def _bands(self, search: Any, merge: Any, goal: float, *, most_queries: int) -> list[Band]:
        down, across = self._cuts(most_queries)
        graph, shared, bands = self.graph, self.reference.shared, []
        searched = [self.reference.block(span) for span in across]
        name = sized_name(search.__name__, max(heights(down)) * max(heights(across)))
        for span in down:
            asked = self.queries.block(span)
            parts = [
                graph.add(search, shared, asked, block, goal, self.options, name=name) for block in searched
            ]
            bands.append(Band(span.stop - span.start, asked, graph.reduce(merge, parts, goal)))
        return bands

    def _cuts(self, most_queries: int) -> tuple[list[slice], list[slice]]:
        """The spans of the query blocks and of the reference blocks."""
        queries, reference, (slots, memory) = self.queries, self.reference, capacity()
        tasks = max(1, min(TASKS_PER_SLOT * slots, queries.size * reference.size // LEAST_PAIRS))
        growth, plan = 1, reference.fitted.plan(queries.sample, reference.sample, self.options.min_overlap)
        if plan.boxes and queries.size >= QUERIES_WORTH_A_TREE:
            growth = max(1, min(MOST_GROWTH, memory // (BLOCKS_IN_MEMORY * block_bytes())))
        across = reference.cut(width := growth * reference.most_rows)
        height = max(LEAST_QUERIES, -(-queries.size * len(across) // tasks))
        most_height = growth * MOST_PAIRS // max(1, *heights(across))
        down = queries.cut(max(1, min(height, queries.most_rows, most_queries, most_height)))
        # Large reference blocks prune better, so divide them further only if there are too few tasks.
        if 2 * len(down) * len(across) <= tasks:
            across = reference.cut(min(width, -(-reference.size * len(down) // tasks)))
        return down, across


def _local_search(
    fitted: Fitted, asked: Block, searched: Block, options: SearchOptions
) -> tuple[Reference, Queries]:
    """Two blocks as the local search takes them."""
    own = asked.numbers - searched.first
    excluded = np.where(options.is_own & (own >= 0) & (own < searched.rows.size), own, -1)
    return searched.reference(fitted, options.min_overlap), Queries(asked.rows, excluded, options.dtype)


def _search_best(fitted: Fitted, asked: Block, searched: Block, k: int, options: SearchOptions) -> Found:
    reference, queries = _local_search(fitted, asked, searched, options)
    shape = asked.rows.size, min(k, searched.rows.size)
    order, rows = np.empty(shape), np.empty(shape, np.int64)
    for span, *best in reference.best_blocks(queries, shape[1], ONE_THREAD, as_ranked=True):
        order[span], rows[span] = best
    is_taken = rows >= 0
    found = {"order": np.where(is_taken, order, np.nan), "row": np.where(is_taken, rows + searched.first, -1)}
    if fitted.plan(asked.rows, searched.rows, options.min_overlap).ranking:
        # The search ranked by another value than the distance, which is still to be computed.
        order[is_taken] = reference.paired(asked.rows, np.nonzero(is_taken)[0], rows[is_taken], ONE_THREAD)
    found["distance"] = order.astype(options.dtype, copy=False)
    if options.is_listing:
        details = _details(reference, asked, searched, np.nonzero(is_taken)[0], rows[is_taken])
        for name, values in details.items():
            found[name] = np.zeros(shape, values.dtype)
            found[name][is_taken] = values
    return _merge_best(k, [found])


def _merge_best(k: int, parts: list[Found]) -> Found:
    # The parts are in row order, so a stable sort breaks ties by row. Empty places are NaN, and come last.
    joined = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
    best = np.argsort(joined["order"], axis=1, kind="stable")[:, :k]
    found = {name: np.take_along_axis(values, best, axis=1) for name, values in joined.items()}
    # A sparse pair's distance may round differently from its rank, so the list is kept in order, as locally.
    return found | {"distance": np.maximum.accumulate(found["distance"], axis=1)}


def _search_within(
    fitted: Fitted, asked: Block, searched: Block, radius: float, options: SearchOptions
) -> Found:
    reference, queries = _local_search(fitted, asked, searched, options)
    pieces = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, options.dtype))]
    if searched.rows.size:
        for start, near in reference.within_blocks(queries, radius, ONE_THREAD, is_kept=True):
            owners = np.arange(start, start + near.shape[0]).repeat(np.diff(near.indptr))
            pieces.append((owners, near.indices, near.data))
    query_rows, rows, distances = map(np.concatenate, zip(*pieces, strict=True))
    found = {"query": query_rows + asked.first, "row": rows + searched.first, "distance": distances}
    return found | _details(reference, asked, searched, query_rows, rows) if options.is_listing else found


def _merge_within(radius: float, parts: list[Found]) -> Found:
    pairs = sum(len(part["row"]) for part in parts)
    size = 8 * (len(parts[0]) + 2) * pairs
    require_memory(size, f"a radius that matches over {pairs:,} pairs", Phrase.FEWER_MATCHES)
    by_query = np.argsort(np.concatenate([part["query"] for part in parts]), kind="stable")
    return {name: np.concatenate([part[name] for part in parts])[by_query] for name in parts[0]}


def _details(
    reference: Reference, asked: Block, searched: Block, query_rows: Integers, rows: Integers
) -> Found:
    """The further columns that a listing shows for these pairs."""
    found = {"columns_compared": reference.columns_compared(asked.rows, query_rows, rows, ONE_THREAD)}
    if searched.ids is not None:
        found["neighbor_id"] = searched.ids[rows]
    return found
