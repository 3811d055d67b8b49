"""Scaler, against scikit-learn, NumPy and exact answers."""

import datetime as dt

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing as peers

import nearkin as nk

LINEAR = ("zscore", "minmax", "robust")


def column(values, dtype=float):
    return np.array(values, dtype)[:, None]


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({}, peers.scale),
        ({"with_mean": False}, lambda X: peers.scale(X, with_mean=False)),
        ({"ddof": 1}, lambda X: (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0, ddof=1)),
        ({"method": "minmax"}, peers.minmax_scale),
        ({"method": "minmax", "feature_range": (-1, 1)}, lambda X: peers.minmax_scale(X, (-1, 1))),
        ({"method": "robust"}, peers.robust_scale),
        ({"method": "squash"}, lambda X: X / (1 + X)),
        ({"method": "log"}, np.log),
        ({"method": "log", "base": 3}, lambda X: np.log(X) / np.log(3)),
        ({"method": "power"}, np.sqrt),
        ({"method": "power", "exponent": -2}, lambda X: 1 / X**2),
    ],
)
@pytest.mark.parametrize(("shape", "order"), [((30, 3), "C"), ((3000, 70), "C"), ((110_000, 2), "F")])
def test_values_gaps_and_inverse(settings, reference, shape, order):
    rng = np.random.default_rng(0)
    X = np.asarray(np.where(rng.random(shape) < 0.1, np.nan, rng.lognormal(size=shape)), order=order)
    X[: len(X) * 2 // 3, 0] = np.nan
    X.flags.writeable = False
    scaler = nk.Scaler(**settings)
    scaled = scaler.fit_transform(X)
    assert_allclose(scaled, reference(X), rtol=1e-11, atol=1e-13)
    assert_array_equal(scaled, nk.Scaler(**settings, n_jobs=1).fit(X).transform(X))
    assert_allclose(scaler.inverse_transform(scaled), X, rtol=1e-11)


def test_pitfalls():
    scale = nk.Scaler("minmax").fit_transform
    assert_allclose(scale(column([1e-19, 2e-19, 3e-19])), column([0, 0.5, 1]), rtol=1e-15)
    assert_array_equal(
        scale(column([16e6, 16e6 + 1, 16e6 + 3], np.float32)), column([0, 1 / 3, 1], np.float32), strict=True
    )


@pytest.mark.parametrize("method", LINEAR)
@pytest.mark.parametrize(
    ("dtype", "unit", "origin"),
    [
        (np.float64, 2.0**-1070, 0),
        (np.float64, 1e-200, 0),
        (np.float64, 2e307, 0),
        (np.float64, 1, 1e15),
        (np.float32, 2.0**-145, 0),
        (np.float32, 4e37, 0),
        (np.float32, 1, 16e6),
        (np.int64, 1, 2**62),
        (np.int64, 2**59 + 1, 0),
    ],
)
def test_the_unit_and_the_origin_do_not_matter(method, dtype, unit, origin):
    plain = column([-8, -1, 0, 2, 3, 8], int)
    scaled = nk.Scaler(method).fit_transform((plain * unit + origin).astype(dtype))
    tolerance = 1e-6 if dtype is np.float32 else 1e-14
    assert_allclose(scaled, nk.Scaler(method).fit_transform(plain), atol=tolerance, rtol=0)


@pytest.mark.parametrize("method", LINEAR)
@pytest.mark.parametrize("value", [0.1, 1e300, 0])
def test_a_constant_becomes_exactly_zero(method, value):
    scaler = nk.Scaler(method, ddof=1).fit(column([value] * 7))
    assert scaler.transform(column([value])).tolist() == [[0]]
    assert scaler.scale_.tolist() == [1]


def test_robust_scales_a_column_that_is_mostly_one_value():
    X = column([0] * 9 + [1e-9])
    assert_allclose(nk.Scaler("robust").fit_transform(X), X * 1e10)


def test_results_stay_inside_the_range_and_exact_cases_are_exact():
    rng = np.random.default_rng(1)
    for low, high in np.sort(rng.integers(-99, 99, size=(50, 2)) / 10 + [0, 0.01]):
        scaled = nk.Scaler("minmax", feature_range=(low, high)).fit_transform(rng.normal(size=(5, 3)))
        assert low == scaled.min() < scaled.max() <= high
    assert nk.Scaler("log", base=10).fit_transform([[1000]]).tolist() == [[3]]


def test_an_odd_power_keeps_signs_and_an_even_one_has_no_inverse():
    X = column([-2, 3])
    cubes = nk.Scaler("power", exponent=3).fit(X)
    assert_allclose(cubes.inverse_transform(cubes.transform(X)), X)
    with pytest.raises(ValueError, match="no inverse"):
        nk.Scaler("power", exponent=2).fit(X).inverse_transform([[4]])


@pytest.mark.parametrize(
    ("settings", "value", "message"),
    [
        ({"method": "log"}, 0, "0.0 has no logarithm"),
        ({"method": "log"}, -2, "-2.0 has no logarithm"),
        ({"method": "squash"}, -0.5, "-0.5 cannot be squashed"),
        ({"method": "power"}, -4, "-4.0 cannot be raised to the power 0.5"),
        ({"method": "power", "exponent": -1}, 0, "0.0 cannot be raised"),
        ({"method": "power", "exponent": 2}, 1e200, r"1e\+200 gives a result too large"),
        ({}, np.inf, "inf is not finite"),
    ],
)
def test_a_value_outside_the_domain_is_named(settings, value, message):
    scaler, bad = nk.Scaler(**settings).fit({"mass": [1.0, 2.0]}), {"mass": [1.0, value]}
    for call in (scaler.transform, scaler.fit_transform):
        with pytest.raises(ValueError, match=f'column "mass", row 1: {message}'):
            call(bad)


def test_named_dates_and_levels_are_scaled_and_restored():
    table = {"day": [dt.date(2024, 1, day) for day in (1, 2, 5)], "risk": ["low", "high", "medium"]}
    scaler = nk.Scaler("minmax", columns=["day", "risk"])
    scaled = scaler.fit_transform(table)
    assert [values.tolist() for values in scaled.values()] == [[0, 0.25, 1], [0, 1, 0.5]]
    assert {name: values.tolist() for name, values in scaler.inverse_transform(scaled).items()} == table
    assert scaler.formulas_ == ["(x - 2024-01-01) / 4 days", "level / 2"]
    with pytest.raises(ValueError, match="needs a true zero"):
        nk.Scaler("log", columns=["day"]).fit(table)


@pytest.mark.parametrize(
    "settings",
    [{"method": "z"}, {"ddof": -1}, {"ddof": 2}, {"feature_range": (1, 0)}, {"base": 1}, {"exponent": 0}],
)
def test_bad_arguments(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        nk.Scaler(**settings).fit([[1], [2]])
