"""--scheduler gives what the same command gives on one file."""

import io
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import nearkin as nk
from nearkin.cli import main, scheduler
from nearkin.distributed import folders


@pytest.fixture(autouse=True)
def birds(tmp_path, monkeypatch):
    """The same table as birds.parquet and as the 12 files of birds/."""
    monkeypatch.chdir(tmp_path)
    table = nk.load_penguins().with_columns(id=pl.format("bird {}", pl.int_range(pl.len())))
    table = table.with_columns(pl.col("island").cast(pl.Enum(["Torgersen", "Dream", "Biscoe"])))
    table.write_parquet("birds.parquet")
    Path("birds").mkdir()
    Path("birds/_SUCCESS").touch()
    for number, part in enumerate(table.iter_slices(30)):
        part.write_parquet(f"birds/part.{number}.parquet", row_group_size=20)
    with dask.config.set({"array.chunk-size": "12kB"}):
        yield table


@pytest.fixture
def run(capsys, cluster):
    """Runs a command, in which @ stands for the scheduler. Returns its output and its messages."""

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.replace("@", f"--scheduler {cluster.address}").split())
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return out, err

    return run


@pytest.mark.parametrize(
    "options",
    ["-k 3", "--radius 0.01 --weight sex=2", "--queries birds.parquet --ignore year --min-overlap 1"],
)
def test_nearest_writes_partitions(run, options):
    run(f"nearest birds {options} @ -o out")
    run(f"nearest birds.parquet {options} -o local.parquet")
    parts = sorted(Path("out").iterdir())
    assert len(parts) > 1
    assert_frame_equal(pl.read_parquet(parts), pl.read_parquet("local.parquet"), check_exact=True)


def test_a_few_queries_into_a_pipe(run):
    Path("asked.csv").write_text("Species,body_mass_g,note\nAdelie,4000,a\n,,b\nGentoo,5000,c\n")
    out, err = run("nearest birds --queries asked.csv --ignore note @")
    assert "no neighbour for query row 2" in err
    assert (out, err) == run("nearest birds.parquet --queries asked.csv --ignore note")


def test_folders_named_by_value_and_pandas_files(run, birds):
    birds.to_pandas().iloc[::-1].sample(frac=1, random_state=0).to_parquet("hive", partition_cols=["species"])
    out, err = run("nearest hive --ignore island -k 1 @")
    found = pl.read_csv(io.StringIO(out))
    local = pl.read_csv(io.StringIO(run("nearest birds.parquet --ignore island -k 1")[0]))
    assert "unnamed index" in err
    assert_frame_equal(*(table.select("query_id", "distance").sort("query_id") for table in (found, local)))


def test_matrix_writes_tiles(run, birds):
    birds[:50].write_parquet("some.parquet")
    run("matrix some.parquet birds --similarity --float32 @ -o tiles")
    run("matrix some.parquet birds.parquet --similarity --float32 -o local.npy")
    expected = np.load("local.npy")
    found = np.full_like(expected, -1)
    for path in (paths := list(Path("tiles").iterdir())):
        tile, (row, column) = np.load(path), map(int, path.stem.split("-")[1::2])
        found[row - 1 :, column - 1 :][: len(tile), : tile.shape[1]] = tile
        assert tile.dtype == np.float32
    assert len(paths) > 1
    assert_array_equal(found, expected)


def test_a_failure_leaves_the_earlier_folder_and_a_success_replaces_it(run, birds):
    Path("out").mkdir()
    Path("out/neighbors-99.parquet").write_text("earlier")
    birds[:3].with_columns(bill_depth_mm=pl.Series([1, np.inf, 2], strict=False)).write_parquet(
        "birds/z.parquet"
    )
    assert 'birds, column "bill_depth_mm", row 346: ' in run("nearest birds @ -o out", status=2)[1]
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]
    run("nearest birds.parquet @ -o out")
    assert pl.read_parquet("out/*").height == 5 * len(birds)
    assert not list(Path().glob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_the_earlier_folder(cluster):
    pl.DataFrame(np.random.default_rng(0).random((40_000, 40))).write_parquet("noise.parquet")
    Path("out").mkdir()
    Path("out/neighbors-99.parquet").write_text("earlier")
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "nearkin",
            "nearest",
            "noise.parquet",
            "--scheduler",
            cluster.address,
            "-o",
            "out",
        ],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        while process.poll() is None and not list(Path().glob(".out*/neighbors*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]
    assert not list(Path().glob(".*"))


def test_tiles_too_large_for_the_disk_are_refused():
    with pytest.raises(ValueError, match=r"^tiles would take about 80,000.0 TB"):
        folders.write_tiles(dask.array.zeros((10**8, 10**8), chunks=10**7), "tiles")
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nearest birds @ -o birds", "is an input"),
        ("nearest birds @ -o birds/out.parquet", "lies in one"),
        ("nearest birds @ -o .", "holds one"),
        ("nearest birds.parquet @ -o birds", "not a folder of earlier results"),
        ("nearest birds @ --row 1", "pass --queries"),
        ("nearest birds @ --jobs 2", "--jobs does not work"),
        ("nearest birds.csv @", "must be a Parquet file"),
        ("nearest absent.parquet @", "does not exist"),
        ("matrix birds @ -o out.npy", "name a folder"),
        ("matrix birds @ -o out --transpose", "--transpose does not work"),
    ],
)
def test_bad_input(run, line, message):
    assert message in run(line, status=2)[1]


def test_files_that_are_no_single_table(run, birds):
    birds.drop("year").write_parquet("birds/z.parquet")
    assert 'has column "year"' in run("nearest birds @", status=2)[1]
    Path("birds/z.parquet").write_text("torn")
    assert "z.parquet" in run("nearest birds @", status=2)[1]


def test_no_scheduler_at_the_address(run, monkeypatch):
    monkeypatch.setattr(scheduler, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # it never listens
        _, err = run(f"nearest birds --scheduler 127.0.0.1:{ours.getsockname()[1]}", status=2)
    assert "cannot connect" in err


def test_what_pandas_keeps_beside_the_values(run):
    rng = np.random.default_rng(0)
    sizes = pd.Categorical.from_codes(rng.integers(3, size=60), ["light", "mid", "heavy"], ordered=True)
    months = pd.period_range("1990-01", periods=60, freq="M")[rng.permutation(60)]
    frame = pd.DataFrame({"x": rng.random(60), "size": sizes, "month": months}, pd.RangeIndex(1900, 1960))
    frame = frame.rename_axis("year")
    frame.to_parquet("saved.parquet")
    Path("saved").mkdir()
    for start in (0, 30):
        frame[start : start + 30].to_parquet(f"saved/{start}.parquet", row_group_size=10)
    with dask.config.set({"array.chunk-size": "500B"}):
        assert run("nearest saved @")[0] == run("nearest saved.parquet")[0]
    found = pl.read_csv(io.StringIO(run("nearest saved.parquet")[0]))["distance"]
    assert_allclose(found, nk.nearest(frame.reset_index()).distances.ravel())
