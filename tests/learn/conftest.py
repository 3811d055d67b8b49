import numpy as np
import pandas as pd
import pytest

import nearkin as nk


@pytest.fixture(scope="session")
def penguins():
    """Rows 3 and 271 have no measurements."""
    return nk.load_penguins().drop("year")


@pytest.fixture(scope="session")
def three_groups():
    """A mixed table with gaps, and the hidden group of each row."""
    rng = np.random.default_rng(0)
    groups = np.arange(150) % 3
    table = pd.DataFrame(
        {
            "length": 10.0 * groups + rng.normal(size=150),
            "mass": np.array([9.0, 1, 5])[groups] + 0.4 * rng.normal(size=150),
            "depth": np.array([0.0, 8, 0])[groups] + 0.4 * rng.normal(size=150),
            "colour": np.array(["red", "green", "red"])[groups],
        }
    )
    table.loc[5::17, "length"] = table.loc[7::23, "colour"] = None
    return table, groups
