from pathlib import Path

import numpy as np
import polars as pl
import pytest
from gower_calls import gower

import nearkin as nk

MEASUREMENTS = "--ignore species --ignore island --ignore sex"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("nearkin.cli.matrix.BLOCK_CELLS", 20_000)


def test_distances_and_similarities(nearkin):
    expected = gower(nk.load_penguins())
    table = nearkin("matrix penguins.csv").table
    assert table["row"].to_list() == list(range(1, 345))
    np.testing.assert_allclose(table.drop("row").to_numpy(), expected, atol=1e-15)
    assert nearkin("matrix penguins.csv --similarity --float32 -o s.npy").status == 0
    assert np.load("s.npy").dtype == np.float32
    np.testing.assert_allclose(np.load("s.npy"), 1 - expected, atol=1e-6)


def test_two_tables_share_their_scales(nearkin):
    penguins = nk.load_penguins()
    penguins[:200].write_csv("a.csv")
    penguins[200:].select(reversed(penguins.columns)).write_parquet("b.parquet")
    assert nearkin("matrix a.csv b.parquet -o d.npy").status == 0
    np.testing.assert_allclose(np.load("d.npy"), gower(penguins)[:200, 200:], atol=1e-15)


def test_ids_label_the_rows(nearkin):
    Path("a.csv").write_text("id,x\nann,0\nbo,1\ncy,4\n")
    assert nearkin("matrix a.csv --id id").out.splitlines()[:2] == ["row,ann,bo,cy", "ann,0.0,0.25,1.0"]


def test_transposed_it_compares_columns(nearkin):
    numbers = nk.load_penguins().drop_nulls()
    numbers.write_csv("full.csv")
    table = nearkin(f"matrix full.csv --transpose --metric pearson --similarity {MEASUREMENTS}").table
    numbers = numbers.drop(pl.selectors.string())
    assert table["row"].to_list() == table.columns[1:] == numbers.columns
    np.testing.assert_allclose(table.drop("row").to_numpy(), np.corrcoef(numbers.to_numpy().T))
    table = nearkin(f"matrix penguins.csv --transpose --metric pearson --missing skip {MEASUREMENTS}").table
    expected = 1 - nk.load_penguins().drop(pl.selectors.string()).to_pandas().corr()
    np.testing.assert_allclose(table.drop("row").to_numpy(), expected, atol=1e-14)
    assert '"species"' in nearkin("matrix full.csv --transpose").err


def test_a_terminal_gets_a_corner(nearkin):
    out = nearkin("matrix penguins.csv", width=80).out
    assert max(map(len, out.splitlines())) <= 80
    assert f"{gower(nk.load_penguins())[0, 1]:.4f}" in out
    assert "304 more rows" in out


def test_plot(nearkin):
    run = nearkin("matrix penguins.csv --plot map.svg -o d.npy")
    assert run.status == 0
    assert "<svg" in Path("map.svg").read_text()
    assert np.load("d.npy").shape == (344, 344)


def test_nearly_empty_rows_are_named(nearkin):
    assert "note: penguins.csv: rows 4, 272 can seem close" in nearkin("matrix penguins.csv -o d.npy").err
