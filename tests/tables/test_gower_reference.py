"""Gower's coefficient against R and against known pitfalls."""

import json

import numpy as np
import pandas as pd
import pytest
from gower_calls import gower

import nearkin as nk
from nearkin.tables.kinds.asymmetric import Asymmetric
from nearkin.tables.kinds.binary import Binary
from nearkin.tables.kinds.ignore import Ignore
from nearkin.tables.kinds.interval import Interval
from nearkin.tables.kinds.nominal import Nominal
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.kinds.ratio import Ratio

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
        if case["call"] == "paired_distances":
            ours = nk.paired_distances(x, y, "gower")[None]
        elif case["call"] == "nearest":
            ours = nk.nearest(x, y, len(y), "gower", missing="skip", min_overlap=0).indices
        else:
            ours = gower(x, y)
        np.testing.assert_allclose(ours, np.array(case["right"], float), atol=1e-12, err_msg=case["name"])
