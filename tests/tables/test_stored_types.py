"""Columns whose cells are stored in an unusual way."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nearkin as nk

STEPS = np.array([1, 4, 7, 9, 2])


def first_row(table):
    return nk.pairwise_distances(table, metric="gower")[0]


@pytest.mark.parametrize("dtype", [">M8[s]", ">M8[D]", ">M8[Y]", ">m8[s]", ">i8", ">u2", ">f4"])
def test_big_endian_columns(dtype):
    cells = STEPS.astype(dtype[1:]).astype(dtype)
    expected = first_row({"a": STEPS.astype(dtype[1:])})
    np.testing.assert_allclose(expected, abs(STEPS - 1) / 8, atol=1e-3)  # years differ in length
    np.testing.assert_array_equal(first_row({"a": cells}), expected)
    np.testing.assert_array_equal(first_row(np.array([(cell,) for cell in cells], [("a", dtype)])), expected)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pa.table, pl.DataFrame])
@pytest.mark.parametrize("ending", ["", ".00"])
def test_large_decimals_are_subtracted_exactly(make, ending):
    cells = [Decimal(f"{10**17 + step}{ending}") for step in STEPS.tolist()]
    np.testing.assert_array_equal(first_row(make({"a": [*cells, None]})), [*abs(STEPS - 1) / 8, np.nan])


@pytest.mark.parametrize("make", [dict, pa.table, pl.DataFrame])
def test_decimals_that_float64_would_blur_are_refused(make):
    with pytest.raises(nk.Fault, match=r'column "a": 1000000000000000.01 has too many digits'):
        first_row(make({"a": [Decimal(f"{10**15}.0{step}") for step in STEPS]}))
    far_apart = [Decimal(f"{step * 10**20}.01") for step in STEPS.tolist()]
    np.testing.assert_allclose(first_row(make({"a": far_apart})), abs(STEPS - 1) / 8, atol=1e-15)


def test_large_decimals_in_an_array_are_refused_like_integers():
    with pytest.raises(nk.Fault, match="row 1: 100000000000000001 is too large for float64"):
        nk.pdist([[Decimal("0.1")], [Decimal(10**17 + 1)]])
    assert nk.pdist([[Decimal("0.25")], [Decimal("1")]]) == 0.75


def test_a_number_among_percentages_counts_towards_the_range():
    cells = ["10%", "20%", "30%", 0.5]
    found = nk.pdist({"a": cells}, "gower", schema={"a": "ratio"})
    np.testing.assert_array_equal(found, nk.pdist({"a": [0.1, 0.2, 0.3, 0.5]}, "gower"))
