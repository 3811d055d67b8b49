"""Equal rows, found so that clustering compares each only once. Else n copies would make n² near pairs."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from nearkin.base.arrays import Integers
from nearkin.inputs.arrays import is_sparse
from nearkin.search.index import Index

# If each row has c copies, a sample of 8 √n rows has about 32 c. Only a table that has many is read whole.
SAMPLE_FACTOR = 8
LEAST_SAMPLED_COPIES = 8  # larger spares more tables the reading, but compares more copies


@dataclass(frozen=True)
class DistinctRows:
    """The first of each set of equal rows, in the table's order. A few copies may be left among them."""

    index: Index
    rows: Integers  # the position of each in the table
    of_row: Integers  # for each of the table's rows, which of these it equals
    counts: Integers  # how many of the table's rows each stands for


def distinct_rows(index: Index, radius: float = 0) -> DistinctRows:
    """Merge equal rows that are within `radius` of each other. Under Russell and Rao's, some are not."""
    count, values = len(index), index.rows(slice(None)).values
    everyone = np.arange(count)
    sample = np.unique(np.random.default_rng(0).integers(count, size=SAMPLE_FACTOR * math.isqrt(count)))
    if len(sample) - len(set(_keys(values[sample]))) < LEAST_SAMPLED_COPIES:
        return DistinctRows(index, everyone, everyone, np.ones(count, np.int64))
    seen: dict[Hashable, int] = {}
    firsts = np.fromiter(map(seen.setdefault, _keys(values), range(count)), np.int64, count)
    repeated = np.flatnonzero(np.bincount(firsts) > 1)
    copied = index.subset(repeated)
    to_copy = copied.paired(copied.rows(slice(None)), np.arange(len(repeated)))
    firsts = np.where(np.isin(firsts, repeated[(to_copy >= 0) & (to_copy <= radius)]), firsts, everyone)
    rows, of_row = np.flatnonzero(firsts == everyone), np.cumsum(firsts == everyone)[firsts] - 1
    return DistinctRows(index.subset(rows), rows, of_row, np.bincount(of_row))


def _keys(values: Any) -> Iterable[Hashable]:
    """A key for each row, which only equal rows share."""
    if is_sparse(values):
        spans = (slice(*ends) for ends in pairwise(values.indptr.tolist()))
        return ((values.indices[span].tobytes(), values.data[span].tobytes()) for span in spans)
    cells = np.ascontiguousarray(getattr(values, "packed", values)).reshape(len(values), -1)
    if cells.dtype.hasobject:
        return (tuple(cell if isinstance(cell, str) else id(cell) for cell in row) for row in cells)
    return cells.view(f"V{cells[0].nbytes}").ravel().tolist()  # type: ignore[no-any-return]
