"""The encoder, under a plain NumPy Gower, against R and against known pitfalls."""

import json

import numpy as np
import pandas as pd
import pytest
from plain_gower import gower

from nearkin.tables.kinds import Asymmetric, Binary, Ignore, Interval, Nominal, Ordinal, Ratio

SCORINGS = {"gower": "levels", "gower_midrank": "ranks", "gower_podani": "podani"}


def kind_of(column, weight, scoring):
    return {
        "nominal": lambda: Nominal(weight),
        "binary": lambda: Binary(weight),
        "asymmetric": lambda: Asymmetric(column["present"], weight),
        "interval": lambda: Interval(weight),
        "ratio_log": lambda: Ratio(weight, log=True),
        "ordinal": lambda: Ordinal(column["levels"], weight, scoring),
    }[column["kind"]]()


@pytest.mark.parametrize("name", ["flower", "penguins", "plant_traits", "iris", "dune_presence"])
def test_agrees_with_r(reference_folder, name):
    table = pd.read_csv(reference_folder / f"{name}.csv", keep_default_na=False, na_values=[""])
    cases = json.loads((reference_folder / f"{name}.json").read_text())["cases"]
    cases = [case for case in cases if case["measure"] in SCORINGS]
    assert cases
    for case in cases:
        schema = dict.fromkeys(table.columns, Ignore())
        for column, details in case["columns"].items():
            weight = (case["weights"] or {}).get(column, 1)
            schema[column] = kind_of(details, weight, SCORINGS[case["measure"]])
        ours = gower(table.head(case["rows"]), schema=schema)[np.triu_indices(case["rows"], 1)]
        expected = np.array(case["condensed"], dtype=float)
        if all(details["kind"] == "asymmetric" for details in case["columns"].values()):
            expected = np.nan_to_num(expected)  # only joint absences: 0 here, NA in R
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-12, err_msg=case["name"])


def pitfall_table(columns, dtypes):
    table = {}
    for name, cells in columns.items():
        dtype = dtypes[name]
        if dtype.startswith("ordered:"):
            dtype = pd.CategoricalDtype(dtype.removeprefix("ordered:").split(","), ordered=True)
        table[name] = pd.Series([None if cell == "nan" else cell for cell in cells], dtype=dtype)
    return pd.DataFrame(table)


def test_avoids_the_pitfalls(reference_folder):
    document = json.loads((reference_folder / "pitfalls.json").read_text())
    cases = [case for case in document if case["metric"] == "gower"]
    assert len(cases) >= 13
    for case in cases:
        x = pitfall_table(case["x"], case["dtype"])
        y = case["y"] and pitfall_table(case["y"], case["dtype"])
        ours = gower(x, y)
        if case["call"] == "paired_distances":
            ours = np.diag(ours)[None]
        if case["call"] == "nearest":
            ours = np.argsort(ours, kind="stable")
        np.testing.assert_allclose(ours, np.array(case["right"], float), atol=1e-12, err_msg=case["name"])
