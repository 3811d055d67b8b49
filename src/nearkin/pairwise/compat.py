"""SciPy's and scikit-learn's calls, with their signatures and defaults."""

from collections.abc import Callable, Iterator
from typing import Any

from nearkin.base.arrays import Floats
from nearkin.base.progress import working
from nearkin.catalogue import registry
from nearkin.fitted.fit import fit
from nearkin.fitted.fitted import Metric, Request
from nearkin.pairwise.calls import fit_pair, is_precomputed, pairwise_similarities, precomputed
from nearkin.pairwise.drop_in import as_drop_in
from nearkin.pairwise.matrices import DOUBLE, condensed, matrix, matrix_bands, result_dtype
from nearkin.pairwise.nearly_empty import announce_nearly_empty

DEFAULT_WORKING_MEMORY = 1024  # MiB, as in scikit-learn


def cdist(
    XA: Any, XB: Any, metric: Metric = "euclidean", *, out: Floats | None = None, **params: Any
) -> Floats:
    """SciPy's `cdist`: the distance from every row of XA to every row of XB, in float64.

    It also takes the options of `pairwise_distances`. A gap gives NaN unless `missing` says otherwise.

    Examples
    --------
    >>> cdist([[0, 0]], [[3, 4], [1, 0]], "cityblock")
    array([[7., 1.]])
    """
    return _as_scipy(matrix, [("XA", XA), ("XB", XB)], metric, out, **params)


def pdist(X: Any, metric: Metric = "euclidean", *, out: Floats | None = None, **params: Any) -> Floats:
    """SciPy's `pdist`: the distances between rows i < j, as a condensed vector. See `cdist`.

    Examples
    --------
    >>> pdist([[0], [1], [3]])
    array([1., 3., 2.])
    """
    return _as_scipy(condensed, [("X", X)], metric, out, **params)


def _as_scipy(
    compute: Callable[..., Floats],
    inputs: list[tuple[str, Any]],
    metric: Metric,
    out: Floats | None,
    /,
    *,
    schema: Any = None,
    missing: str | None = None,
    dtype: Any = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Floats:
    request = Request(metric, params, schema, missing, False, "propagate")
    with working(n_jobs, progress) as work:
        fitted, rows = fit(*as_drop_in(inputs, request, uses_ids=True), work)
        if inputs[0][1] is inputs[-1][1]:
            rows[-1] = rows[0]
        announce_nearly_empty(fitted, rows[0], rows[-1])
        return compute(fitted, *rows, DOUBLE if dtype is None else dtype, out, work)


def pairwise_kernels(
    X: Any, Y: Any = None, metric: Metric = "linear", *, filter_params: bool = False, **options: Any
) -> Floats:
    """scikit-learn's `pairwise_kernels`. It takes the options of `pairwise_similarities`.

    With `filter_params`, parameters that belong to other kernels are dropped.

    Examples
    --------
    >>> pairwise_kernels([[1, 2]], [[3, 4]], "polynomial", degree=2, gamma=1)
    array([[144.]])
    """
    if filter_params and isinstance(metric, str):
        own = () if is_precomputed(metric) else registry.measure(metric).parameters
        general = ("schema", "missing", "dtype", "out", "n_jobs", "progress", "w")
        options = {name: value for name, value in options.items() if name in own or name in general}
    return pairwise_similarities(X, Y, metric, **options)


def pairwise_distances_chunked(
    X: Any,
    Y: Any = None,
    *,
    reduce_func: Callable[[Floats, int], Any] | None = None,
    metric: Metric = "euclidean",
    working_memory: float | None = None,
    schema: Any = None,
    missing: str | None = None,
    dtype: Any = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Iterator[Any]:
    """scikit-learn's `pairwise_distances_chunked`: the matrix, a band of rows at a time.

    Parameters
    ----------
    reduce_func : callable, optional
        Called as ``reduce_func(band, first_row)``; what it returns is yielded in place of the band.
    working_memory : float, optional
        The largest band, in MiB; 1,024 by default.

    Examples
    --------
    >>> bands = pairwise_distances_chunked([[0], [1], [3]], reduce_func=lambda band, start: band.max(axis=1))
    >>> next(bands)
    array([3., 2., 3.])
    """
    with working(n_jobs, progress) as work:
        if is_precomputed(metric):
            bands: Iterator[tuple[int, Floats]] = iter([(0, precomputed(X, Y, may_be_negative=False))])
        else:
            fitted, x, y = fit_pair(X, Y, Request(metric, params, schema, missing), work)
            announce_nearly_empty(fitted, x, y)
            room = (DEFAULT_WORKING_MEMORY if working_memory is None else working_memory) * 2**20
            bands = matrix_bands(fitted, x, y, result_dtype(dtype, None, x, y), int(room // 8), work)
        for start, band in bands:
            yield band if reduce_func is None else _checked(reduce_func(band, start), band.shape[0])


def _checked(reduced: Any, rows: int) -> Any:
    """As in scikit-learn, a reduction is None, or one or more sequences with an entry for each row."""
    for part in () if reduced is None else reduced if isinstance(reduced, tuple) else (reduced,):
        if isinstance(part, tuple) or not hasattr(part, "__iter__"):
            raise TypeError(f"reduce_func returned {reduced!r}. Expected sequence(s) of length {rows}.")
        if (length := part.shape[0] if hasattr(part, "shape") else len(part)) != rows:
            raise ValueError(
                f"reduce_func returned an object of length {length}. Expected same length as input: {rows}."
            )
    return reduced
