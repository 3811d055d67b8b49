"""Reading and typing files, and writing results, beside pandas."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import nearkin as nk
from benchmarks.data import mixed_table
from benchmarks.harness import Case
from nearkin.files.samples import PENGUINS
from nearkin.files.write import write_matrix, write_table

READING_TARGET = 0.25  # at most four times as long as pandas, which checks and settles far less


def same_table(ours: pl.DataFrame, theirs: pd.DataFrame) -> None:
    pd.testing.assert_frame_equal(ours.to_pandas(), theirs, check_dtype=False, rtol=1e-11)


def reading(name: str, path: Path, **options: object) -> Case:
    peers = {"pandas": partial(pd.read_csv, path, **options)}
    return Case(name, partial(nk.read_table, path), peers, same_table, READING_TARGET, memory_limit_mb=1000)


def customers(rows: int) -> pl.DataFrame:
    """Ids, names, timestamps, dates, flags, rounded numbers and categories."""
    rng = np.random.default_rng(0)
    moments = pl.Series(rng.integers(10**9, 17 * 10**8, rows) * 10**6).cast(pl.Datetime)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "name": "Customer " + pl.Series(rng.permutation(rows)).cast(pl.String),
            "seen": moments.dt.strftime("%Y-%m-%d %H:%M:%S"),
            "born": moments.shuffle(0).dt.strftime("%d/%m/%Y"),
            "member": rng.choice(["yes", "no"], rows),
            **{f"amount{j}": rng.uniform(1, 999, rows).round(j + 1) for j in range(3)},
            **{f"count{j}": rng.integers(0, 10 ** (j + 1), rows) for j in range(3)},
            **{f"group{j}": rng.choice([f"group {n}" for n in range(5 ** (j + 1))], rows) for j in range(3)},
        }
    )


def in_new_process(code: str) -> None:
    subprocess.run([sys.executable, "-c", code], check=True)


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table = pl.from_pandas(mixed_table(1_000_000, missing=0.02))
        for rows in (250_000, 1_000_000):
            table.head(rows).write_csv(path)
            yield reading(f"read CSV, {rows:,} x 14", path)
        table.write_csv(path, quote_style="non_numeric", null_value="NA", line_terminator="\r\n")
        yield reading("read CSV as R on Windows writes it, 1,000,000 x 14", path)
        table.write_csv(path, separator=";", decimal_comma=True, float_precision=2)
        yield reading("read CSV with decimal commas, 1,000,000 x 14", path, sep=";", decimal=",")
        for rows, columns in ((3000, 1000), (50, 5000)):
            pl.DataFrame(np.random.default_rng(0).random((rows, columns)).round(4)).write_csv(path)
            yield reading(f"read a wide CSV, {rows:,} x {columns:,}", path)
        customers(1_000_000).write_csv(path)
        dated = partial(pd.read_csv, path, true_values=["yes"], false_values=["no"])
        yield Case(
            "read CSV with names and dates (pandas leaves dates as text), 1,000,000 x 14",
            partial(nk.read_table, path),
            {"pandas": dated},
            lambda ours, theirs: same_table(ours.drop("seen", "born"), theirs.drop(columns=["seen", "born"])),
            READING_TARGET,
            memory_limit_mb=1000,
        )
        yield Case(
            "read the penguins in a new process",
            partial(in_new_process, f"import nearkin; nearkin.read_table({str(PENGUINS)!r})"),
            {"pandas": partial(in_new_process, f"import pandas; pandas.read_csv({str(PENGUINS)!r})")},
            target=READING_TARGET,
        )

        part = table.head(200_000)
        peer = partial(part.to_pandas().to_csv, path, index=False)
        yield Case("write CSV, 200,000 x 14", partial(write_table, part, path), {"pandas": peer}, target=2)
        matrix = np.random.default_rng(0).random((1500, 1500))
        yield Case(
            "write a matrix as CSV, 1,500 x 1,500",
            lambda: write_matrix(np.array_split(matrix, 10), matrix.shape, matrix.dtype, path),
            {"numpy": partial(np.savetxt, path, matrix, "%.17g", ",")},
            target=2,
        )
