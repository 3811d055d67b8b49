"""Matrices that R's cluster, FD, vegan, proxy and ade4 computed on real data."""

import json

import numpy as np
import pandas as pd
import pytest

import nearkin as nk

SCORINGS = {"gower": "levels", "gower_midrank": "ranks", "gower_podani": "podani"}
NOT_OFFERED = {"canberra", "canberra_mean", "fager_mcgowan", "stiles"}


def kind(column, weight, measure):
    match column["kind"]:
        case "ordinal":
            return nk.Ordinal(column["levels"], weight, SCORINGS[measure])
        case "asymmetric":
            return nk.Asymmetric(column["present"], weight)
        case "ratio_log":
            return nk.Ratio(weight, log=True)
    return {"nominal": nk.Nominal, "binary": nk.Binary, "interval": nk.Interval}[column["kind"]](weight)


def gower(table, case):
    weights = case["weights"] or {}
    schema = {
        name: kind(column, weights.get(name, 1), case["measure"]) for name, column in case["columns"].items()
    }
    return nk.pairwise_distances(table, metric="gower", schema=schema)


@pytest.mark.parametrize("name", ["flower", "penguins", "plant_traits", "iris", "dune", "dune_presence"])
def test_every_case(name, reference_folder):
    saved = json.loads((reference_folder / f"{name}.json").read_text())
    whole = pd.read_csv(reference_folder / saved["data"], keep_default_na=False, na_values=[""])
    for case in saved["cases"]:
        if case["measure"] in NOT_OFFERED:
            continue
        table, expected = whole[list(case["columns"])][: case["rows"]], np.array(case["condensed"], float)
        pairs = np.triu_indices(len(table), 1)
        if case["measure"] in SCORINGS:
            found = gower(table, case)[pairs]
            if any(column["kind"] == "asymmetric" for column in case["columns"].values()):
                known = table.notna().to_numpy(float)
                expected[np.isnan(expected) & ((known @ known.T)[pairs] > 0)] = 0  # only joint absences
        else:
            call = nk.pairwise_distances if case["value"] == "distance" else nk.pairwise_similarities
            found = call(table.to_numpy(), metric=case["measure"], **case["params"] or {})[pairs]
            if case["value"] == "sqrt_one_minus_similarity":
                expected = 1 - expected**2
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12, err_msg=case["name"])
