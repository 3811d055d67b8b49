"""Results larger than memory, and two Dask workers beside two local threads.

The large results need 9 GB free in the temporary folder.
"""

import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import nearkin as nk
from benchmarks.data import mixed_table
from benchmarks.harness import Case

MEMORY_CAP = 2 * 10**9


def points(count):
    return np.random.default_rng(0).random((count, 16), np.float32)


def spot_check(rows, first, second, found):
    expected = np.linalg.norm(rows[first].astype(float) - rows[second], axis=1)
    assert_allclose(found, expected, rtol=1e-6)


def spots(count):
    """Pairs i < j from all over a matrix, and from its last rows, which lie past entry 2^31."""
    rng = np.random.default_rng(1)
    drawn = np.hstack([rng.integers(0, count, (2, 1000)), rng.integers(count - 100, count, (2, 1000))])
    return np.sort(drawn[:, drawn[0] != drawn[1]], axis=0)


def check_square(rows, matrix):
    first, second = spots(len(rows))
    assert matrix.shape == (len(rows), len(rows))
    spot_check(rows, first, second, matrix[first, second])
    spot_check(rows, first, second, matrix[second, first])


def by_command(folder):
    from nearkin.cli.app import app

    np.save(source := folder / "rows.npy", rows := points(40_000))
    line = ["matrix", source, "--metric", "euclidean", "--float32", "-o", folder / "out.npy"]
    app(list(map(str, line)), standalone_mode=False)
    # Not getrusage, whose peak starts at the size of the parent.
    peak_kb = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    assert peak_kb * 1024 < MEMORY_CAP
    check_square(rows, np.load(folder / "out.npy", mmap_mode="r"))


def into_a_map(folder):
    rows = points(count := 46_500)
    out = np.lib.format.open_memmap(folder / "out.npy", "w+", np.float32, (count, count))
    assert (count - 100) * count > 2**31
    check_square(rows, nk.pairwise_distances(rows, out=out))


def condensed(folder):
    rows = points(count := 65_700)
    out = np.lib.format.open_memmap(folder / "out.npy", "w+", np.float32, (count * (count - 1) // 2,))
    first, second = spots(count)
    places = first * count - first * (first + 1) // 2 + second - first - 1
    assert places.max() > 2**31
    spot_check(rows, first, second, nk.pdist(rows, out=out, dtype=np.float32)[places])


def capped(job):
    """Runs a job in a process that cannot allocate more than the cap. Pages of mapped files do not count."""
    limit = partial(resource.setrlimit, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", __name__, job.__name__, folder], preexec_fn=limit, check=True)


def dask_cases():
    import dask
    import dask.array as da
    import dask.dataframe as dd
    from distributed import Client, wait

    from nearkin import distributed

    def case(name, table, lazy, **options):
        wait(lazy := lazy.persist())
        dask.compute(*distributed.nearest(table[:20_000], **options))  # the workers import and compile
        return Case(
            f"2 Dask workers: {name}",
            lambda: client.gather(client.compute(list(distributed.nearest(lazy, **options)))),
            {"2 local threads": lambda: nk.nearest(table, n_jobs=2, **options)},
            assert_array_equal,
            target=0.7,
        )

    private = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    # Starting workers sets OMP_NUM_THREADS=1 in this process too, which would slow the later suites.
    with mock.patch.dict(os.environ), Client(n_workers=2, threads_per_worker=1, **private) as client:
        rows = np.random.default_rng(0).random((100_000, 64))
        yield case(
            "full scan, cityblock, 100,000 x 64", rows, da.from_array(rows, (10_000, -1)), metric="cityblock"
        )
        table = mixed_table(250_000, missing=0.1)
        yield case("pruned, gower with gaps, 250,000 x 14", table, dd.from_pandas(table, npartitions=20))
        # The hardest case: searching is so quick that each worker's building of the tree shows.
        table = mixed_table(3_000_000)
        yield case("pruned, gower, 3,000,000 x 14", table, dd.from_pandas(table, npartitions=20))


def cases():
    yield Case("2 GB cap: matrix -o, 40,000 rows, float32 (6.4 GB)", partial(capped, by_command))
    yield Case("2 GB cap: out= past 2^31 entries, square (8.6 GB)", partial(capped, into_a_map))
    yield Case("2 GB cap: out= past 2^31 entries, condensed (8.6 GB)", partial(capped, condensed))
    yield from dask_cases()


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
