"""What is larger than memory is streamed, and what cannot fit anywhere is refused."""

import shutil
import tracemalloc

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import nearkin as nk
from nearkin.cli import main, matrix
from nearkin.search import reference

ROWS = np.random.default_rng(0).random((3000, 3))


def traced(call):
    """The result, and the most bytes that the call held."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def command(*words):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, words)))
    return stop.value.code


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_out_may_be_a_memory_map(tmp_path, metric):
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float32, (3000, 3000))
    nk.pairwise_distances(ROWS[:9], metric=metric, dtype=np.float32)
    result, peak = traced(lambda: nk.pairwise_distances(ROWS, metric=metric, out=out))
    assert result is out
    assert peak < out.nbytes / 4
    assert_allclose(np.load(tmp_path / "out.npy")[::97], cdist(ROWS[::97], ROWS, metric), atol=1e-6)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "rows.npy"
    np.save(path, np.random.default_rng(0).random((1_000_000, 16), np.float32))
    yield np.load(path, mmap_mode="r")
    path.unlink()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "mahalanobis"])
def test_a_memory_mapped_reference_is_not_loaded(stored, metric):
    queries = np.array(stored[-3:])
    nk.nearest(queries, stored[:99], metric=metric)
    found, peak = traced(lambda: nk.Index(stored, metric, n_jobs=1).nearest(queries))  # a block per thread
    assert peak < stored.nbytes / 3
    assert_array_equal(found, nk.nearest(queries, np.array(stored), metric=metric))


def test_matrix_is_written_a_band_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix, "BLOCK_CELLS", 100_000)
    np.save(source := tmp_path / "rows.npy", ROWS)
    np.save(few := tmp_path / "few.npy", ROWS[:9])
    line = "--metric", "cityblock", "-o", tmp_path / "out.npy"
    command("matrix", few, *line)
    status, peak = traced(lambda: command("matrix", source, *line))
    written = np.load(tmp_path / "out.npy", mmap_mode="r")
    assert (status, peak < written.nbytes / 10) == (0, True)
    assert_allclose(written[::97], cdist(ROWS[::97], ROWS, "cityblock"), rtol=1e-14)


@pytest.mark.parametrize("goal", [("-k", 500), ("--radius", 0.25)])
def test_nearest_is_written_a_block_at_a_time(tmp_path, monkeypatch, goal):
    monkeypatch.setattr(reference, "ENTRIES_PER_BLOCK", 20_000)
    np.save(source := tmp_path / "rows.npy", ROWS)
    line = "nearest", source, *goal, "-o", tmp_path / "out.parquet"
    command(*line, "--row", 1)
    status, peak = traced(lambda: command(*line))
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert (status, peak < written.estimated_size() / 3) == (0, True)
    assert written["query_row"].is_sorted()
    assert written["query_row"].n_unique() == len(ROWS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (nk.pairwise_distances, r"2,000,000 x 2,000,000 needs 32.0 TB, but .* available; pass out="),
        (nk.pdist, r"needs 16.0 TB"),
        (lambda rows: nk.nearest(rows, k=10**6), r"needs 32.0 TB, but .* use a smaller k"),
        (lambda rows: nk.within(rows, radius=9), r"a radius that matches .* use a smaller radius"),
    ],
)
def test_a_result_too_large_for_memory_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.linspace(0, 1, 2_000_000)[:, None])


def test_a_limit_on_the_process_counts(python):
    code = """
        import resource, sys, numpy as np, nearkin as nk, psutil
        rows = np.random.default_rng(0).random((20_000, 2))
        nk.within(rows[:9], radius=1)
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9, -1))
        for call in (nk.pairwise_distances, lambda rows: nk.within(rows, radius=1, n_jobs=1)):
            try:
                call(rows)
            except ValueError as error:
                print("of memory is available" in str(error))
    """
    pytest.importorskip("resource")
    assert python(code).split() == ["True", "True"]


def test_a_result_too_large_for_the_disk_is_refused(tmp_path, capsys):
    count = int((2 * shutil.disk_usage(tmp_path).free / 8) ** 0.5)
    np.save(source := tmp_path / "rows.npy", rows := np.random.default_rng(0).random((count, 1)))
    assert command("matrix", source, "-o", tmp_path / "out.npy") == 2
    assert "its disk has" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]
    holes = np.lib.format.open_memmap(tmp_path / "holes.npy", "w+", float, (count, count))
    try:
        with pytest.raises(ValueError, match=r"holes.npy needs .* but its disk has"):
            nk.pairwise_distances(rows, out=holes)
    finally:
        (tmp_path / "holes.npy").unlink()
