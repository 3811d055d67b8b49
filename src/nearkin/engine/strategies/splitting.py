"""Order the reference so that rows which are alike share a leaf."""

import functools
from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers, spans
from nearkin.base.threads import Work
from nearkin.engine.llvm.descent import FAN_OUT
from nearkin.engine.llvm.growing import partitioning
from nearkin.engine.llvm.kernel import kernel
from nearkin.formula.bounds import Axes

# Where a node is sampled. Multiples of the golden ratio spread evenly, and match no period in the data.
SAMPLE_FRACTIONS = np.arange(1, 257) * (5**0.5 - 1) / 2 % 1
CELLS_PER_TASK = 2**16  # more need fewer NumPy calls, but leave fewer tasks for the threads


class Leaves(NamedTuple):
    order: Integers
    edges: Integers  # leaf i is order[edges[i]:edges[i + 1]]
    depths: Integers  # of the split that made each edge


def split_into_leaves(records: Floats, axes: Axes, work: Work) -> Leaves:
    """Split all the nodes of a level at once, until none is larger than a leaf."""
    order, edges = _group_by_gaps(records, axes.slots)
    all_edges, spare = [edges], np.empty_like(order)
    nodes = np.column_stack([edges[:-1], edges[1:]])

    def split(some: Integers) -> Integers:
        slots, thresholds = _choose_cuts(records, order, some, axes)
        plan = np.column_stack([some, slots])
        kernel(partitioning, records.dtype.name)(records, order, spare, plan, thresholds)
        # A node whose sample offers no cut is halved as it stands, in order of row number.
        halfway = some[:, 0] + (some[:, 1] - some[:, 0] + FAN_OUT) // (2 * FAN_OUT) * FAN_OUT
        return np.where(np.isnan(thresholds), halfway, plan[:, 2])

    while len(nodes := nodes[nodes[:, 1] - nodes[:, 0] > FAN_OUT]):
        by_rows = len(nodes) * CELLS_PER_TASK // int((nodes[:, 1] - nodes[:, 0]).sum())
        per_task = max(1, min(by_rows, CELLS_PER_TASK // (16 * len(axes.slots))))
        middles = np.concatenate(work.map(split, [nodes[span] for span in spans(len(nodes), per_task)]))
        all_edges.append(middles)
        nodes = np.column_stack([nodes[:, 0], middles, middles, nodes[:, 1]]).reshape(-1, 2)
    edges = np.concatenate(all_edges)
    depths = np.repeat(np.arange(len(all_edges)), [len(level) for level in all_edges])
    by_place = np.argsort(edges)
    return Leaves(order, edges[by_place], depths[by_place])


def _group_by_gaps(records: Floats, slots: Integers) -> tuple[Integers, Integers]:
    """Put rows with the same gaps together, since one gap leaves a box without a bound in that column."""
    gaps = np.isnan(records)[:, slots]
    if not gaps.any():
        return np.arange(len(records)), np.array([0, len(records)])
    patterns = np.packbits(gaps[:, gaps.any(axis=0)], axis=1)
    order = np.lexsort([*patterns.T[::-1], gaps.sum(axis=1)])
    changes = np.flatnonzero((patterns[order[1:]] != patterns[order[:-1]]).any(axis=1)) + 1
    # Small groups are joined: keeping them apart would give tighter boxes, but leaves that are mostly empty.
    is_large = np.diff(changes, prepend=0, append=len(records)) >= FAN_OUT // 2
    return order, np.concatenate([[0], changes[is_large[:-1] | is_large[1:]], [len(records)]])


def _choose_cuts(records: Floats, order: Integers, nodes: Integers, axes: Axes) -> tuple[Integers, Floats]:
    """For each node, the slot and threshold that put sampled rows farthest from the other side's box."""
    sizes = nodes[:, 1] - nodes[:, 0]
    # More quantiles, and more sampled rows for each, find better cuts but slow the build.
    kept = 16 if sizes.mean() > 4 * FAN_OUT else 8
    step = int(np.clip(sizes.mean() // 128, 1, 16))
    places = nodes[:, :1] + (sizes[:, None] * SAMPLE_FRACTIONS[: kept * step]).astype(np.int64)
    sample = records[order[places]].transpose(0, 2, 1)[:, axes.slots]
    sample = np.sort(np.ascontiguousarray(sample))[..., step // 2 :: step]
    with np.errstate(all="ignore"):
        rises = np.diff(sample.reshape(-1, kept)).astype(np.float64).reshape(*sample.shape[:2], -1)
        gains = rises @ _pairs_across(kept)
        gains[:, axes.is_label] = _pairs_across(kept).diagonal()
        gains = np.where((rises > 0) & (gains > 0), gains * axes.scales[:, None], 0).reshape(len(nodes), -1)
    best, each = gains.argmax(axis=1), np.arange(len(nodes))
    column, place = np.divmod(best, kept - 1)
    return axes.slots[column], np.where(gains[each, best] > 0, sample[each, column, place + 1], np.nan)


@functools.cache
def _pairs_across(count: int) -> Floats:
    """[i, j]: how much the rise between sorted values i and i + 1 counts towards the gain of cut j.

    The gain sums, over the pairs that the cut separates, each value's distance to the other side's box.
    """
    rise, cut = np.ogrid[1:count, 1:count]
    return np.asarray((rise <= cut) * rise * (count - cut) + (rise >= cut) * (count - rise) * cut, float)
