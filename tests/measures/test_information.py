"""Mutual information takes categories."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import nearkin as nk


def test_measurements_are_refused_and_not_all_put_at_0():
    rows = np.random.default_rng(0).random((3, 50))
    rows[0] = rows[0].round()
    with pytest.raises(ValueError, match=r"row 1: it has 50 distinct measurements.*bins=10"):
        nk.pdist(rows, "mutual_information")
    assert (nk.pdist(rows, "mutual_information", bins=10) > 1).all()


@pytest.mark.parametrize(("labels", "step"), [(1000, 1), (15, 0.5)], ids=["whole", "repeated"])
def test_labels_are_still_taken(labels, step):
    x, y = np.random.default_rng(0).integers(labels, size=(2, 60))
    assert nk.similarity(x * step, y * step, "mutual_information") == pytest.approx(mutual_info_score(x, y))
