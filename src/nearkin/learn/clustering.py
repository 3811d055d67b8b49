"""`cluster`: from a table to groups, by any method and measure."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from nearkin.base.arrays import Integers
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, quote, suggestion
from nearkin.learn.checks import check_count, check_distance
from nearkin.learn.choice import choose_count, shuffle_columns
from nearkin.learn.grouping import Grouping, random_generator
from nearkin.learn.hierarchy import LINKAGES, merge
from nearkin.learn.result import Clustering
from nearkin.learn.suitability import check_euclidean
from nearkin.search.index import SymmetricIndex
from nearkin.tables.schema import SchemaLike

METHODS = ("medoids", *LINKAGES, "dbscan")


def cluster(
    X: Any,
    k: int | None = None,
    *,
    method: str = "medoids",
    metric: Any = None,
    schema: SchemaLike = None,
    id_column: Hashable | None = None,
    min_overlap: float = 0.5,
    random_state: Any = 0,
    max_k: int = 10,
    eps: float | None = None,
    min_samples: int | None = None,
    n_init: int | None = None,
    sample_size: int | None = None,
    fill_distance: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Clustering:
    """Find groups of rows that are alike.

    Parameters
    ----------
    X : table or array
        One record per row. A table may hold text, categories, dates and gaps.
    k : int, optional
        The number of clusters. By default the one from 2 to `max_k` with the best mean silhouette.
    method : {"medoids", "single", "complete", "average", "ward", "dbscan"}
        "complete", "average" and "ward" hold all the distances in memory; the others do not need to.
    metric : str, Measure or callable, optional
        Any symmetric measure; its own parameters are further keywords. By default Gower's coefficient
        for a table, Jaccard for bits, and Euclidean for other arrays.
    schema : Schema, dict or path, optional
        Kinds for some or all of the columns; the others are inferred.
    id_column : optional
        The column whose values name the rows in descriptions and pictures, as in `Index`.
    min_overlap : float
        Rows with values for less than this share of a typical row's weight are set aside while the
        groups form, and assigned afterwards. 0 gives the textbook method.
    random_state : int, Generator or None
    max_k : int
    eps, min_samples : optional
        For "dbscan": a core row has `min_samples` rows (5 by default, itself included) within `eps`.
        By default `eps` makes nine rows in ten core rows.
    n_init : int, optional
        For "medoids": the number of starts, or of samples. By default 20 starts on small tables.
    sample_size : int, optional
        For "medoids": above this many rows, medoids come from samples of this size. By default tables
        of over 12,000 rows are sampled, 5,000 rows at a time.
    fill_distance : float, optional
        The distance to assume for a pair of rows that has none. By default such a pair is an error.
    n_jobs : int, optional
        Threads; by default every core.
    progress : bool
        Show a bar on standard error during each long step.

    Returns
    -------
    Clustering
        With `labels`, `medoids`, `cost`, `silhouette`, `linkage`, `describe()`, `plot()` and `report()`.

    Examples
    --------
    >>> result = cluster({"mass": [1.0, 2.0, 3.0, 10.0, 11.0, 12.0]})
    >>> result.labels.tolist(), result.medoids.tolist(), round(result.silhouette, 2)
    ([0, 0, 0, 1, 1, 1], [1, 4], 0.85)
    """
    _check_method(method, k=k, eps=eps, min_samples=min_samples, n_init=n_init, sample_size=sample_size)
    check_count("max_k", max_k, least=2)
    rng = random_generator(random_state)
    options = {"min_overlap": min_overlap, "n_jobs": n_jobs, **params}
    index = SymmetricIndex(X, metric, schema=schema, id_column=id_column, **options)
    if not len(index):
        raise ValueError("the table has no rows to cluster")
    grouping = Grouping(index, fill_distance, progress)
    if method == "ward":
        check_euclidean(grouping.members.index, params.get("p", 2))
    if method == "dbscan":
        return Clustering(method, grouping, grouping.by_density(eps, min_samples or 5, rng), None, rng)

    def baseline(rows: Integers) -> Grouping:
        kinds, table = index.schema and dict(index.schema), shuffle_columns(X, index, rows, rng)
        # Shuffling gaps can leave pairs with no distance. They get the median, which favours no grouping.
        middle = np.median(grouping.all_rows.subset(rows[:: len(rows) // 100 + 1]).matrix())
        return Grouping(SymmetricIndex(table, metric or index.metric, schema=kinds, **options), float(middle))

    if k is not None:
        grouping.check_enough_rows("k", k)
    merges, choice = merge(grouping.members, method) if method in LINKAGES else None, None
    if k is None:
        choice = choose_count(grouping, method, merges, max_k, baseline, rng)
        k = choice.k
    if merges is None:
        groups = grouping.by_medoids(k, rng, n_init, sample_size, score=True)
    else:
        groups = grouping.by_cutting(merges, k)
    return Clustering(method, grouping, groups, choice, rng)


def _check_method(method: str, **options: Any) -> None:
    """Refuse an unknown method, and options that would have no effect on this one."""
    if method not in METHODS:
        raise ValueError(f"{quote(method)} is not a clustering method; {suggestion(method, METHODS)}")
    own = {"medoids": ("k", "n_init", "sample_size"), "dbscan": ("eps", "min_samples")}.get(method, ("k",))
    for name, value in options.items():
        if value is None:
            continue
        if name not in own:
            offered = tuple((", " * bool(at), Argument(each)) for at, each in enumerate(own))
            raise Fault(Argument(name), f' does not apply to the method "{method}", which takes ', offered)
        (check_distance if name == "eps" else check_count)(name, value)
