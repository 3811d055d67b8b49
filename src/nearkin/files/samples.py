"""The bundled sample table."""

import csv
from pathlib import Path

import polars as pl

PENGUINS = Path(__file__).parent / "data" / "penguins.csv"
_COLUMN_TYPES = (str, str, float, float, int, int, str, int)


def load_penguins() -> pl.DataFrame:
    """The Palmer penguins: 344 rows of numbers and categories, with a few gaps.

    Collected by Gorman, Williams and Fraser (2014) at Palmer Station LTER, packaged by Horst, Hill and
    Gorman (2020), and released under CC0.

    Returns
    -------
    polars.DataFrame

    Examples
    --------
    >>> load_penguins().row(0)
    ('Adelie', 'Torgersen', 39.1, 18.7, 181, 3750, 'male', 2007)
    """
    # Built from lists, because Polars' readers need its threads, which a forked child lacks.
    with PENGUINS.open(encoding="utf-8", newline="") as file:
        columns = zip(*csv.reader(file), strict=True)
    return pl.DataFrame(
        pl.Series(name, [convert(cell) if cell else None for cell in cells])
        for (name, *cells), convert in zip(columns, _COLUMN_TYPES, strict=True)
    )
