"""Seeded inputs that several suites share."""

import numpy as np
import pandas as pd

LEVEL_COUNTS = (2, 3, 4, 5, 8, 12)


def mixed_table(rows: int, *, missing: float = 0.0, factors: int = 3, seed: int = 0) -> pd.DataFrame:
    """8 numbers and 6 categories, driven by a few hidden factors (or by none) plus noise."""
    loadings = np.random.default_rng(0).normal(size=(factors, 14))
    rng = np.random.default_rng(seed + 1)
    values = rng.normal(size=(rows, factors)) @ loadings + 0.3 * rng.normal(size=(rows, 14))
    values /= np.sqrt((loadings**2).sum(axis=0) + 0.3**2)
    table = pd.DataFrame({f"number{j}": values[:, j] for j in range(8)})
    for j, count in enumerate(LEVEL_COUNTS):
        codes = np.digitize(values[:, 8 + j], np.linspace(-1.5, 1.5, count + 1)[1:-1])
        table[f"category{j}"] = np.array([f"type {level}" for level in range(count)])[codes]
    return table.mask(rng.random(table.shape) < missing) if missing else table


def diamonds() -> pd.DataFrame:
    """53,940 diamonds from ggplot2, as plotnine ships them: 7 numbers and 3 graded categories."""
    from plotnine.data import diamonds

    return diamonds.astype({"cut": str, "color": str, "clarity": str})


def one_hot(table: pd.DataFrame) -> np.ndarray:
    """The encoding whose cityblock distance is Gower's coefficient, for a table without gaps."""
    numbers = table.select_dtypes("number")
    scaled = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    flags = pd.get_dummies(table, dtype=float).drop(columns=numbers.columns) / 2
    return np.ascontiguousarray(np.hstack([scaled, flags]) / table.shape[1])
