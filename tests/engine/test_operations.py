"""Each operation that a formula may use, against NumPy's."""

import math

import numpy as np
import pytest

import nearkin as nk
from nearkin.formula import trace

SPECIAL = [0, -0.0, 1, -1, 2, 0.5, -0.5, 1.5, 2.5, 1e-310, 1e-42, 1e-20, 88.5, 709.7, -744, -103, 1e30, 1e300]
UNARY = [
    "exp",
    "expm1",
    "exp2",
    "log",
    "log1p",
    "log2",
    "log10",
    "tanh",
    "arcsin",
    "sqrt",
    "square",
    "reciprocal",
    "sign",
    "floor",
    "ceil",
    "rint",
]
BINARY = [
    "maximum",
    "minimum",
    "fmax",
    "fmin",
    "copysign",
    "power",
    "less_equal",
    "not_equal",
    "logical_and",
    "logical_xor",
]


def compiled(function, x, y):
    measure = nk.Measure("probe", term=function, is_symmetric=False)
    return nk.paired_distances(x[:, None], y[:, None], measure)


def samples(dtype, seed):
    rng = np.random.default_rng(seed)
    spread = rng.choice([-1, 1], 2000) * 10 ** rng.uniform(-12, 3, 2000)
    with np.errstate(over="ignore"):
        values = rng.permutation(
            np.concatenate([SPECIAL * 9, spread, rng.uniform(-2, 2, 2000)]).astype(dtype)
        )
    return np.where(np.isfinite(values), values, 3).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", UNARY + BINARY)
def test_within_a_few_units_in_the_last_place(name, dtype):
    function, x, y = getattr(np, name), samples(dtype, 0), samples(dtype, 1)
    y = y.clip(-6, 6) if name == "power" else y
    term = function if name in BINARY else lambda x, y: function(x)
    with np.errstate(all="ignore"):
        expected = term(x.astype(np.longdouble), y.astype(np.longdouble)).astype(dtype)
    facts = np.finfo(dtype)
    np.testing.assert_allclose(compiled(term, x, y), expected, 4 * facts.eps, 2 * facts.smallest_subnormal)


@pytest.mark.parametrize("function", [np.sin, np.cos])
def test_waves(function):
    x = samples(np.float64, 2).clip(-1e4, 1e4)
    np.testing.assert_allclose(compiled(lambda x, y: function(x), x, x), function(x), 0, 5e-16)


def test_a_quick_division_rounds_as_division_does():
    for whole in (1, 3, 7, 49, 1000, 2**24 - 1):
        parts = np.arange(5000.0)
        np.testing.assert_array_equal(
            compiled(lambda x, y, n=whole: trace.share_of(x, n), parts, parts), parts / whole
        )


@pytest.mark.parametrize(
    ("term", "named"),
    [
        (lambda x, y: np.arctan2(x, y), "numpy.arctan2"),
        (lambda x, y: np.sum(x - y), "numpy.sum"),
        (lambda x, y: max(x, y), "a Python condition"),
        (lambda x, y: math.sqrt(x), "the math module"),
        (lambda x, y: x[0], "indexing"),
        (lambda x, y: (x - y).sum(), "the method .sum"),
    ],
)
def test_what_cannot_be_compiled_is_named(term, named):
    with pytest.raises(TypeError, match=f"{named}.*cannot be compiled.*log1p"):
        nk.cdist([[1.0]], [[2.0]], nk.Measure("mine", term=term))
