"""However the rows are partitioned, the answers are the local ones, to the last bit."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, seuclidean

import nearkin as nk
from nearkin import distributed
from nearkin.base.threads import Work, _pool
from nearkin.catalogue import covariance
from nearkin.distributed import graph, searching
from nearkin.distributed.blocks import Block
from nearkin.engine.strategies import tree
from nearkin.fitted.fit import fit
from nearkin.fitted.fitted import Request

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def small_blocks():
    with dask.config.set({"array.chunk-size": "1kB", "scheduler": "sync"}):
        yield


def grid(rows, seed=0):
    """Few distinct rows, so that ties abound."""
    return np.random.default_rng(seed).integers(1, 5, (rows, 4)).astype(float)


def uneven(values):
    return da.from_array(values, chunks=((1, 0, 40, 7, len(values) - 48), -1))


def frames(table, edges=(1, 1, 30, 37)):
    pieces = [table.iloc[start:stop] for start, stop in zip((0, *edges), (*edges, None), strict=True)]
    return dd.from_delayed([dask.delayed(piece) for piece in pieces], meta=table.iloc[:0])


def people(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": np.sort(rng.integers(18, 40, rows)).astype(float),  # no partition has the whole range
            "town": np.sort(rng.choice(["Ayr", "Bath", "Cork", "Derry"], rows)),
            "risk": rng.choice(["low", "medium", "high"], rows),
            "cough": rng.choice(["yes", "no"], rows),
            "seen": pd.to_datetime("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, rows), "D"),
        }
    )
    return table.mask((rng.random(table.shape) < 0.3) & (np.arange(rows) > rows // 2)[:, None])


def assert_same(lazy, local):
    for promised, found, expected in zip(lazy, dask.compute(*lazy), local, strict=True):
        assert (promised.shape, promised.dtype) == (expected.shape, expected.dtype)
        assert_array_equal(found, expected, strict=True)


def test_gaps_count_at_the_average_of_all_partitions():
    table = people(90).assign(mass=np.random.default_rng(1).lognormal(size=90), note=["x", "y", " "] * 30)
    table.loc[80:, "mass"] = None
    schema, queries = {"age": nk.Ordinal(scoring="podani"), "cough": "asymmetric"}, table[:20]
    local = nk.nearest(queries, table, k=60, schema=schema)
    assert_same(distributed.nearest(queries, frames(table), k=60, schema=schema), local)
    textbook = nk.nearest(queries, table, k=60, schema=schema, missing="skip")
    assert_same(distributed.nearest(queries, frames(table), k=60, schema=schema, missing="skip"), textbook)
    assert (local.indices != textbook.indices).any()


def assert_same_pairs(lazy, local):
    found, expected = lazy.compute(), local.tocoo()
    assert list(found) == ["query", "row", "distance"]
    assert list(found.dtypes) == list(lazy.dtypes) == [np.int64, np.int64, local.dtype]
    for name, values in zip(found, (*expected.coords, expected.data), strict=True):
        assert_array_equal(found[name], values)


def assert_all_calls_agree(lazy, local, metric, *, k=4, **options):
    matrix = nk.pairwise_distances(*local, metric=metric, **options)
    assert_same([distributed.pairwise_distances(*lazy, metric=metric, **options)], [matrix])
    best = nk.nearest(*local, k=k, metric=metric, **options)
    assert_same(distributed.nearest(*lazy, k=k, metric=metric, **options), best)
    options |= {"metric": metric, "radius": float(np.median(best.distances))}
    assert_same_pairs(distributed.within(*lazy, **options), nk.within(*local, **options))


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("euclidean", {}),
        ("minkowski", {"p": 3, "w": [1, 0, 2, 1]}),
        ("seuclidean", {}),
        ("mahalanobis", {}),
        (seuclidean, {}),
        ("mahalanobis", {"VI": np.eye(4) + 0.1}),
        ("cosine", {}),
        ("gower", {"schema": {0: "nominal"}}),
        ("rbf", {"gamma": 50}),  # nearly every distance rounds to 1
        (lambda u, v: u[0] + abs(u - v).sum(), {}),
    ],
)
def test_arrays(metric, options):
    x, y = grid(60), grid(70, 1)
    assert_all_calls_agree((uneven(x), uneven(y)), (x, y), metric, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.int16, bool])
def test_a_table_against_itself(dtype):
    x = (grid(80) - 1).astype(dtype)
    metric = "jaccard" if dtype is bool else "euclidean"
    assert_all_calls_agree([da.from_array(x, chunks=(23, 3))], [x], metric)
    assert_same(distributed.nearest(lazy := uneven(x), lazy), nk.nearest(x, x))


def test_x_given_twice_is_learned_from_once():
    lazy = uneven(x := grid(60))
    assert_same(
        [distributed.pairwise_distances(lazy, lazy, "seuclidean")],
        [nk.pairwise_distances(x, x, "seuclidean")],
    )


def test_tasks_prune_and_keep_their_tree(monkeypatch):
    x, built = np.random.default_rng(0).integers(0, 99, (120_000, 2)).astype(float), []
    expected, build = nk.nearest(x), tree.BoxTree.__init__
    monkeypatch.setattr(tree.BoxTree, "__init__", lambda *given: built.append(len(given[1])) or build(*given))
    with dask.config.set({"array.chunk-size": "120kB"}):
        assert_same(distributed.nearest(da.from_array(x, chunks=(10_000, -1))), expected)
    assert built.count(60_000) == 2


def test_against_scipy():
    x, y = (np.random.default_rng(seed).normal(size=(60, 3)) for seed in range(2))
    for metric in ("seuclidean", "mahalanobis"):
        found = distributed.pairwise_distances(uneven(x), uneven(y), metric).compute()
        assert_allclose(found, cdist(x, y, metric), rtol=1e-12)


def test_merging_takes_several_levels_and_k_exceeds_every_block(monkeypatch):
    monkeypatch.setattr(graph, "FAN_IN", 2)
    x = grid(100)
    assert_same(distributed.nearest(x[:3], uneven(x), k=100), nk.nearest(x[:3], x, k=100))
    with dask.config.set({"array.chunk-size": "400B"}):
        assert_same(distributed.nearest(x[:20], k=19), nk.nearest(x[:20], k=19))


@pytest.mark.parametrize("scoring", ["levels", "podani"])
def test_mixed_tables(scoring):
    x, y = people(45), people(60, 1)
    schema = {"risk": nk.Ordinal(scoring=scoring), "cough": nk.Asymmetric(weight=2)}
    with pytest.warns(nk.Notice, match="can seem close to unlike rows"):
        assert_all_calls_agree(
            (frames(x), frames(y[y.columns[::-1]])), (x, y[y.columns[::-1]]), "gower", schema=schema
        )


def test_places_that_no_row_can_take():
    table = people(60)
    local = nk.nearest(table, k=50, min_overlap=1)
    assert (local.indices == -1).any()
    assert_same(distributed.nearest(frames(table), k=50, min_overlap=1), local)


def test_a_query_in_memory_may_leave_columns_out():
    table, query = people(60), {"age": 99, "town": "Ennis"}
    assert_same(distributed.nearest(query, frames(table)), nk.nearest(query, table))


def test_kinds_come_from_the_whole_table():
    table = pd.DataFrame({"n": np.arange(50), "size": [0, 1] * 20 + [7] * 10, "mass": grid(50)[:, 0]})
    with pytest.warns(nk.Notice, match='"n"') as notices:
        lazy = distributed.nearest(frames(table))
    assert len(notices) == 1
    assert_same(lazy, nk.nearest(table[["size", "mass"]]))


def test_yes_no_columns_with_a_gap_in_one_partition():
    table = pd.DataFrame(np.random.default_rng(0).random((50, 7)) < 0.5, dtype="boolean").add_prefix("c")
    table.iloc[44, 2] = None
    with dask.config.set({"array.chunk-size": "600B"}):
        assert_all_calls_agree([frames(table)], [table], "cosine", missing="skip")


def test_sparse_chunks():
    x = sparse.csr_array(grid(60) * (grid(60, 1) > 2))
    lazy = uneven(x.toarray()).map_blocks(sparse.csr_array, meta=sparse.csr_array((0, 0)))
    assert_all_calls_agree([lazy], [x], "cityblock")
    found = distributed.pairwise_distances(lazy, metric="seuclidean").compute()
    assert_allclose(found, nk.pairwise_distances(x.toarray(), metric="seuclidean"), rtol=1e-12)


@pytest.mark.parametrize("chunk_size", ["1kB", "1MB"])
def test_sparse_distances_never_fall_where_the_search_ranks_by_another_value(chunk_size):
    x = sparse.csr_array(np.hstack([grid(60), grid(60, 1)]) * 0.1 * (np.tile(grid(60, 2), 2) > 2))
    lazy = uneven(x.toarray()).map_blocks(sparse.csr_array, meta=sparse.csr_array((0, 0)))
    with dask.config.set({"array.chunk-size": chunk_size}):
        assert_same(distributed.nearest(lazy, k=20, metric="rbf"), local := nk.nearest(x, k=20, metric="rbf"))
    assert (np.diff(local.distances) >= 0).all()


def test_unknown_chunk_sizes_and_no_rows():
    x = grid(60)
    lazy = uneven(x)
    assert_all_calls_agree([lazy[lazy[:, 0] > 1]], [x[x[:, 0] > 1]], "euclidean")
    assert_same(distributed.nearest(lazy[:0], lazy), nk.nearest(x[:0], x))
    assert distributed.pairwise_distances(lazy, lazy[:0]).compute().shape == (60, 0)
    assert distributed.within(lazy, lazy[:0], radius=1).compute().empty


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_moments_merge_as_they_do_locally(monkeypatch, metric):
    monkeypatch.setattr(covariance, "CELLS_PER_BLOCK", 16)
    x = np.random.default_rng(0).normal(size=(700, 4)) * [1, 1e200, 1e-200, 1] + [1e9, 0, 0, 0]
    x[:100, 1:3] = 0
    assert_same(distributed.nearest(x[:2], uneven(x), metric=metric), nk.nearest(x[:2], x, metric=metric))
    tame = (x - [1e9, 0, 0, 0]) / [1, 1e200, 1e-200, 1]
    expected = cdist(tame[:2], tame, metric)
    assert_allclose(
        nk.pairwise_distances(x[:2], x, metric), expected, rtol=1e-5 if metric == "mahalanobis" else 1e-12
    )


def test_nothing_is_computed_unless_something_must_be_learned():
    def refuse(*_, **__):
        raise AssertionError("computed")

    huge = da.zeros((10**8, 16), chunks=(10**6, -1))
    with dask.config.set({"scheduler": refuse, "array.chunk-size": "128MiB"}):
        assert distributed.nearest(huge[:1000], huge).indices.shape == (1000, 5)
        assert distributed.pairwise_distances(huge).shape == (10**8, 10**8)


def test_row_numbers_past_32_bits():
    fitted, (rows,) = fit([("X", [[0], [1], [5]])], Request("euclidean", {}), Work(1))
    late, options = Block(rows, 2**33), searching.SearchOptions(0.5, True, np.dtype(float), False)
    found = searching._search_best(fitted, late, late, 1, options)
    assert (found["row"].ravel() - 2**33).tolist() == [1, 0, 1]
    found = searching._search_within(fitted, late, late, 2, options)
    assert (found["query"].tolist(), found["row"].tolist()) == ([2**33, 2**33 + 1], [2**33 + 1, 2**33])


def test_tasks_start_no_threads(monkeypatch):
    monkeypatch.setattr(_pool, "lend", lambda job, helpers: pytest.fail("threads") if helpers > 0 else None)
    x = da.from_array(np.random.default_rng(0).random((3000, 30)), chunks=(1500, -1))
    with dask.config.set({"array.chunk-size": "128MiB"}):
        dask.compute(distributed.nearest(x, metric="mahalanobis"), distributed.pairwise_distances(x).sum())


@pytest.mark.parametrize(
    ("metric", "cell", "message"),
    [
        ("euclidean", np.nan, "Y, column 2, row 55: the value is missing"),
        ("gower", np.inf, "Y, column 2, row 55: "),
        ("jensenshannon", -1, "Y, column 2, row 55: "),
    ],
)
def test_an_error_names_the_row_of_the_whole_table(metric, cell, message):
    y = grid(70)
    y[55, 2] = cell
    with pytest.raises(ValueError, match=message):
        distributed.nearest(uneven(grid(60)), uneven(y), metric=metric).indices.compute()


def test_an_error_in_a_named_column():
    table = pd.DataFrame({"size, row 1: x": ["S"] * 40 + ["XL"]})
    with pytest.raises(ValueError, match='X, column "size, row 1: x", row 40: "XL" is not one of'):
        distributed.nearest(frames(table), schema={table.columns[0]: "ordinal:S,M"}).indices.compute()


def test_constant_rows_are_announced_once():
    x = np.random.default_rng(0).random((60, 4))
    x[[50, 58]] = 1
    with pytest.warns(nk.Notice, match=r"X, row 50: .*\(likewise 1 more\)"):
        lazy = distributed.nearest(uneven(x), metric="correlation")
    with pytest.warns(nk.Notice):
        local = nk.nearest(x, metric="correlation")
    assert_same(lazy, local)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: distributed.nearest(x, k=60), "only 59 other rows"),
        (lambda x: distributed.nearest(x, k=0), "k must be"),
        (lambda x: distributed.nearest(x, min_overlap=2), "min_overlap"),
        (lambda x: distributed.nearest(x, n_jobs=2), "n_jobs does not apply"),
        (lambda x: distributed.nearest(x, metric="seuclidean", missing="no"), 'missing="no"'),
        (lambda x: distributed.nearest(x[:, :3], x), "has 4 columns"),
        (lambda x: distributed.nearest(x[:, 0]), "1-D"),
        (lambda x: distributed.nearest(dask.delayed(x)), "must be a Dask array or dataframe"),
        (lambda x: distributed.within(x, radius=-1), "no distance is negative"),
        (lambda x: distributed.pairwise_distances(x, gamma=1), "no parameter 'gamma'"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(uneven(grid(60)))


def test_a_partition_that_changes_is_refused():
    sizes = iter([20, 21])
    table = dd.from_map(lambda _: pd.DataFrame({"a": grid(next(sizes))[:, 0]}), [0], meta={"a": float})
    with pytest.raises(ValueError, match="had 20 rows, and now has 21"):
        distributed.nearest(table).indices.compute()


@pytest.mark.parametrize(
    ("call", "task"),
    [(lambda x: distributed.nearest(x).indices, "search_best"), (distributed.pairwise_distances, "tile")],
)
def test_dask_does_not_judge_large_tasks_by_small_ones(call, task):
    def names(rows):
        with dask.config.set({"array.chunk-size": "128MiB"}):
            keys = call(da.zeros((rows, 2))).dask
        return {name for name in map(dask.utils.key_split, keys) if name.startswith(task)}

    assert len(names(100)) == len(names(10_000)) == 1
    assert names(100) != names(10_000)
