"""k-medoids and linkage against R's `pam` and `hclust`."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import nearkin as nk


def kind_of(details):
    if details["kind"] == "ordinal":
        return nk.Ordinal(details["levels"])
    if details["kind"] == "asymmetric":
        return nk.Asymmetric(details["present"])
    return details["kind"].replace("_", ":")


def cases(folder, name):
    for case in json.loads((folder / f"{name}.json").read_text())["cases"]:
        table = pd.read_csv(folder / case["data"], keep_default_na=False, na_values=[""])
        schema = {column: kind_of(details) for column, details in case["columns"].items()}
        yield case, table[list(schema)].head(case["rows"]), schema


@pytest.mark.parametrize("seed", range(3))
def test_pam(reference_folder, seed):
    for case, table, schema in cases(reference_folder, "pam"):
        found = nk.cluster(table, case["k"], schema=schema, min_overlap=0, random_state=seed)
        assert found.cost <= 1.005 * case["total_cost"], case["name"]
        matrix = nk.pairwise_distances(table, metric="gower", schema=schema)
        assert found.cost == pytest.approx(matrix[found.medoids].min(axis=0).sum())
        expected = silhouette_samples(matrix, found.labels, metric="precomputed")
        np.testing.assert_allclose(found.silhouettes, expected, atol=1e-12, err_msg=case["name"])


def test_hclust(reference_folder):
    unique = [entry for entry in cases(reference_folder, "hclust") if not entry[0]["tie_sensitive"]]
    assert len(unique) == 9
    for case, table, schema in unique:
        found = nk.cluster(table, 3, method=case["linkage"], schema=schema, min_overlap=0)
        np.testing.assert_allclose(found.linkage[:, 2], case["heights"], atol=1e-12, err_msg=case["name"])
        if case["heights"][-3] < case["heights"][-2]:
            assert adjusted_rand_score(found.labels, case["labels_k3"]) == 1, case["name"]
