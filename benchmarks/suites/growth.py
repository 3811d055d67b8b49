"""Ten times the rows, columns or k. The peer is the usual size, times what the larger job needs."""

from functools import partial

import numpy as np

import nearkin as nk
from benchmarks.data import mixed_table
from benchmarks.harness import Case
from benchmarks.suites.search import documents

rng = np.random.default_rng(0)


def grown(name, call, usual, larger, needs):
    peers = {f"{needs:g} times the usual size": partial(call, usual)}
    return Case(name, partial(call, larger), peers, target=0.5, peer_scale=needs)


def cases():
    rows, wide = rng.random((100_000, 32)), rng.random((1000, 1280))
    table, texts = mixed_table(500_000), documents(200_000)
    yield grown(
        "matrix, ten times the rows", lambda x: nk.cdist(x, rows[:1000]), rows[:2000], rows[:20_000], 10
    )
    yield grown("matrix, ten times the columns", lambda x: nk.cdist(x, x[::-1]), wide[:, :128], wide, 10)
    yield grown("search, ten times k", lambda k: nk.nearest(rows[:1000], rows, k, "cityblock"), 100, 1000, 10)
    yield grown("gower search, ten times k", lambda k: nk.nearest(table[:50_000], k=k), 5, 50, 10)
    yield grown("gower search, ten times the rows (n log n)", nk.nearest, table[:50_000], table, 12)
    search = partial(nk.nearest, texts[:500], metric="cosine")
    yield grown("sparse search, ten times the rows", search, texts[:20_000], texts, 10)
