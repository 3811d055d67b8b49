"""Nearest rows: mixed tables, embeddings, bits and sparse text."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

import nearkin as nk
from benchmarks.data import diamonds, mixed_table, one_hot
from benchmarks.harness import Case, close, sample_rows
from nearkin.engine.strategies import searcher

same_distances = sample_rows(close)


def by_full_scan(call):
    def scanning():
        with searcher.forcing("scan"):
            return call()

    return scanning


def for_faiss(table, reference):
    """FAISS's Gower takes numbers from 0 to 1, and categories as negative numbers."""
    columns = []
    for name, cells in table.items():
        known = reference[name]
        if cells.dtype.kind == "f":
            columns.append(((cells - known.min()) / (known.max() - known.min())).clip(0, 1))
        else:
            columns.append(cells.map({level: -1.0 - k for k, level in enumerate(known.dropna().unique())}))
    return np.ascontiguousarray(np.column_stack(columns), np.float32)


def faiss_gower(queries, reference, k):
    x, y = for_faiss(queries, reference), for_faiss(reference, reference)
    return lambda: faiss.knn(x, y, k, faiss.METRIC_GOWER)[0]


def mostly_the_same(ours, theirs):
    """FAISS cannot take a query outside the reference's range."""
    assert np.isclose(ours[: len(theirs)], theirs, atol=1e-5).mean() > 0.99


def gower_scan(missing, target):
    table = mixed_table(65_000, missing=missing)
    queries, reference = table[:5000], table[5000:]
    return Case(
        f"gower scan, 5,000 in 60,000, {missing:.0%} missing",
        by_full_scan(lambda: nk.nearest(queries, reference, min_overlap=0).distances),
        {"FAISS (500 queries)": faiss_gower(queries[:500], reference, 5)},
        mostly_the_same,
        target,
        peer_scale=10,
    )


def gower_pruned(rows, target):
    table, asked = mixed_table(rows), 32_000_000 // rows
    search = faiss_gower(table[:asked], table, 6)
    return Case(
        f"gower, every row of {rows:,}",
        lambda: nk.nearest(table).distances,
        {f"FAISS ({asked} queries)": lambda: search()[:, 1:]},
        same_distances,
        target,
        peer_scale=rows / asked,
        memory_limit_mb=2000,
    )


def real_table():
    table = diamonds()
    flat = one_hot(table)
    peers = {"cKDTree, one-hot": lambda: cKDTree(flat).query(flat, 6, p=1, workers=2)[0][:, 1:]}
    return Case("gower, every row of 53,940 diamonds", lambda: nk.nearest(table).distances, peers, close, 8)


def against_own_scan(name, table, target, asked):
    def sample():
        index = nk.Index(table)
        return index.nearest(index.rows(slice(asked)), 6).distances

    peers = {f"our full scan ({asked:,} queries)": by_full_scan(sample)}
    return Case(name, lambda: nk.nearest(table).distances, peers, None, target, len(table) / asked)


def embeddings(metric, columns):
    rng = np.random.default_rng(0)
    topics = rng.standard_normal((200, columns), np.float32)
    rows = topics[rng.integers(200, size=102_000)] + rng.standard_normal((102_000, columns), np.float32)
    queries, index = rows[:2000], nk.Index(rows[2000:], metric)
    theirs = (faiss.IndexFlatIP if metric == "cosine" else faiss.IndexFlatL2)(columns)
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows
    theirs.add(rows[2000:])

    def peer(span):
        values = theirs.search(rows[span], 10)[0]
        return 1 - values if metric == "cosine" else np.sqrt(values)

    name = f"float32 {metric}, {columns} columns"
    yield Case(
        f"{name}, 2,000 in 100,000",
        lambda: index.nearest(queries, 10).distances,
        {"FAISS": lambda: peer(slice(2000))},
        close,
        3,
    )
    singles = [slice(k, k + 1) for k in range(20)]
    yield Case(
        f"{name}, 20 single queries",
        lambda: [index.nearest(queries[span], 10).distances for span in singles],
        {"FAISS": lambda: [peer(span) for span in singles]},
        close,
        2,
    )


def hamming(bits):
    packed = np.random.default_rng(0).integers(256, size=(102_000, bits // 8), dtype=np.uint8)
    index, theirs = nk.Index(nk.Bits(packed[2000:]), "hamming"), faiss.IndexBinaryFlat(bits)
    theirs.add(packed[2000:])
    peers = {"FAISS": lambda: theirs.search(packed[:2000], 10)[0] / bits}
    return Case(
        f"hamming, {bits} bits, 2,000 in 100,000",
        lambda: index.nearest(nk.Bits(packed[:2000]), 10).distances,
        peers,
        close,
        3,
    )


def documents(rows):
    """Word counts that follow Zipf's law, over 100,000 columns."""
    rng = np.random.default_rng(0)
    words = (np.exp(rng.uniform(np.log(20), np.log(100_000), rows * 80))).astype(int)
    return sparse.csr_array((np.ones(len(words)), (np.arange(rows).repeat(80), words)), shape=(rows, 100_000))


def sparse_cases():
    counts = documents(52_000)
    weighted = sparse.csr_array(
        counts * np.log(len(counts.indptr) / (1 + np.bincount(counts.indices, minlength=100_000)))
    )
    x, y = weighted[:2000], weighted[2000:]
    peers = {
        f"scikit-learn, n_jobs={jobs}": lambda jobs=jobs: (
            NearestNeighbors(metric="cosine", n_jobs=jobs).fit(y).kneighbors(x, 10)[0]
        )
        for jobs in (1, 2)
    }
    yield Case(
        "sparse cosine, 2,000 in 50,000", lambda: nk.nearest(x, y, 10, "cosine").distances, peers, close, 2
    )
    peers = {"our sparse cosine": lambda: nk.nearest(x, y, 10, "cosine")}
    yield Case("sparse jaccard, 2,000 in 50,000", lambda: nk.nearest(x, y, 10, "jaccard"), peers, None, 0.8)


def cases():
    yield gower_scan(0, 25)
    yield gower_scan(0.1, 15)
    yield real_table()
    yield from saved_index_cases()
    yield gower_pruned(250_000, 200)
    yield gower_pruned(1_000_000, 500)
    yield against_own_scan(
        "gower, every row of 250,000, 5% missing", mixed_table(250_000, missing=0.05), 3, 25_000
    )
    noise = np.random.default_rng(0).random((40_000, 20))
    yield against_own_scan("nothing to prune, every row of 40,000 x 20", noise, 1 / 1.15, 40_000)
    for metric in ("euclidean", "cosine"):
        for columns in (100, 256, 768):
            yield from embeddings(metric, columns)
    for bits in (256, 1024, 2048):
        yield hamming(bits)
    yield from sparse_cases()


def saved_index_cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        table, saved = Path(folder) / "rows.parquet", Path(folder) / "rows.nearkin"
        mixed_table(1_000_000).to_parquet(table)
        nk.Index(nk.read_table(table)).save(saved)
        query = mixed_table(1, seed=1).iloc[0].to_dict()

        def rebuilding() -> nk.Neighbors:
            with searcher.forcing("tree"):
                return nk.Index(nk.read_table(table)).nearest(query)

        yield Case(
            "load a saved index of 1,000,000 x 14, and one query",
            lambda: nk.Index.load(saved).nearest(query),
            {"reading Parquet and building the tree": rebuilding},
            np.testing.assert_array_equal,
            target=5,
        )
