"""Inferring kinds and encoding a table, beside scikit-learn's scaler and ordinal encoder."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import MinMaxScaler, OrdinalEncoder

from benchmarks.data import mixed_table
from benchmarks.harness import Case
from nearkin import Notice
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.frames import read_columns


def _transformer(table: pd.DataFrame):
    numbers = list(table.select_dtypes("number"))
    return make_column_transformer((MinMaxScaler(), numbers), remainder=OrdinalEncoder())


def _fit_and_encode(table: object) -> tuple[FittedTable, np.ndarray]:
    fitted = FittedTable.fit([("X", cells := read_columns(table))])
    return fitted, fitted.encode(cells, "X")


def _agree(ours: tuple[FittedTable, np.ndarray], theirs: np.ndarray) -> None:
    """The first two rows are equally far apart in every column."""
    fitted, rows = ours
    ours_by_column = [
        min(abs(x - y) / (c.span or 1), 1) for c, x, y in zip(fitted.columns.values(), *rows[:2], strict=True)
    ]
    np.testing.assert_allclose(ours_by_column, np.minimum(abs(theirs[0] - theirs[1]), 1), atol=1e-12)


def _case(name: str, table: pd.DataFrame, convert=lambda table: table) -> Case:
    ours, transformer = convert(table), _transformer(table)
    peers = {"scikit-learn": lambda: transformer.fit_transform(table)}
    return Case(name, lambda: _fit_and_encode(ours), peers, _agree)


def cases() -> Iterator[Case]:
    warnings.simplefilter("ignore", Notice)
    rng, table = np.random.default_rng(0), mixed_table(60_000)
    yield _case("encode 60,000 x 14, pandas", table)
    yield _case("encode 60,000 x 14, Polars", table, pl.from_pandas)
    yield _case("encode 60,000 x 14, 10% missing", mixed_table(60_000, missing=0.1))
    yield _case("encode 1,000,000 x 14", mixed_table(1_000_000))
    wide = {f"number{j}": rng.normal(size=1000) for j in range(500)}
    wide |= {f"category{j}": rng.choice(["north", "south", "east"], 1000) for j in range(500)}
    yield _case("encode 1,000 x 1,000", pd.DataFrame(wide))
    towns = np.char.add("town ", rng.integers(0, 100_000, 500_000).astype(str))
    yield _case("encode 100,000 categories", pd.DataFrame({"size": rng.random(500_000), "town": towns}))
    encoder, transformer = FittedTable.fit([("X", table)]), _transformer(table).fit(table)
    row, record = table.head(1), table.iloc[0].to_dict()
    peers = {"scikit-learn": lambda: transformer.transform(row)}
    yield Case("encode one query of 14 values", lambda: encoder.encode(record, "X", partial=True), peers)
