"""Small inputs that other libraries get wrong."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearkin as nk

CASES = json.loads(Path(__file__).with_name("pitfalls.json").read_text())
MESSAGES = {
    "js-zero-row": "X, row 0: the row is all zero",
    "jaccard-nan": "X, column 0, row 0: the value is missing",
    "minkowski-negative-p": "p=-1",
    "length-mismatch": "X has 3 columns, but Y has 1",
    "haversine-degrees": r"latitude 48.0 is outside \[-pi/2, pi/2\]",
    "jaccard-strings": 'X, column 0, row 0: "red"',
    "mahalanobis-collinear": "covariance is singular",
    "knn-k-too-large": "k=3, but there are only 2 rows",
}


def series(cells, dtype):
    if dtype.startswith("ordered:"):
        return pd.Categorical(cells, dtype.removeprefix("ordered:").split(","), ordered=True)
    return pd.Series([np.nan if cell == "nan" else cell for cell in cells], dtype=dtype)


def rows(given, dtype):
    if isinstance(given, dict):
        return pd.DataFrame({name: series(cells, dtype[name]) for name, cells in given.items()})
    return None if given is None else np.array(given, dtype)


@pytest.mark.filterwarnings("ignore::nearkin.Notice")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_pitfall(case):
    params = {name: np.inf if value == "inf" else value for name, value in case["params"].items()}

    def call():
        x, y = (rows(case[side], case["dtype"]) for side in "xy")
        return getattr(nk, case["call"])(x, y, metric=case["metric"], **params)

    if isinstance(case["right"], str):
        with pytest.raises(ValueError, match=MESSAGES[case["name"]]):
            call()
    else:
        result = call().indices if case["call"] == "nearest" else call()
        right = np.array(case["right"], float).ravel()
        np.testing.assert_allclose(result.ravel(), right, rtol=1e-14, atol=case.get("atol", 0))
