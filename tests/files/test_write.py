"""Writers: the right content, in bounded memory, and never half a file."""

import csv
import errno
import json
import os
import subprocess
import sys
import weakref
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from nearkin import Notice, load_penguins, read_table
from nearkin.base.atomic import atomic_path
from nearkin.files import write
from nearkin.files.read import open_table
from nearkin.files.write import MATRIX_EXTENSIONS, TABLE_EXTENSIONS, write_matrix, write_table

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes and files")
READERS = {
    ".csv": pd.read_csv,
    ".tsv": pd.read_table,
    ".json": pd.read_json,
    ".jsonl": lambda path: pd.read_json(path, lines=True),
    ".parquet": pd.read_parquet,
    ".xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


def run_python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, timeout=60
    )


def never():
    pytest.fail("a block was computed")
    yield


@pytest.mark.parametrize("extension", TABLE_EXTENSIONS)
def test_tables_round_trip(tmp_path, extension):
    penguins, path = load_penguins(), tmp_path / f"out{extension.upper()}"
    write_table([penguins[:0], *penguins.iter_slices(100), penguins[:0]], path)
    pd.testing.assert_frame_equal(
        READERS[extension](path).fillna(np.nan), penguins.to_pandas(), check_dtype=False
    )
    assert read_table(path).equals(penguins)
    write_table(penguins[:0], path)
    assert READERS[extension](path).empty
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", MATRIX_EXTENSIONS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_matrices_round_trip(tmp_path, monkeypatch, extension, dtype):
    monkeypatch.setattr(write, "BLOCK_CELLS", 12)
    matrix = np.random.default_rng(0).random((11, 3)).astype(dtype)
    matrix[2, 1] = np.nan
    path, blocks = tmp_path / f"out{extension}", np.split(np.asfortranarray(matrix), [1, 1, 7])
    write_matrix(blocks, matrix.shape, dtype, path, row_labels=list("abcdefghijk"), column_labels=[7, 8, 9])
    if extension == ".npy":
        np.testing.assert_array_equal(np.load(path), matrix, strict=True)
    else:
        frame = READERS[extension](path).set_index("row")
        assert (list(frame.index), list(map(str, frame.columns))) == (list("abcdefghijk"), ["7", "8", "9"])
        np.testing.assert_allclose(frame.to_numpy().astype(dtype), matrix, rtol=1e-13)


@pytest.mark.parametrize("extension", TABLE_EXTENSIONS)
def test_headers_are_never_patterns(tmp_path, extension):
    frame, path = (
        pl.DataFrame({"*": ["a", "b"], "^x.*$": [1.5, None], "^y$": [True, False]}),
        tmp_path / f"o{extension}",
    )
    write_table(frame, path)
    assert open_table(path, like=open_table(path)).frame.equals(frame)


def test_repeated_labels_lose_no_column(capsys):
    with pytest.warns(Notice, match="not unique"):
        write_matrix([np.ones((1, 4))], (1, 4), "f8", None, column_labels=["a", "a", None, "row"])
    assert capsys.readouterr().out.splitlines()[0] == "row,a (1),a (2),(3),row (4)"


@pytest.mark.parametrize("extension", [".npy", ".csv"])
@pytest.mark.parametrize("rows", [1, 3])
def test_blocks_must_add_up(tmp_path, extension, rows):
    with pytest.raises(ValueError, match="block"):
        write_matrix([np.ones((1, 2))] * rows, (2, 2), "f8", tmp_path / f"out{extension}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", MATRIX_EXTENSIONS)
def test_earlier_blocks_are_let_go(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(write, "BLOCK_CELLS", 20)
    made, alive = [], []

    def blocks():
        for _ in range(30):
            block = np.ones((10, 2))
            made.append(weakref.ref(block))
            alive.append(sum(reference() is not None for reference in made))
            yield block

    write_matrix(blocks(), (300, 2), "f8", tmp_path / f"out{extension}")
    assert max(alive) <= 3


TEXTS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    " =x",
    "-5",
    "-",
    "a=b",
    "http://a.example",
    "<r><t>x</t></r>",
    "007",
]


