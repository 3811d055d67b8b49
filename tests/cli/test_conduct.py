"""What holds for every command: errors, safety, pipes and signals."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import nearkin as nk

PROGRAM = [sys.executable, "-m", "nearkin"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nearest absent.csv", "absent.csv"),
        ("nearest penguins.csv --row 0", "numbered from 1 to 344"),
        ("explain penguins.csv 1 345", "row 345 does not exist"),
        ("nearest penguins.csv -k 3 --radius 1", "not both"),
        ("nearest penguins.csv -k 0", "k"),
        ("nearest penguins.csv --where sex=cat", "--like"),
        ("nearest penguins.csv --like year=soon", '"soon"'),
        ("nearest penguins.csv --like year=2008 --row 1", "drop --queries"),
        ("nearest penguins.csv --ignore iland", 'did you mean "island"'),
        ("nearest penguins.csv --kind sex", "COL=KIND"),
        ("nearest penguins.csv --kind sex=binry", 'did you mean "binary"'),
        ("nearest penguins.csv --kind sex=ordinal:male,other", 'column "sex", row 2: "female"'),
        ("nearest penguins.csv --weight sex=-1", "--weight sex"),
        ("nearest penguins.csv --metric euclidean", "--ignore species"),
        ("nearest penguins.csv --metric gowr", "gower"),
        ("nearest penguins.csv --param q=1", "q"),
        ("nearest penguins.csv --min-overlap 2", "--min-overlap 2"),
        ("nearest penguins.csv --metric l1 --ignore species --ignore island --ignore sex", "--missing skip"),
        ("nearest penguins.csv --schema absent.toml", "absent.toml"),
        ("nearest penguins.csv -o out.doc", ".parquet"),
        ("nearest penguins.csv -o absent/out.csv", "does not exist"),
        ("matrix penguins.csv --plot map.doc", ".png"),
        ("schema penguins.csv -o schema.yaml", ".toml"),
        ("measures jacard", "jaccard"),
    ],
)
def test_bad_input_gets_a_short_message(nearkin, line, message):
    run = nearkin(line)
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("error: ")
    assert message in run.err
    assert len(run.err) < 400


@pytest.mark.parametrize(
    "line",
    ["nearest {}", "nearest other.csv --queries {}", "matrix other.csv {}", "explain {} 1 2", "schema {}"],
)
def test_an_input_is_never_overwritten(nearkin, line):
    before = Path("penguins.csv").read_bytes()
    Path("other.csv").write_bytes(before)
    run = nearkin(line.format("penguins.csv") + " -o ./penguins.csv")
    assert run.status == 2
    assert "is an input" in run.err
    assert Path("penguins.csv").read_bytes() == before


@pytest.mark.parametrize(
    "line", ["nearest {} --row 1", "nearest {}", "explain {} 1 2", "matrix {}", "schema {}"]
)
def test_users_text_is_not_acted_on(nearkin, line):
    names = [f"[/b]\x1b[2J{n}" for n in range(12)]
    table = {"id": names, "[red]\x1b[1m": ["[/b]\x07", ":cat:\x9b", "\u202ez"] * 4, "x\x1b": [None] * 12}
    pl.DataFrame(table).write_parquet("odd.parquet")
    run = nearkin(line.format("odd.parquet"), width=140)
    assert run.status == 0
    assert "[/b]\\x" in run.out
    assert not set("\x1b\x07\x9b\u202e") & set(run.out + run.err)


def test_reading_options_apply_per_file(nearkin):
    Path("a.csv").write_bytes("x;y\nпод;над\nгород;дата\nЁлк;01/02/2024\nЯ;03/02/2024\n".encode("cp1251"))
    Path("b.csv").write_text("город,дата\nЯ,02/02/2024\n", encoding="utf-8")
    options = "--encoding cp1251 --encoding utf-8 --skip-rows 2 --skip-rows 0 --day-first"
    assert nearkin(f"nearest a.csv --queries b.csv {options}").table["distance"].to_list() == [0.25, 0.75]


@pytest.mark.parametrize("width", [None, 60, 140])
def test_schema_shows_kind_reason_values_and_gaps(nearkin, width):
    out = nearkin("schema penguins.csv", width=width).out
    assert all(words in out for words in ("binary", "two values", "2700 to 6300", "male, female", "11"))


def test_measures_lists_the_catalogue(nearkin):
    names = [measure.name for measure in nk.measures()]
    assert nearkin("measures").table["name"].to_list() == names
    assert set(names) <= set(nearkin("measures", width=80).out.split())
    assert "a / (a + b + c)" in nearkin("measures Tanimoto", width=80).out


def test_help_loads_nothing_heavy():
    script = "import sys, nearkin.cli.app; print({'numpy', 'polars', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_standard_input_and_a_reader_that_stops(nearkin):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        open("penguins.csv") as table,
        subprocess.Popen([*PROGRAM, "matrix", "-"], stdin=table, **pipes) as run,
    ):
        assert run.stdout.readline().startswith(b"row,1,2,")
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_run_leaves_the_earlier_file(nearkin, tmp_path):
    np.save("big.npy", np.random.default_rng(0).random((4000, 3)))
    Path("out.csv").write_text("earlier")
    with subprocess.Popen(
        [*PROGRAM, "matrix", "big.npy", "-o", "out.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as run:
        while run.poll() is None and not list(tmp_path.glob(".out*")):
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        assert (run.stderr.read(), run.wait()) == (b"", 130)
    assert Path("out.csv").read_text() == "earlier"
    assert not list(tmp_path.glob(".out*"))
