"""Distances and similarities: matrices, row by row, and of two vectors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.progress import Working, working
from nearkin.base.threads import Work, thread_count
from nearkin.catalogue import registry
from nearkin.engine.blocks import paired_values
from nearkin.fitted.fit import fit, measure_of
from nearkin.fitted.fitted import Fitted, Metric, Request
from nearkin.fitted.plan import RecordMaker, announce_constant_rows
from nearkin.inputs.arrays import as_floats, as_matrix, is_sparse, refuse_cells
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import Rows
from nearkin.pairwise.drop_in import as_drop_in
from nearkin.pairwise.matrices import DOUBLE, matrix, result_dtype, result_space
from nearkin.pairwise.nearly_empty import announce_nearly_empty
from nearkin.tables.frames import is_table

_ONE_VECTOR = "but must be one vector; use pairwise_distances"


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: Metric = "euclidean",
    *,
    schema: Any = None,
    missing: str | None = None,
    dtype: DTypeLike | None = None,
    out: Floats | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Floats:
    """The distance from every row of X to every row of Y.

    Parameters
    ----------
    X, Y : array, list, sparse matrix, Bits or table
        One record per row. Without Y, X is compared with itself. Table columns are matched by name, or
        by position if two dataframes share no name.
    metric : str, Measure or callable
        See `measures`. "precomputed" returns X. A plain ``f(u, v)`` is called once for each pair.
    schema : Schema, path or dict, optional
        The kinds of some or all of a table's columns; the others are inferred.
    missing : {"raise", "skip", "propagate"}, optional
        What a gap does. By default gower and nan_euclidean skip it, and other measures raise an error.
    dtype : float32 or float64, optional
        By default float32 for float32 input, and otherwise float64.
    out : ndarray, optional
        Where to write the result; it may be a memory map.
    n_jobs : int, optional
        Threads to use; by default every core that the process may use.
    progress : bool
        Show a progress bar on standard error if the call is long.
    **params
        The measure's own, such as ``p``, and the column weights ``w``. scikit-learn's
        ``ensure_all_finite=False`` means ``missing="propagate"``.

    Examples
    --------
    >>> pairwise_distances([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    >>> pairwise_distances({"mass": [2, 4, 6], "colour": ["red", "red", "blue"]}, metric="gower")[0]
    array([0.  , 0.25, 1.  ])
    """
    return _pairwise(X, Y, Request(metric, params, schema, missing), dtype, out, working(n_jobs, progress))


def pairwise_similarities(
    X: Any,
    Y: Any = None,
    metric: Metric = "cosine",
    *,
    schema: Any = None,
    missing: str | None = None,
    dtype: DTypeLike | None = None,
    out: Floats | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Floats:
    """The similarity of every row of X to every row of Y. The arguments are those of `pairwise_distances`.

    Examples
    --------
    >>> pairwise_similarities([[1, 1, 0]], [[1, 0, 0], [1, 1, 0]], "jaccard")
    array([[0.5, 1. ]])
    """
    request = Request(metric, params, schema, missing, as_similarity=True)
    return _pairwise(X, Y, request, dtype, out, working(n_jobs, progress))


def _pairwise(X: Any, Y: Any, request: Request, dtype: Any, out: Floats | None, threads: Working) -> Floats:
    if is_precomputed(request.metric):
        for name in request.params.keys() - {"ensure_all_finite"}:
            raise TypeError(f"a precomputed matrix takes no parameter {name!r}")
        values = precomputed(X, Y, may_be_negative=request.as_similarity)
        if out is None:
            return values if dtype is None else values.astype(dtype, copy=False)
        result_space(values.shape, result_dtype(dtype, out), out)[...] = values
        return out
    with threads as work:
        fitted, x, y = fit_pair(X, Y, request, work)
        announce_nearly_empty(fitted, x, y)
        return matrix(fitted, x, y, dtype, out, work)


def fit_pair(X: Any, Y: Any, request: Request, work: Work) -> tuple[Fitted, Rows, Rows]:
    """Fit as scikit-learn's calls do. The two sides are one object if the input is."""
    if work.n_jobs is not None:
        thread_count(work.n_jobs)
    if (params := request.params).pop("ensure_all_finite", True) not in (True, None):
        request = request._replace(usual_missing="propagate")
    for hint in ("X_norm_squared", "Y_norm_squared"):  # scikit-learn's short cut, which loses precision
        params.pop(hint, None)
    takes_squared = "squared" in params and measure_of(request.metric) is registry.measure("euclidean")
    if takes_squared and params.pop("squared"):
        request = request._replace(metric="sqeuclidean")
    inputs = [("X", X)] if Y is None or Y is X else [("X", X), ("Y", Y)]
    fitted, rows = fit(*as_drop_in(inputs, request, uses_ids=False), work)
    return fitted, rows[0], rows[-1]


def is_precomputed(metric: Metric | None) -> bool:
    return isinstance(metric, str) and metric.lower() == "precomputed"


def precomputed(X: Any, Y: Any, *, may_be_negative: bool) -> Floats:
    values = as_matrix(X, "X")
    if values.shape[1] != (expected := np.shape(X if Y is None else Y)[0]):
        raise ValueError(
            f"a precomputed X needs a column for each of {expected} rows, but has shape {values.shape}"
        )
    values = values if values.dtype.kind == "f" else values.astype(np.float64)
    try:
        refuse_cells(values, lambda cells: ~np.isfinite(cells), "{} is not finite")
        if not may_be_negative:
            refuse_cells(values, lambda cells: cells < 0, "{} is negative, so it is no distance")
    except Fault as fault:
        raise Rows(values, "X", range(expected), "").locate(fault) from None
    return values  # type: ignore[no-any-return]


def paired_distances(
    X: Any,
    Y: Any,
    metric: Metric = "euclidean",
    *,
    schema: Any = None,
    missing: str | None = None,
    dtype: DTypeLike | None = None,
    out: Floats | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Floats:
    """The distance from each row of X to the same row of Y. The arguments are those of `pairwise_distances`.

    Examples
    --------
    >>> paired_distances([[0, 0], [1, 1]], [[3, 4], [1, 2]], "cityblock")
    array([7., 1.])
    """
    with working(n_jobs, progress) as work:
        fitted, x, y = fit_pair(X, Y, Request(metric, params, schema, missing), work)
        if x.size != y.size:
            raise ValueError(f"X has {x.size} rows and Y has {y.size}, but paired rows must be as many")
        result = result_space((x.size,), result_dtype(dtype, out, x, y), out, x, y)
        result[...] = _paired(fitted, x, y, work, in_float64=result.dtype == DOUBLE)
        return result


def _paired(fitted: Fitted, x: Rows, y: Rows, work: Work, *, in_float64: bool) -> Floats:
    plan = fitted.plan(x, y, in_float64=in_float64)
    makers = RecordMaker(plan, x), RecordMaker(plan, y)
    left, right = (each.records(work, is_read_once=True) for each in makers)
    values = paired_values(plan.rule, left, right, work)
    announce_constant_rows(fitted.name, *makers)
    return values


def distance(u: Any, v: Any, metric: Metric = "euclidean", **params: Any) -> float:
    """The distance between two vectors, or two records given as dicts.

    Examples
    --------
    >>> distance([0, 0], [3, 4])
    5.0
    >>> distance([1, 2], [4, 6], "minkowski", p=1)
    7.0
    """
    return _of_two(u, v, metric, params, as_similarity=False)


def similarity(u: Any, v: Any, metric: Metric = "cosine", **params: Any) -> float:
    """The similarity of two vectors.

    Examples
    --------
    >>> similarity([1, 1, 1, 0], [1, 1, 0, 1], "jaccard")
    0.5
    """
    return _of_two(u, v, metric, params, as_similarity=True)


def _of_two(u: Any, v: Any, metric: Metric, params: dict[str, Any], *, as_similarity: bool) -> float:
    request = Request(metric, params, params.pop("schema", None), params.pop("missing", None), as_similarity)
    return float(_paired(*_fit_vectors(u, v, request), Work(1), in_float64=True)[0])


def _fit_vectors(u: Any, v: Any, request: Request) -> tuple[Fitted, Rows, Rows]:
    fitted, (x, y) = fit([("u", as_one_row(u, "u")), ("v", as_one_row(v, "v"))], request, Work(1))
    for rows in (x, y):
        if rows.size != 1:
            raise ValueError(f"{rows.label} has {rows.size} rows, {_ONE_VECTOR}")
    return fitted, x, y


def as_one_row(vector: Any, label: str) -> Any:
    """A vector as a matrix or table of one row."""
    if isinstance(vector, Mapping | Bits) or is_table(vector):
        return vector
    if is_sparse(vector):
        return vector.reshape(1, -1) if vector.ndim == 1 else vector
    if isinstance(vector, list | tuple) and any(isinstance(cell, str) for cell in vector):
        return np.array([vector], object)  # so that its numbers stay numbers
    if hasattr(vector, "iloc") and any(isinstance(name, str) for name in vector.index[:1]):
        return dict(vector.items())  # a row of a pandas table
    cells = np.asanyarray(vector)
    if cells.ndim != 1 and cells.shape[:-1] != (1,):
        raise ValueError(f"{label} has shape {cells.shape}, {_ONE_VECTOR}")
    return cells.reshape(1, -1)


def contingency(u: Any, v: Any) -> tuple[int, int, int, int]:
    """How many columns are present in both vectors, in u only, in v only, and in neither.

    Examples
    --------
    >>> contingency([1, 1, 0, 0, 1], [1, 0, 1, 0, 0])
    (1, 2, 1, 1)
    """
    rows = _fit_vectors(u, v, Request("jaccard", {}))[1:]
    x, y = (as_floats(each.values, float)[0] != 0 for each in rows)
    a, b, c, d = (int(np.count_nonzero(cell)) for cell in (x & y, x & ~y, ~x & y, ~x & ~y))
    return a, b, c, d
