"""Inputs that nothing was tuned to: tiny, lopsided, very wide, in other layouts and containers."""

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.spatial import cKDTree, distance
from sklearn import metrics
from sklearn.neighbors import NearestNeighbors

import nearkin as nk
from benchmarks.data import mixed_table, one_hot
from benchmarks.harness import Case, close

rng = np.random.default_rng(0)
SHAPES = [
    (200, 200, 16),
    (1, 200_000, 16),
    (200_000, 3, 16),
    (2000, 2000, 2),
    (60, 60, 50_000),
    (1, 2000, 5000),
]


def against_both(label, x, y, metric, target=1.0):
    peers = {
        "SciPy": lambda: distance.cdist(x, y, metric),
        "scikit-learn": lambda: metrics.pairwise_distances(x, y, metric),
    }
    return Case(f"cdist {metric}, {label}", lambda: nk.cdist(x, y, metric), peers, close, target)


def matrix_cases():
    x, y = rng.random((2, 10, 10))
    yield against_both("10 x 10 x 10", x, y, "euclidean", 0.1)
    yield Case(
        "cdist, 10 x 10 x 10, scikit-learn alone",
        lambda: nk.cdist(x, y),
        {"scikit-learn": lambda: metrics.pairwise_distances(x, y)},
        close,
    )
    for rows, others, columns in SHAPES:
        x, y = rng.random((rows, columns)), rng.random((others, columns))
        for metric in ("euclidean", "cityblock", "cosine"):
            yield against_both(f"{rows:,} x {others:,} x {columns:,}", x, y, metric)
    x = rng.random((200_000, 16))
    for metric in ("chebyshev", "correlation", "seuclidean", "mahalanobis", "jensenshannon"):
        peers = {"SciPy": lambda metric=metric: distance.cdist(x[:1], x, metric)}
        yield Case(
            f"cdist {metric}, 1 x 200,000 x 16",
            lambda metric=metric: nk.cdist(x[:1], x, metric),
            peers,
            close,
        )
    yield against_both("1 x 200,000 x 16 booleans", x[:1] > 0.5, x > 0.5, "jaccard")
    yield against_both("1 x 200,000 x 16 in Fortran order", x[:1], np.asfortranarray(x), "euclidean")
    yield against_both("1 x 200,000 x 16 in float32", x[:1].astype("f"), x.astype("f"), "euclidean")
    yield against_both(
        "1 x 200,000 x 16 integers", (x[:1] * 99).astype(int), (x * 99).astype(int), "cityblock"
    )
    for library in (pd, pl):
        frame = library.DataFrame({f"c{k}": x[:, k] for k in range(16)})
        yield against_both(f"3 x 200,000 x 16 in {library.__name__}", frame[:3], frame, "euclidean")
        yield against_both(
            f"1,000 x 1,000 x 16 in {library.__name__}", frame[:1000], frame[1000:2000], "euclidean"
        )
    y = x[::-1].copy()
    for metric in ("euclidean", "cosine"):
        peers = {"scikit-learn": lambda metric=metric: metrics.pairwise.paired_distances(x, y, metric=metric)}
        yield Case(
            f"paired {metric}, 200,000 x 16",
            lambda metric=metric: nk.paired_distances(x, y, metric),
            peers,
            close,
        )
    u, v = rng.random((2, 3_000_000))
    for metric in ("euclidean", "cosine"):
        peers = {"SciPy": lambda metric=metric: getattr(distance, metric)(u, v)}
        yield Case(
            f"distance {metric}, 3,000,000 columns",
            lambda metric=metric: nk.distance(u, v, metric),
            peers,
            close,
        )


