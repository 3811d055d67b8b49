"""Matrices of every family of measures, on 3,000 x 3,000 rows."""

import numpy as np
from scipy.spatial import distance
from sklearn import metrics

import nearkin as nk
from benchmarks.data import mixed_table, one_hot
from benchmarks.harness import Case, close, sample_rows

ROWS = 3000
TARGETS = [
    *[(name, {}, 4) for name in ("cityblock", "chebyshev", "braycurtis")],
    *[("minkowski", {"p": p}, 4) for p in (3, 2.7)],
    *[(name, {}, 3) for name in ("canberra", "jensenshannon")],
    *[(name, {}, 2) for name in ("euclidean", "cosine", "correlation")],
]
OTHERS = ["sqeuclidean", "hamming", "seuclidean", "mahalanobis"]


def distance_case(name, params, target, columns):
    x, y = np.random.default_rng(0).random((2, ROWS, columns))
    params = params | {"seuclidean": {"V": x.var(axis=0)}, "mahalanobis": {"VI": np.eye(columns)}}.get(
        name, {}
    )
    # Slow peers get a share of the queries; their time is proportional to it.
    is_slow = name in ("minkowski", "jensenshannon", "mahalanobis") or (columns > 128 and name == "cityblock")
    some = x[: ROWS // 20] if is_slow else x
    peers = {"SciPy": lambda: distance.cdist(some, y, name, **params)}
    if name != "jensenshannon":
        for jobs in (1, 2):
            peers[f"scikit-learn, n_jobs={jobs}"] = lambda jobs=jobs: metrics.pairwise_distances(
                some, y, name, n_jobs=jobs, **params
            )
    if columns > 16 and name in ("euclidean", "cosine"):
        del peers["SciPy"]  # many times slower than a matrix product
    label = f"{name}{' p=' + str(params['p']) if 'p' in params else ''}, {columns} columns"
    return Case(
        label, lambda: nk.cdist(x, y, name, **params), peers, sample_rows(close), target, len(x) / len(some)
    )


def kernel_case(name, columns, target):
    x, y = np.random.default_rng(0).random((2, ROWS, columns))
    peers = {
        f"scikit-learn, n_jobs={jobs}": lambda jobs=jobs: metrics.pairwise_kernels(x, y, name, n_jobs=jobs)
        for jobs in (1, 2)
    }
    return Case(
        f"{name} kernel, {columns} columns", lambda: nk.pairwise_kernels(x, y, name), peers, close, target
    )


def float32_cases(columns):
    import faiss

    x, y = np.random.default_rng(0).random((2, ROWS, columns), np.float32)
    for name, code, target in (("cityblock", faiss.METRIC_L1, 2.5), ("sqeuclidean", faiss.METRIC_L2, 0.8)):
        yield Case(
            f"float32 {name}, {columns} columns",
            lambda name=name: nk.pairwise_distances(x, y, name),
            {"FAISS": lambda code=code: faiss.pairwise_distances(x, y, code)},
            lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=1e-3),
            target,
        )


def cases():
    table = mixed_table(5000)
    flat = one_hot(table)
    yield Case(
        "gower, 5,000 rows of a dataframe",
        lambda: nk.pairwise_distances(table, metric="gower"),
        {
            "scikit-learn, one-hot, n_jobs=2": lambda: metrics.pairwise_distances(
                flat, metric="cityblock", n_jobs=2
            )
        },
        close,
        3,
    )
    for columns in (16, 128):
        for name, params, target in TARGETS + [(name, {}, 1) for name in OTHERS]:
            yield distance_case(name, params, target, columns)
        for name in ("rbf", "linear", "polynomial", "sigmoid", "laplacian", *["chi2"] * (columns == 16)):
            yield kernel_case(name, columns, 2 if name == "rbf" else 1)
        yield from float32_cases(columns)
    for name in ("euclidean", "cosine", "cityblock"):
        yield distance_case(name, {}, 1, 768)
    yield kernel_case("rbf", 768, 1)
    yield from float32_cases(768)

    x = np.random.default_rng(0).random((ROWS, 64))
    yield Case(
        "pdist cityblock, 64 columns",
        lambda: nk.pdist(x, "cityblock"),
        {"SciPy": lambda: distance.pdist(x, "cityblock")},
        close,
        4,
    )
    mine = nk.Measure("mine", term=lambda x, y: abs(x - y))
    peers = {"our cityblock": lambda: nk.cdist(x, x[::-1], "cityblock")}
    yield Case("a user's measure, 64 columns", lambda: nk.cdist(x, x[::-1], mine), peers, close, 0.9)
    twin = x.copy()
    yield Case(
        "one input, canberra, 64 columns",
        lambda: nk.pairwise_distances(x, metric="canberra"),
        {"ours with two inputs": lambda: nk.pairwise_distances(x, twin, "canberra")},
        close,
        1.6,
    )
