"""Estimators and clustering, each beside the best route that other libraries offer."""

from collections.abc import Iterator
from functools import partial

import kmedoids
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn import neighbors
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

import nearkin as nk
from benchmarks.data import diamonds, mixed_table, one_hot
from benchmarks.harness import Case


def blobs(rows: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    centres = 3 * np.random.default_rng(0).normal(size=(8, columns))
    rng = np.random.default_rng(seed + 1)
    groups = rng.integers(8, size=rows)
    return centres[groups] + rng.normal(size=(rows, columns)), groups


def pipeline(estimator):
    """Scaling and one-hot codes under which cityblock is Gower's coefficient."""
    flags = make_pipeline(OneHotEncoder(sparse_output=False), FunctionTransformer(lambda codes: codes / 2))
    numbers = (MinMaxScaler(), make_column_selector(dtype_include="number"))
    return make_pipeline(make_column_transformer(numbers, remainder=flags), estimator)


def predicted(model, train, target, test):
    return lambda: model.fit(train, target).predict(test)


def mostly_equal(ours, theirs) -> None:
    """Neighbours that tie may be chosen differently."""
    assert np.mean(np.isclose(ours, theirs) if ours.dtype.kind == "f" else ours == theirs) > 0.99


def voting_cases() -> Iterator[Case]:
    for rows, queries, target in ((300, 100, 1), (40_000, 10_000, 8)):
        table = mixed_table(rows + queries)
        labels = pd.qcut(table.number0 + table.number1, 3, labels=["low", "middle", "high"]).astype(str)
        data = (table[:rows], labels[:rows], table[rows:])
        peer = partial(neighbors.KNeighborsClassifier, metric="cityblock", n_jobs=-1)
        yield Case(
            f"classifier, {rows + queries:,} mixed rows, fit and predict",
            predicted(nk.KNeighborsClassifier(), *data),
            {"scikit-learn": predicted(pipeline(peer()), *data)},
            mostly_equal,
            target,
        )
    stones = diamonds().sample(frac=1, random_state=0)
    data = (
        stones.drop(columns="price")[:43_000],
        stones.price[:43_000],
        stones.drop(columns="price")[43_000:],
    )
    yield Case(
        "regressor, 53,940 diamonds, fit and predict",
        predicted(nk.KNeighborsRegressor(), *data),
        {
            "scikit-learn": predicted(
                pipeline(neighbors.KNeighborsRegressor(metric="cityblock", n_jobs=-1)), *data
            )
        },
        lambda ours, theirs: np.testing.assert_allclose(ours.mean(), theirs.mean(), rtol=1e-3),
    )
    for rows, columns, queries in ((150, 4, 50), (2000, 16, 1), (100_000, 3, 100_000), (20_000, 64, 5000)):
        (train, groups), test = blobs(rows, columns), blobs(queries, columns, seed=1)[0]
        for name, y in (("Classifier", groups), ("Regressor", train[:, 0])):
            peer = getattr(neighbors, f"KNeighbors{name}")
            yield Case(
                f"{name.lower()}, {rows:,} x {columns} array, {queries:,} queries",
                predicted(getattr(nk, f"KNeighbors{name}")(), train, y, test),
                {"scikit-learn": predicted(peer(n_jobs=-1 if rows > 2000 else None), train, y, test)},
                mostly_equal,
            )
    for rows, columns in ((500, 8), (50_000, 3), (10_000, 64)):
        points = blobs(rows, columns)[0]
        peer = neighbors.KNeighborsTransformer(n_neighbors=30, n_jobs=-1 if rows > 2000 else None)
        yield Case(
            f"transformer, {rows:,} x {columns} array, 30 neighbours",
            partial(nk.KNeighborsTransformer(30).fit_transform, points),
            {"scikit-learn": partial(peer.fit_transform, points)},
            lambda ours, theirs: mostly_equal(ours.indices, theirs.indices),
        )


def our_medoids(table, k, n_init=None):
    result = nk.cluster(table, k, n_init=n_init)
    return result.cost, result.silhouette


def their_medoids(table, k):
    points, metric = (
        (one_hot(table), "cityblock") if isinstance(table, pd.DataFrame) else (table, "euclidean")
    )
    threads = -1 if len(table) > 1000 and metric == "cityblock" else None
    matrix = pairwise_distances(points, metric=metric, n_jobs=threads)
    result = kmedoids.fasterpam(matrix, k, random_state=0)
    return result.loss, kmedoids.silhouette(matrix, result.labels)[0]


def as_cheap(ours, theirs) -> None:
    assert ours[0] <= 1.02 * theirs[0]


def medoid_cases() -> Iterator[Case]:
    for name, table, k, target in (
        ("300 mixed rows", mixed_table(300), 4, 1),
        ("8,000 mixed rows", mixed_table(8000), 5, 2),
        ("150 x 4 array", blobs(150, 4)[0], 3, 1),
        ("1,000 x 16 array", blobs(1000, 16)[0], 8, 1),
        ("5,000 x 128 array", blobs(5000, 128)[0], 100, 1),
    ):
        peers = {"scikit-learn + kmedoids": partial(their_medoids, table, k)}
        yield Case(
            f"k-medoids, {name}, k={k}, with silhouette",
            partial(our_medoids, table, k),
            peers,
            as_cheap,
            target,
        )
    # By default a table this small gets 20 starts, and the peer makes one.
    small = blobs(150, 4)[0]
    peers = {"scikit-learn + kmedoids": partial(their_medoids, small, 3)}
    yield Case(
        "k-medoids, 150 x 4 array, k=3, one start each", partial(our_medoids, small, 3, 1), peers, as_cheap
    )
    yield Case("k-medoids, 50,000 mixed rows, choosing k", partial(nk.cluster, mixed_table(50_000)))
    million = partial(our_medoids, mixed_table(1_000_000), 8)
    yield Case("k-medoids, 1,000,000 mixed rows, k=8, with silhouette", million, memory_limit_mb=2000)


def linkage_cases() -> Iterator[Case]:
    def ours(table, method):
        return nk.cluster(table, 5, method=method).linkage[:, 2]

    def theirs(table, method):
        is_table = isinstance(table, pd.DataFrame)
        return linkage(pdist(one_hot(table), "cityblock") if is_table else pdist(table), method)[:, 2]

    for method, name, table in (
        ("average", "300 mixed rows", mixed_table(300)),
        ("average", "5,000 mixed rows", mixed_table(5000)),
        ("complete", "3,000 x 128 array", blobs(3000, 128)[0]),
        ("ward", "5,000 x 8 array", blobs(5000, 8)[0]),
        ("single", "1,000 x 8 array", blobs(1000, 8)[0]),
        ("single", "10,000 mixed rows", mixed_table(10_000)),
        ("single", "5,000 x 64 array", blobs(5000, 64)[0]),
    ):
        peers = {"SciPy": partial(theirs, table, method)}
        yield Case(
            f"{method} linkage, {name}", partial(ours, table, method), peers, np.testing.assert_allclose
        )
    points = blobs(20_000, 3)[0]
    # With min_samples=1, HDBSCAN's tree is single linkage, made without a matrix.
    peers = {"scikit-learn": partial(HDBSCAN(min_samples=1, copy=False).fit, points)}
    yield Case("single linkage, 20,000 x 3 array", partial(ours, points, "single"), peers)


def dbscan_cases() -> Iterator[Case]:
    def theirs(table, eps):
        points, metric = (
            (one_hot(table), "cityblock") if isinstance(table, pd.DataFrame) else (table, "euclidean")
        )
        return DBSCAN(eps, metric=metric, n_jobs=-1 if len(table) > 1000 else None).fit_predict(points)

    def same_groups(ours, theirs) -> None:
        assert adjusted_rand_score(ours.labels, theirs) > 0.999

    for name, table, eps in (
        ("500 x 2 array", blobs(500, 2)[0], 0.5),
        ("100,000 x 3 array", blobs(100_000, 3)[0], 0.2),
        ("10,000 x 3 array, wide radius", blobs(10_000, 3)[0], 5),
        ("10,000 x 64 array", blobs(10_000, 64)[0], 9),
        ("15,000 mixed rows", mixed_table(15_000), 0.05),
    ):
        ours = partial(nk.cluster, table, method="dbscan", eps=eps)
        yield Case(f"DBSCAN, {name}", ours, {"scikit-learn": partial(theirs, table, eps)}, same_groups)


def cases() -> Iterator[Case]:
    for group in (voting_cases, medoid_cases, linkage_cases, dbscan_cases):
        yield from group()
