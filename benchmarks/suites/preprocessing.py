"""The three transformers beside scikit-learn's, fitted and applied, on inputs of many shapes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import preprocessing as peers
from sklearn.tree import DecisionTreeClassifier

import nearkin as nk
from benchmarks.harness import Case


def layouts(make):
    """The same kind of values in each shape and container. `make` takes a shape."""
    tall, wide = make((500_000, 4)), make((2_000, 1_000))
    yield "100 x 4", make((100, 4))
    yield "10,000 x 20", make((10_000, 20))
    yield "500,000 x 4", tall
    yield "500,000 x 4, float32", tall.astype(np.float32)
    yield "500,000 x 4, Fortran", np.asfortranarray(tall)
    yield "2,000 x 1,000", wide
    for shape, values in (("500,000 x 4", tall), ("2,000 x 1,000", wide)):
        names = [f"column{j}" for j in range(values.shape[1])]
        yield f"{shape}, pandas", pd.DataFrame(values, columns=names)
        yield f"{shape}, Polars", pl.DataFrame(values, schema=names)


def versus(name, ours, peer, X, agree, target=1.0):
    # Both give back the kind of container that they were given.
    if isinstance(X, pd.DataFrame | pl.DataFrame) and not getattr(peer, "sparse_output", False):
        peer.set_output(transform="pandas" if isinstance(X, pd.DataFrame) else "polars")
    calls = {type(peer).__name__: partial(peer.fit_transform, X)}
    return Case(name, partial(ours.fit_transform, X), calls, agree, target)


def close(ours, theirs):
    if sparse.issparse(ours):
        assert (ours != theirs).nnz == 0
    else:
        np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=1e-4, atol=1e-4)


def nearly_the_same_bins(ours, theirs):
    assert np.mean(np.asarray(ours) != np.asarray(theirs)) < 1e-3


def squares(X, bins):
    """The sum of squares about the means of the bins."""
    total = 0.0
    for values, labels in zip(np.asarray(X, float).T, np.asarray(bins).astype(int).T, strict=True):
        means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
        total += ((values - means[labels]) ** 2).sum()
    return total


def at_least_as_tight(X, ours, theirs):
    assert squares(X, ours) <= squares(X, theirs) * (1 + 1e-12)


def bins_peer(strategy, n_bins=10):
    return peers.KBinsDiscretizer(n_bins, encode="ordinal", strategy=strategy, subsample=None)


def discretizer_cases(rng) -> Iterator[Case]:
    for layout, X in layouts(lambda shape: rng.normal(size=shape)):
        for strategy in ("uniform", "quantile", "kmeans"):
            agree = partial(at_least_as_tight, X) if strategy == "kmeans" else nearly_the_same_bins
            target = 2 if layout == "500,000 x 4" and strategy != "kmeans" else 1
            ours = nk.Discretizer(strategy, 10)
            yield versus(f"bin {strategy}, {layout}", ours, bins_peer(strategy), X, agree, target)
    for layout, X in (
        ("500,000 x 4, half zeros", np.maximum(rng.normal(size=(500_000, 4)), 0)),
        ("500,000 x 4, rounded", rng.normal(size=(500_000, 4)).round(3)),
        ("2,000 x 1,000, rounded", rng.normal(size=(2_000, 1_000)).round(2)),
    ):
        for n_bins in (10, 100):
            ours, peer = nk.Discretizer("quantile", n_bins), bins_peer("quantile", n_bins)
            yield versus(f"bin quantile, {n_bins} bins, {layout}", ours, peer, X, None)


def tree_bins(X, y, criterion):
    """The usual way to bin by class with scikit-learn: a small tree for each column."""
    tree = DecisionTreeClassifier(criterion=criterion, max_leaf_nodes=10)
    return [tree.fit(column[:, None], y).apply(column[:, None]) for column in X.T]


def supervised_cases(rng) -> Iterator[Case]:
    for rows, columns in ((2_000, 200), (50_000, 4), (500_000, 4)):
        X = rng.normal(size=(rows, columns))
        y = np.digitize(X[:, :4].sum(axis=1), [-1, 1])
        for strategy in ("entropy", "gini", "mdlp"):
            ours = partial(nk.Discretizer(strategy, 10).fit_transform, X, y)
            trees = {} if strategy == "mdlp" else {"decision trees": partial(tree_bins, X, y, strategy)}
            yield Case(f"bin {strategy}, {rows:,} x {columns}", ours, trees)


def scaler_cases(rng) -> Iterator[Case]:
    for layout, X in layouts(lambda shape: rng.lognormal(size=shape)):
        for method, peer in (
            ("zscore", peers.StandardScaler()),
            ("minmax", peers.MinMaxScaler()),
            ("robust", peers.RobustScaler()),
            ("log", peers.FunctionTransformer(np.log, validate=True, feature_names_out="one-to-one")),
        ):
            yield versus(f"scale {method}, {layout}", nk.Scaler(method), peer, X, close)


def encoder_cases(rng) -> Iterator[Case]:
    def one_hot(layout, X, is_sparse=False):
        ours = nk.BinaryEncoder(sparse_output=is_sparse, columns=list(range(X.shape[1])))
        return versus(f"onehot, {layout}", ours, peers.OneHotEncoder(sparse_output=is_sparse), X, close)

    for layout, X in layouts(lambda shape: rng.integers(5, size=shape)):
        yield one_hot(layout, X)
    yield one_hot("500,000 x 4, sparse", rng.integers(5, size=(500_000, 4)), True)
    for rows, columns, levels in ((500_000, 4, 5), (2_000, 1_000, 5), (500_000, 1, 100_000)):
        words = np.array([f"type {level}" for level in range(levels)])
        table = {f"column{j}": words[rng.integers(levels, size=rows)] for j in range(columns)}
        for library, X in (("pandas", pd.DataFrame(table)), ("Polars", pl.DataFrame(table))):
            layout = f"{rows:,} x {columns:,}, {levels:,} words, {library}"
            yield one_hot(layout, X, levels > 5)
            if levels > 5:
                yield Case(f"binary, {layout}", partial(nk.BinaryEncoder("binary").fit_transform, X))
    yield one_hot("500,000 x 1, 100,000 numbers", rng.integers(100_000, size=(500_000, 1)), True)


def other_cases(rng) -> Iterator[Case]:
    gappy = np.where(rng.random((500_000, 4)) < 0.1, np.nan, rng.normal(size=(500_000, 4)))
    scalers = {"zscore": peers.StandardScaler, "minmax": peers.MinMaxScaler, "robust": peers.RobustScaler}
    whole = pd.DataFrame(rng.integers(1000, size=(2_000, 1_000))).add_prefix("column")
    for layout, X in (
        ("500,000 x 4, gaps", gappy),
        ("100 x 10,000", rng.normal(size=(100, 10_000))),
        ("2,000 x 1,000, pandas integers", whole),
        ("2,000 x 1,000, Polars integers", pl.from_pandas(whole)),
    ):
        for method, peer in scalers.items():
            yield versus(f"scale {method}, {layout}", nk.Scaler(method), peer(), X, close)
        if X is not gappy:
            yield versus(
                f"bin uniform, {layout}", nk.Discretizer("uniform", 10), bins_peer("uniform"), X, None
            )
    for rows, columns in ((500_000, 4), (2_000, 1_000)):
        X = np.asfortranarray(rng.integers(5, size=(rows, columns)).astype(float))
        for ours, peer in (
            (nk.Scaler("minmax"), peers.MinMaxScaler()),
            (nk.Discretizer("uniform", 10), bins_peer("uniform")),
            (nk.BinaryEncoder(), peers.OneHotEncoder(sparse_output=False)),
        ):
            ours, peer = ours.fit(X), peer.fit(X)
            for new in (X, X[:1]):
                name = f"transform only, {type(ours).__name__}, {len(new):,} x {columns:,}"
                yield Case(
                    name, partial(ours.transform, new), {type(peer).__name__: partial(peer.transform, new)}
                )


def cases() -> Iterator[Case]:
    for family in (discretizer_cases, supervised_cases, scaler_cases, encoder_cases, other_cases):
        yield from family(np.random.default_rng(0))