def test_csv_escapes_formulas(tmp_path):
    frame = pl.DataFrame({"=name": TEXTS, "n": -1.5}).with_columns(kind=pl.col("=name").cast(pl.Categorical))
    with pytest.warns(Notice, match="formula") as notices:
        write_table([frame, frame], tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert (header, len(notices)) == (["'=name", "n", "kind"], 1)
    escaped = ["'" + text for text in TEXTS[:5]] + TEXTS[5:]
    assert rows == [[text, "-1.5", text] for text in escaped] * 2


def test_workbook_text_stays_text(tmp_path):
    write_table(pl.DataFrame({"=name": TEXTS}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (t, "s", None) for t in ["=name", *TEXTS]
    ]


def test_awkward_values(tmp_path):
    values = {
        "id": 2**60 + 1,
        "far": np.inf,
        "old": date(1850, 1, 2),
        "at": datetime(2024, 1, 2, 3),
        "list": [1],
    }
    frame = pl.DataFrame([values])
    for extension in (".xlsx", ".json", ".csv"):
        write_table(frame, tmp_path / f"out{extension}")
    row = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]]
    assert row == [str(2**60 + 1), "inf", "1850-01-02", datetime(2024, 1, 2, 3), "[1]"]
    assert json.loads((tmp_path / "out.json").read_text())[0]["id"] == 2**60 + 1
    assert read_table(tmp_path / "out.csv").drop("list").equals(frame.drop("list"))
    with pytest.raises(ValueError, match="32,767 characters"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), tmp_path / "out.xlsx")


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("out.npy", (10**7, 10**7), r"about 800.0 TB, and its disk has .* free.*nearkin nearest"),
        ("out.csv", (10**7, 10**7), r"would take about 1,900.0 TB"),
        ("out.xlsx", (20_000, 20_000), "worksheet holds .* 20,000 rows of 20,001; write .csv"),
        ("out.parquet", (40_000, 40_000), "too wide for Parquet; write .npy"),
        ("out.doc", (2, 2), "end its name with .csv"),
        ("absent/out.csv", (2, 2), "does not exist"),
    ],
)
def test_refused_before_any_work(tmp_path, name, shape, message):
    with pytest.raises(ValueError, match=message):
        write_matrix(never(), shape, "float64", tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "rows", "message"), [("o.xlsx", 2_000_000, "worksheet"), ("o.csv", 10**15, "disk")]
)
def test_long_tables_are_refused_after_one_block(tmp_path, name, rows, message):
    def blocks():
        yield load_penguins()
        yield from never()

    with pytest.raises(ValueError, match=message):
        write_table(blocks(), tmp_path / name, rows=rows)


@posix_only
def test_inputs_are_never_overwritten(save, tmp_path):
    source = save("a\n1\n")
    (tmp_path / "link.csv").symlink_to(source)
    for path in (source, tmp_path / "link.csv", tmp_path / ".." / tmp_path.name / source.name):
        with pytest.raises(ValueError, match="is an input"):
            write_table(load_penguins(), path, inputs=["-", None, source])
    assert source.read_text() == "a\n1\n"


@posix_only
def test_links_and_permissions_are_kept(save, tmp_path):
    target = save("old")
    target.chmod(0o600)
    (tmp_path / "link.csv").symlink_to(target)
    with atomic_path(tmp_path / "link.csv") as temporary:
        temporary.write_text("new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("extension", MATRIX_EXTENSIONS)
def test_an_interrupt_leaves_the_earlier_file(save, tmp_path, monkeypatch, extension):
    monkeypatch.setattr(write, "BLOCK_CELLS", 4)

    def blocks():
        yield np.ones((4, 2))
        raise KeyboardInterrupt

    path = save("earlier", f"out{extension}")
    with pytest.raises(KeyboardInterrupt):
        write_matrix(blocks(), (8, 2), "f8", path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


@posix_only
@pytest.mark.parametrize("extension", [".npy", ".csv", ".parquet"])
def test_a_kill_leaves_the_earlier_file(save, extension):
    code = """if True:
        import os, signal, sys, numpy as np
        from nearkin.files import write
        write.BLOCK_CELLS = 10_000
        def blocks():
            yield np.ones((500, 100))
            os.kill(os.getpid(), signal.SIGKILL)
        write.write_matrix(blocks(), (1000, 100), "f8", sys.argv[1])
    """
    path = save("earlier", f"out{extension}")
    assert run_python(code, path).returncode == -9
    assert path.read_text() == "earlier"


@posix_only
def test_a_full_disk_leaves_the_earlier_file(save, tmp_path):
    # A cap on file size makes the system fail a write midway, as a full disk does.
    code = """if True:
        import resource, sys, numpy as np
        from nearkin.files.write import write_matrix
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        for path in sys.argv[1:]:
            try:
                write_matrix([np.random.default_rng(0).random((500, 100))], (500, 100), "f8", path)
            except OSError as error:
                print(error.errno, error.strerror.endswith("left as it was"))
    """
    paths = [save("earlier", f"out{extension}") for extension in MATRIX_EXTENSIONS]
    done = run_python(code, *paths)
    assert (done.stdout.splitlines(), done.stderr) == ([f"{errno.EFBIG} True"] * len(paths), "")
    assert {path.read_text() for path in paths} == {"earlier"}
    assert set(tmp_path.iterdir()) == set(paths)


@posix_only
def test_a_forked_child_never_hangs():
    code = """if True:
        import os, signal, nearkin
        from nearkin.files.samples import PENGUINS
        def in_child(work):
            if not os.fork():
                signal.alarm(20)
                try:
                    print(work().shape, flush=True)
                except RuntimeError as error:
                    print("spawn" in str(error), flush=True)
                os._exit(0)
            os.wait()
        nearkin.load_penguins()
        in_child(lambda: nearkin.read_table(PENGUINS))
        nearkin.read_table(PENGUINS)
        in_child(nearkin.load_penguins)
        in_child(lambda: nearkin.read_table(PENGUINS))
    """
    assert run_python(code).stdout.splitlines() == ["(344, 8)", "(344, 8)", "True"]
