import datetime as dt

import numpy as np
import pytest
from gower_calls import gower, gower_to

import nearkin as nk
from nearkin.engine.strategies import searcher, tree


@pytest.mark.parametrize(
    ("kind", "cells", "query", "expected"),
    [
        ("cyclic:24", [23, 2, 11, None], 23, [0, 0.25, 1, np.nan]),
        ("cyclic:24", [0, 24, 6], -3, [0.25, 0.25, 0.75]),
        ("cyclic:12", [1, 12, 7], "25", [0, 1 / 6, 1]),
        ("cyclic:360", [-180.0, 180.0, 90.0], 225, [0.25, 0.25, 0.75]),
        ("cyclic:7", [2**62, 2**62 + 7, 2**62 + 8], 2**62 + 14, [0, 0, 2 / 7]),
        ("cyclic:24", [2**53 + 1, 2**53 + 2, 2**53 + 7], 2**53 + 1, [0, 1 / 12, 0.5]),
        ("cyclic:24", [3.0 * 2**60] * 2, 3, [0.25, 0.25]),
        ("cyclic:24", [dt.time(23), dt.time(2), None], "00:30", [0.125, 0.125, np.nan]),
    ],
)
def test_the_short_way_round(build, kind, cells, query, expected):
    np.testing.assert_allclose(gower_to(build({"x": cells}), {"x": query}, {"x": kind})[0], expected, 1e-15)


def test_against_the_angle_between_directions():
    degrees = np.random.default_rng(0).uniform(-1000, 1000, 50)
    turns = np.exp(1j * np.radians(degrees))
    expected = abs(np.angle(turns[:, None] / turns)) / np.pi
    np.testing.assert_allclose(gower({"x": degrees}, schema={"x": nk.Cyclic(360)}), expected, atol=1e-14)


def test_search_prunes_and_reaches_across_midnight(monkeypatch):
    visits, descend = [], tree.BoxTree._descend
    monkeypatch.setattr(tree.BoxTree, "_descend", lambda *given: visits.append(descend(*given)) or visits[-1])
    rng = np.random.default_rng(1)
    table = {"hour": rng.uniform(0, 24, 20_000), "wind": rng.uniform(0, 360, 20_000)}
    index = nk.Index(table, schema={"hour": nk.Cyclic(24), "wind": nk.Cyclic(360)})
    queries = {"hour": rng.uniform(-0.1, 0.1, 50), "wind": rng.uniform(-2, 2, 50)}
    with searcher.forcing("tree"):
        found = index.nearest(queries, k=10)
    np.testing.assert_array_equal(found.indices, np.argsort(index.distances(queries), kind="stable")[:, :10])
    assert np.concatenate(visits)[:, 0].mean() < 10  # of over 600 leaves


def test_bad_input_is_named():
    for period in (0, -1, np.inf, True, "24"):
        with pytest.raises(ValueError, match="period must be a number above 0"):
            nk.Cyclic(period)
    for schema, cells, message in [
        ("cyclic", [1, 2], "write it as cyclic:PERIOD"),
        ("cyclic:24", [1, np.inf], 'column "x", row 1: inf'),
        ("cyclic:7", [dt.date(2024, 1, 1)], 'column "x": it holds dates'),
    ]:
        with pytest.raises(ValueError, match=message):
            gower({"x": cells}, schema={"x": schema})
    with pytest.raises(ValueError, match=r'euclidean needs numbers .* column "x"'):
        nk.Index({"x": [1, 2]}, "euclidean", schema={"x": "cyclic:24"})
