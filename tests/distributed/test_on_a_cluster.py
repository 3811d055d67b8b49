"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

import nearkin as nk
from nearkin import distributed

ROWS = np.random.default_rng(0).integers(0, 6, (1200, 5)).astype(float)


@pytest.fixture(autouse=True)
def small_blocks():
    with dask.config.set({"array.chunk-size": "8kB"}):
        yield


def test_the_cluster_listens_only_on_loopback(cluster, client):
    living = [psutil.Process(process.pid) for process in cluster.processes if process.poll() is None]
    assert {socket.laddr.ip for process in living for socket in process.net_connections()} == {"127.0.0.1"}


def test_a_persisted_mixed_table(client):
    table = nk.load_penguins().to_pandas()
    lazy = dd.from_pandas(table, npartitions=5).persist()
    assert_array_equal(dask.compute(*distributed.nearest(lazy)), nk.nearest(table))
    pairs, expected = distributed.within(lazy, radius=0.02).compute(), nk.within(table, radius=0.02).tocoo()
    assert_array_equal(pairs.to_numpy().T, [*expected.coords, expected.data])
    corner = distributed.pairwise_distances(lazy, metric="gower")[:40, -40:]
    assert_array_equal(corner.compute(), nk.pairwise_distances(table, metric="gower")[:40, -40:])


@pytest.mark.parametrize(
    "metric",
    [
        "mahalanobis",
        nk.Measure("mine", term=lambda x, y: np.log1p(abs(x - y))),
        nk.binary_measure("counts", lambda a, b, c, d: a / (a + 2 * b + c)),
        lambda u, v: abs(u - v).max(),
    ],
)
def test_measures_travel_to_the_workers(client, metric):
    rows = ROWS > 2 if getattr(metric, "name", "") == "counts" else ROWS
    found = distributed.nearest(rows[:5], da.from_array(rows, chunks=(300, -1)), metric=metric)
    assert_array_equal(dask.compute(*found), nk.nearest(rows[:5], rows, metric=metric))


def test_a_workers_error_names_the_row(client):
    rows = ROWS.copy()
    rows[1111, 3] = np.nan
    with pytest.raises(ValueError, match="X, column 3, row 1111: the value is missing"):
        distributed.nearest(da.from_array(rows, chunks=(200, -1))).indices.compute()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
def test_a_worker_is_killed_mid_run(cluster, client, tmp_path):
    log, verdict, tester = tmp_path / "calls", tmp_path / "killed", os.getpid()

    def prepare(rows):
        """Tasks call this for each block. One worker dies in it, holding rows and finished searches."""
        if os.getpid() != tester and len(rows) > 1:
            with log.open("a") as file:
                file.write(".")
            if log.stat().st_size >= 30:
                try:
                    verdict.touch(exist_ok=False)
                except FileExistsError:
                    return rows
                os.kill(os.getpid(), signal.SIGKILL)
        return rows

    measure = nk.Measure("fatal", term=lambda x, y: abs(x - y), prepare=prepare)
    workers = [process for process in cluster.processes[1:] if process.poll() is None]
    found = dask.compute(*distributed.nearest(da.from_array(ROWS, chunks=(200, -1)), metric=measure))
    cluster.add_worker()
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert log.stat().st_size > 40
    assert_array_equal(found, nk.nearest(ROWS, metric="cityblock"))
