"""Search in one call, without keeping an index."""

from typing import Any

from nearkin.fitted.fitted import Metric
from nearkin.search.index import Index, Neighbors


class _PassingIndex(Index):
    """An index for one call, which therefore does not copy its rows."""

    _keeps_a_copy = False


def nearest(
    X: Any, Y: Any = None, k: int = 5, metric: Metric | None = None, *, progress: bool = False, **options: Any
) -> Neighbors:
    """For each row of X, the k nearest rows of Y, or without Y, of the other rows of X.

    The options are those of `Index`.

    Examples
    --------
    >>> nearest([[0], [1], [5]], k=1).indices.ravel()
    array([1, 0, 1])
    """
    index = _PassingIndex(X if Y is None else Y, metric, **options)
    return index.nearest(None if Y is None else X, k, progress=progress)


def within(
    X: Any,
    Y: Any = None,
    *,
    radius: float,
    metric: Metric | None = None,
    progress: bool = False,
    **options: Any,
) -> Any:
    """For each row of X, its distances of at most `radius` to the rows of Y, or to the other rows of X.

    The result is a `scipy.sparse.csr_array`. The options are those of `Index`.

    Examples
    --------
    >>> within([[0], [1], [5]], radius=2).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    index = _PassingIndex(X if Y is None else Y, metric, **options)
    return index.within(None if Y is None else X, radius=radius, progress=progress)