def family_cases():
    from scipy.stats import spearmanr

    x = rng.random((2000, 64))
    peers = {"SciPy": lambda: spearmanr(x, axis=1).statistic}
    yield Case("spearman, 2,000 x 64", lambda: nk.pairwise_similarities(x, metric="spearman"), peers, close)
    gappy = np.where(rng.random(x.shape) < 0.1, np.nan, x)
    peers = {"scikit-learn": lambda: metrics.pairwise.nan_euclidean_distances(gappy)}
    yield Case(
        "nan_euclidean, 2,000 x 64",
        lambda: nk.pairwise_distances(gappy, metric="nan_euclidean"),
        peers,
        close,
    )
    peers = {"scikit-learn": lambda: metrics.pairwise.haversine_distances(x[:, :2])}
    yield Case(
        "haversine, 2,000 places", lambda: nk.pairwise_distances(x[:, :2], metric="haversine"), peers, close
    )
    labels = rng.integers(6, size=(300, 200))
    peers = {"scikit-learn (1 row)": lambda: [metrics.mutual_info_score(labels[0], row) for row in labels]}
    yield Case(
        "mutual_information, 300 x 200",
        lambda: nk.pairwise_similarities(labels, metric="mutual_information")[0],
        peers,
        close,
        peer_scale=150,
    )
    for columns, density in ((50_000, 0.001), (500, 0.1)):
        words = sparse.random_array((2000, columns), density=density, format="csr", rng=0)
        for metric in ("cosine", "euclidean", "cityblock"):
            peers = {
                "scikit-learn": lambda metric=metric, words=words: metrics.pairwise_distances(
                    words, metric=metric
                )
            }
            name = f"sparse {metric}, 2,000 x {columns:,}, {density:.1%} full"
            yield Case(
                name,
                lambda metric=metric, words=words: nk.pairwise_distances(words, metric=metric),
                peers,
                close,
            )


def search_cases():
    for rows, asked, columns, k in (
        (200_000, 200_000, 2, 5),
        (200_000, 1000, 3, 5),
        (200_000, 1, 8, 5),
        (3, 200_000, 8, 1),
        (20_000, 2000, 32, 1000),
        (1000, 1000, 4, 5),
    ):
        reference, queries = rng.random((rows, columns)), rng.random((asked, columns))
        peers = {
            "scikit-learn": lambda r=reference, q=queries, k=k: (
                NearestNeighbors(algorithm="brute").fit(r).kneighbors(q, k)[0]
            )
        }
        if columns < 10:
            peers = {} if rows * asked > 1e9 else peers
            peers["cKDTree"] = lambda r=reference, q=queries, k=k: cKDTree(r, balanced_tree=False).query(
                q, k, workers=2
            )[0]
        name = f"nearest {k:,}, {asked:,} in {rows:,} x {columns}"
        yield Case(name, lambda r=reference, q=queries, k=k: nk.nearest(q, r, k).distances, peers, close)
    points = rng.random((100_000, 3))

    def by_tree():
        tree = cKDTree(points)
        return tree.sparse_distance_matrix(tree, 0.04, output_type="coo_matrix").tocsr().nnz - len(points)

    peers = {"cKDTree": by_tree}
    yield Case("within, every row of 100,000 x 3", lambda: nk.within(points, radius=0.04).nnz, peers, close)

    wide = pd.DataFrame(rng.random((3000, 1000)))
    many_levels = mixed_table(200_000).assign(shop=pd.Categorical(rng.integers(100_000, size=200_000)))
    flat = one_hot(wide)
    peers = {"scikit-learn": lambda: NearestNeighbors(metric="cityblock").fit(flat).kneighbors(flat[:300])[0]}
    yield Case(
        "gower, 300 in 3,000 x 1,000 columns", lambda: nk.nearest(wide[:300], wide).distances, peers, close
    )
    plain = many_levels.drop(columns="shop")
    peers = {"ours without that column": lambda: nk.nearest(plain[:2000], plain)}
    yield Case(
        "gower, a category of 100,000 levels",
        lambda: nk.nearest(many_levels[:2000], many_levels),
        peers,
        target=0.5,
    )
    in_polars = pl.from_pandas(plain)
    yield Case(
        "gower, 2,000 in 200,000 in Polars",
        lambda: nk.nearest(in_polars[:2000], in_polars),
        {"ours in pandas": peers["ours without that column"]},
        target=0.7,
    )


def cases():
    yield from matrix_cases()
    yield from family_cases()
    yield from search_cases()
