"""Whether a measure suits a clustering method. One whose properties are not known is tried on some rows."""

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, RowNumbers
from nearkin.catalogue.registry import measures
from nearkin.search.index import Index

# Ward's method needs the Euclidean distance between the rows, or between transforms of them.
EUCLIDEAN_METRICS = ("euclidean", "seuclidean", "mahalanobis", "rms", "chord", "hellinger", "aitchison")
ROWS_TO_TRY = 64  # more would miss fewer faults, but a plain function is called for every pair of them
ROUNDING = 1e-5  # as a share of the largest value; it allows for float32


def check_symmetric(index: Index) -> None:
    if (measure := index.measure) and measure.is_symmetric:
        return
    if measure and measure not in measures():
        remedy = "if it is, give it is_symmetric=True"
        raise Fault(f'metric "{index.metric}" is not symmetric, so it cannot form groups', remedy=remedy)
    refuse_one_way(index.metric, *_tried(index))


def refuse_one_way(metric: str, matrix: Floats, rows: Integers) -> None:
    """Refuse a matrix, of these rows of the table, in which a pair's distance depends on its order."""
    tolerance = ROUNDING * abs(matrix[np.isfinite(matrix)]).max(initial=0)
    if (differs := ~np.isclose(matrix, matrix.T, 0, tolerance, equal_nan=True)).any():
        first, second = np.argwhere(differs)[0]
        raise Fault(
            f'metric "{metric}" is not symmetric, so it cannot form groups: ',
            RowNumbers(rows[[first, second]]),
            f" are at {matrix[first, second]:.4g} one way, and {matrix[second, first]:.4g} the other",
            remedy="use one that is, such as jensenshannon or jaccard",
        )


def check_euclidean(index: Index, power: object) -> None:
    """`power` is the parameter p, which makes Minkowski's distance Euclidean or not."""
    if index.measure in measures():
        is_euclidean = index.metric in EUCLIDEAN_METRICS or (index.metric, power) == ("minkowski", 2)
    else:
        is_euclidean = _are_between_points(_tried(index)[0])
    if not is_euclidean:
        methods = Argument("method", "average"), " or ", Argument("method", "medoids")
        raise Fault(
            f'Ward\'s method needs Euclidean distances, and those of "{index.metric}" are not',
            remedy=("use ", methods, ", or on numeric columns ", Argument("metric", "seuclidean")),
        )


def _tried(index: Index) -> tuple[Floats, Integers]:
    """The matrix of a few rows from all over the table, and their positions."""
    rows = np.sort(np.random.default_rng(0).choice(len(index), min(len(index), ROWS_TO_TRY), replace=False))
    return index.subset(rows).distances(dtype=np.float64), rows


def _are_between_points(matrix: Floats) -> bool:
    """Whether points can lie at these distances: Schoenberg's test, that their products are a Gram matrix."""
    np.fill_diagonal(matrix, 0)
    if not np.isfinite(matrix).all():
        return False
    squares = (matrix / (matrix.max() or 1)) ** 2
    sizes = np.linalg.eigvalsh(squares[0] + squares[:, :1] - squares)
    return bool(sizes[0] >= -ROUNDING * sizes[-1])
