"""Run one block of pairs through the kernel that suits its records, and cut a job into such blocks."""

from __future__ import annotations

import functools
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
LEAST_TASK = 1.5e7  # below this, waking a thread costs more than it saves
MOST_TASK = 2e9  # keeps Ctrl-C and progress prompt
PACKING_IN_QUERIES = 8  # reading and packing a reference row costs as much as this many comparisons
QUERY_OVERHEAD = 600  # what a query costs even against a single row
BAND = 192  # queries that share one packing of the reference
PANEL_BYTES = 2**18  # packed at a time: well inside a core's second-level cache
LAZY_BLOCK_BYTES = 2**25
IN_ORDER = np.empty(0, np.int64)


@dataclass(frozen=True)
class BlockRule:
    """For the few measures that are no fold over columns: a function from two blocks to their matrix."""

    function: Callable[[Any, Any], Floats]
    cost: float
    band: int = BAND
    dtype = "float64"


Rule: TypeAlias = "Formula | BlockRule"


def pair_cost(rule: Rule, reference: Records) -> float:
    if isinstance(rule, BlockRule):
        return rule.cost
    if isinstance(reference, SparseRecords):
        merges = rule.tallies[0].folds[0] is not np.add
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
    # Encoding passes the GIL back and forth, which is slow, so it gets fewer and larger tasks.
    tasks = (2 if is_lazy else 8) * thread_count(n_jobs)
    area = min(max(whole / tasks, LEAST_TASK), MOST_TASK) / cost
    if isinstance(y, SparseRecords):  # its inverted index covers all of it
        return max(1, int(area / max(1, columns))), columns or 1
    height = min(max(band, int(area / (columns + QUERY_OVERHEAD / cost))), _most_rows(x)) if band > 1 else 1
    height = min(height, max(4, int(2 * MOST_TASK / (32 * cost))))  # even the narrowest block must be brief
    height = _even_part(rows, height, 24 if height >= 24 else 1)
    width = min(max(32, int(area / (height + PACKING_IN_QUERIES))), _most_rows(y))
    return height, _even_part(columns, width, 64 if width >= 64 else 32)


def _most_rows(records: Records) -> int:
    """A block that is encoded when needed should stay in the shared cache, if it then has rows enough."""
    if not isinstance(records, LazyRecords):
        return 2**62
    return max(24, min(BAND, LAZY_BLOCK_BYTES // records.row_bytes), 16 * PANEL_BYTES // records.row_bytes)


def _even_part(whole: int, about: int, multiple: int) -> int:
    parts = max(1, round(whole / about))
    return max(1, min(whole, -(-whole // (parts * multiple)) * multiple))


def scan(rule: Rule, x: Any, y: Any, keep: Keep, *kept: Any) -> None:
    """Give the collector every pair of two blocks."""
    if isinstance(rule, BlockRule):
        kernel(offering, keep, False)(
            np.ascontiguousarray(rule.function(x, y)), IN_ORDER.reshape(0, 0), *kept
        )
    elif isinstance(y, SparseRecords):
        _scan_sparse(rule, x, y, keep, kept)
    else:
        structure, offsets, numbers, _ = rule.program
        tile = dense.tile_for(structure, len(x), len(y))
        # A few queries use each panel just once, so it should stay in the first-level cache.
        panel_bytes, room = y.itemsize * max(1, y.shape[1]) * tile.lanes, PANEL_BYTES >> 4 * (len(x) <= 6)
        panels = max(1, min(room // panel_bytes, -(-len(y) // tile.lanes)))
        space = np.empty((panels * panel_bytes) // y.itemsize + 16, y.dtype)
        kernel(dense.scanning, structure, tile, keep)(x, y, space, offsets, numbers, *kept)


def _scan_sparse(formula: Formula, x: SparseRecords, y: SparseRecords, keep: Keep, kept: Any) -> None:
    structure, offsets, numbers, _ = formula.program
    inverted, y_summary = y.as_reference(formula, spare=sparse.LANES)
    summaries = x.summary(formula, as_query=True), y_summary
    shared = np.zeros((structure.widest_tally, len(y) + sparse.LANES))
    lists = *x.lists, *y.lists, *inverted, y.list_numbers(x.lists[1])
    kernel(sparse.scanning, structure, keep)(*lists, *summaries, shared, offsets, numbers, *kept)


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

    def block(records: Records, rows: Integers | None, span: slice) -> tuple[Any, Integers]:
        if rows is None or isinstance(records, LazyRecords) or isinstance(rule, BlockRule):
            return records[span if rows is None else rows[span]], IN_ORDER
        return records, np.ascontiguousarray(rows[span])

    def fill(span: slice) -> None:
        _pair(rule, *block(x, x_rows, span), *block(y, y_rows, span), out[span])

    cost = pair_cost(rule, y) * (100 if isinstance(y, SparseRecords) else 2 * PACKING_IN_QUERIES)
    work.map(fill, spans(len(out), min(max(32, int(2 * LEAST_TASK / cost)), _most_rows(x), _most_rows(y))))
    return out


def _pair(rule: Rule, x: Any, x_picks: Integers, y: Any, y_picks: Integers, out: Floats) -> None:
    if isinstance(rule, BlockRule):
        out[:] = [rule.function(x[k : k + 1], y[k : k + 1])[0, 0] for k in range(len(out))]
        return
    structure, offsets, numbers, _ = rule.program
    if isinstance(y, SparseRecords):
        picks = [picks if len(picks) else np.arange(len(out)) for picks in (x_picks, y_picks)]
        notes = map(functools.partial(np.array, order="C"), (x.notes.T, y.notes.T))
        kernel(sparse.pairing, structure)(*x.lists, *y.lists, *notes, *picks, offsets, numbers, out)
        return
    lanes = 2 * current().vector_bytes // y.itemsize
    if len(out) <= 2:
        x, y = (side[picks] if len(picks) else side for side, picks in ((x, x_picks), (y, y_picks)))
        lanes = 1
    space = np.empty(2 * lanes * y.shape[1] + 16 if lanes > 1 else 16, y.dtype)
    kernel(dense.pairing, structure, lanes)(x, x_picks, y, y_picks, space, offsets, numbers, out)
