"""Run one block of pairs through the kernel that suits its records, and cut a job into such blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.base.threads import Work, thread_count
from nearkin.engine.llvm import dense, sparse
from nearkin.engine.llvm.collectors import Keep, offering
from nearkin.engine.llvm.kernel import kernel
from nearkin.engine.llvm.target import current
from nearkin.engine.records import LazyRecords, Records, SparseRecords
from nearkin.formula.formula import Formula

# Work is counted in instructions on single numbers, of which a core does up to 10^11 a second.
LEAST_TASK = 1.5e7  # larger wakes fewer threads for nothing, but keeps more mid-sized calls on one core
MOST_TASK = 2e9  # larger has less overhead, but Ctrl-C and progress wait for a task to end
PACKING_IN_QUERIES = 8  # reading and packing a reference row costs as much as this many comparisons
QUERY_OVERHEAD = 600  # what a query costs even against a single row
BAND = 192  # queries that share one packing of the reference: more pack less often, but make fewer tasks
PANEL_BYTES = 2**18  # packed at a time: more reread the queries less often, until they outgrow the L2 cache
LAZY_BLOCK_BYTES = 2**25  # larger lets very wide rows fill a band, but each thread holds such a block
WHOLE_TILES = 24  # most tile heights divide this, so such a band wastes no part of a tile
IN_ORDER = np.empty(0, np.int64)  # in place of a list of rows: all of them, as they come


@dataclass(frozen=True)
class BlockRule:
    """A function from two blocks to their matrix, for the few measures that are not a fold over columns."""

    function: Callable[[Any, Any], Floats]
    cost: float  # of one pair
    band: int = BAND  # 1 gives each query tasks of its own, for a function that may be very slow
    dtype = "float64"


Rule: TypeAlias = Formula | BlockRule


def pair_cost(rule: Rule, reference: Records) -> float:
    """A rough figure that sizes tasks: too high makes them needlessly small, and too low makes them long."""
    if isinstance(rule, BlockRule):
        return rule.cost
    if isinstance(reference, SparseRecords):
        merges = rule.tallies[0].folds[0] is not np.add  # only sums can use the inverted index
        stored: float = reference.matrix.nnz / max(1, len(reference))
        return 100 + stored * (1000 if merges else 4 * (1 + rule.program.structure.term_cost))
    return rule.program.cost


def block_shape(rule: Rule, x: Records, y: Records, n_jobs: int | None) -> tuple[int, int]:
    """The rows and columns of one task."""
    rows, columns, cost = len(x), len(y), pair_cost(rule, y)
    whole = (rows + PACKING_IN_QUERIES) * columns * cost + rows * QUERY_OVERHEAD
    is_lazy = isinstance(x, LazyRecords) or isinstance(y, LazyRecords)
    band = rule.band if isinstance(rule, BlockRule) else BAND
    if whole < 2 * LEAST_TASK and not is_lazy and band > 1:
        return rows or 1, columns or 1
    # More tasks balance the threads better. Lazy records get fewer, since making them contends for the GIL.
    tasks = (2 if is_lazy else 8) * thread_count(n_jobs)
    area = min(max(whole / tasks, LEAST_TASK), MOST_TASK) / cost
    if isinstance(y, SparseRecords):  # its inverted index covers all of it
        return max(1, int(area / max(1, columns))), columns or 1
    height = min(max(band, int(area / (columns + QUERY_OVERHEAD / cost))), _most_rows(x)) if band > 1 else 1
    height = min(height, max(4, int(2 * MOST_TASK / (32 * cost))))  # even the narrowest block must be brief
    height = _even_part(rows, height, WHOLE_TILES if height >= WHOLE_TILES else 1)
    width = min(max(32, int(area / (height + PACKING_IN_QUERIES))), _most_rows(y))
    return height, _even_part(columns, width, 64 if width >= 64 else 32)  # whole panels


def _most_rows(records: Records) -> int:
    """The longest block of lazy records: what the shared cache holds, or more if that is under a band."""
    if not isinstance(records, LazyRecords):
        return 2**62
    in_cache = 16 * PANEL_BYTES // records.row_bytes
    return max(WHOLE_TILES, min(BAND, LAZY_BLOCK_BYTES // records.row_bytes), in_cache)


def _even_part(whole: int, about: int, multiple: int) -> int:
    """A size near `about` that cuts `whole` into nearly equal parts, rounded up to a multiple."""
    parts = max(1, round(whole / about))
    return max(1, min(whole, -(-whole // (parts * multiple)) * multiple))


def compare_blocks(rule: Rule, x: Any, y: Any, keep: Keep, *kept: Any) -> None:
    """Give a collector the value of every pair of two blocks. `kept` are the collector's arguments."""
    if isinstance(rule, BlockRule):
        values = np.ascontiguousarray(rule.function(x, y))
        kernel(offering, keep, False)(values, IN_ORDER.reshape(0, 0), *kept)
    elif isinstance(y, SparseRecords):
        _compare_sparse(rule, x, y, keep, kept)
    else:
        structure, offsets, numbers, _ = rule.program
        tile = dense.tile_for(structure, len(x), len(y))
        # A few queries use each panel just once, so it should stay in the first-level cache.
        room = PANEL_BYTES // 16 if len(x) <= 6 else PANEL_BYTES
        panel_cells = max(1, y.shape[1]) * tile.lanes
        panels = max(1, min(room // (panel_cells * y.itemsize), -(-len(y) // tile.lanes)))
        space = np.empty(panels * panel_cells + dense.ALIGNMENT_ROOM, y.dtype)
        kernel(dense.comparing_all, structure, tile, keep)(x, y, space, offsets, numbers, *kept)


def _compare_sparse(formula: Formula, x: SparseRecords, y: SparseRecords, keep: Keep, kept: Any) -> None:
    structure, offsets, numbers, _ = formula.program
    inverted, y_summary = y.as_reference(formula, spare=sparse.LANES)
    summaries = x.summary(formula, as_query=True), y_summary
    shared = np.zeros((structure.widest_tally, len(y) + sparse.LANES))
    lists = *x.lists, *y.lists, *inverted, y.list_numbers(x.lists[1])
    kernel(sparse.comparing_all, structure, keep)(*lists, *summaries, shared, offsets, numbers, *kept)


def paired_values(
    rule: Rule,
    x: Records,
    y: Records,
    work: Work,
    x_rows: Integers | None = None,
    y_rows: Integers | None = None,
) -> Floats:
    """The value of x[x_rows[i]] and y[y_rows[i]] for each i; None stands for all rows in order."""
    out = np.empty(len(x if x_rows is None else x_rows), rule.dtype)

    def fill(span: slice) -> None:
        _pair(rule, *_picked(rule, x, x_rows, span), *_picked(rule, y, y_rows, span), out[span])

    # These pairs share no packing and no inverted index, so each costs far more than a pair in a block.
    cost = pair_cost(rule, y) * (100 if isinstance(y, SparseRecords) else 2 * PACKING_IN_QUERIES)
    work.map(fill, spans(len(out), min(max(32, int(2 * LEAST_TASK / cost)), _most_rows(x), _most_rows(y))))
    return out


def _picked(rule: Rule, records: Records, rows: Integers | None, span: slice) -> tuple[Any, Integers]:
    """One side of some pairs: records, and the rows to pick from them. Kernels pick without a copy."""
    if rows is None or isinstance(records, LazyRecords) or isinstance(rule, BlockRule):
        return records[span if rows is None else rows[span]], IN_ORDER
    return records, np.ascontiguousarray(rows[span])


def _pair(rule: Rule, x: Any, x_picks: Integers, y: Any, y_picks: Integers, out: Floats) -> None:
    if isinstance(rule, BlockRule):
        out[:] = [rule.function(x[k : k + 1], y[k : k + 1])[0, 0] for k in range(len(out))]
        return
    structure, offsets, numbers, _ = rule.program
    if isinstance(y, SparseRecords):
        picks = [picks if len(picks) else np.arange(len(out)) for picks in (x_picks, y_picks)]
        notes = x.notes.T.copy(), y.notes.T.copy()
        kernel(sparse.pairing, structure)(*x.lists, *y.lists, *notes, *picks, offsets, numbers, out)
        return
    lanes = 2 * current().vector_bytes // y.itemsize
    if len(out) <= 2:  # too few pairs to repay packing
        x, y = (side[picks] if len(picks) else side for side, picks in ((x, x_picks), (y, y_picks)))
        lanes = 1
    panel_cells = lanes * (x.shape[1] + y.shape[1]) if lanes > 1 else 0
    space = np.empty(panel_cells + dense.ALIGNMENT_ROOM, y.dtype)
    kernel(dense.pairing, structure, lanes)(x, x_picks, y, y_picks, space, offsets, numbers, out)
