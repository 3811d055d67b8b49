"""Kernels, with scikit-learn's names and defaults. A kernel's distance is √(k(x,x) + k(y,y) − 2 k(x,y))."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.catalogue.distributions import chi_square_term
from nearkin.catalogue.measure import Measure, Trait
from nearkin.catalogue.minkowski import CITYBLOCK, EUCLIDEAN
from nearkin.catalogue.numeric import INNER_PRODUCT, ON_AMOUNTS
from nearkin.catalogue.parameters import number
from nearkin.catalogue.preparing import not_negative
from nearkin.formula.trace import Value, larger, smaller

entry = partial(Measure, family="kernels", is_similarity=True, reference="Schölkopf and Smola 2002")
UNBOUNDED = (-math.inf, math.inf)


def _check(*, n: float, gamma: Any, coef0: Any = 0, degree: Any = 1) -> dict[str, Any]:
    return {
        "gamma": 1 / n if gamma is None else number("gamma", gamma, least=0),
        "coef0": number("coef0", coef0),
        "degree": number("degree", degree, least=1),
    }


def _distance_from_decay(exponent: Value) -> Value:
    return np.sqrt(-2 * np.expm1(-exponent))


LINEAR = entry(
    "linear",
    formula="x·y",
    summary="The dot product, as a kernel. Its distance is the Euclidean one.",
    term=INNER_PRODUCT.term,
    bounds=UNBOUNDED,
    is_metric=True,
    as_distance=EUCLIDEAN,
)


def _polynomial(product: Value, *, gamma: float, coef0: float, degree: float) -> Value:
    return (gamma * product + coef0) ** degree


def _check_definite(*, n: float, gamma: Any, coef0: Any, degree: Any) -> dict[str, Any]:
    checked = _check(n=n, gamma=gamma, coef0=coef0, degree=degree)
    if checked["degree"] % 1 or checked["coef0"] < 0:
        raise ValueError(
            "polynomial has a distance only for a whole degree and coef0 >= 0; use pairwise_similarities"
        )
    return checked


def _slope(a: Value, b: Value, degree: int) -> Value:
    """(a^degree − b^degree) / (a − b), without subtracting."""
    if degree == 1:
        return 1.0
    if degree % 2:
        return a * _slope(a, b, degree - 1) + b ** (degree - 1)
    return _slope(a, b, half := degree // 2) * (a**half + b**half)


def _bend(middle: Value, step: Value, degree: int) -> Value:
    """((middle + step)^degree + (middle − step)^degree − 2 middle^degree) / step², likewise."""
    above, below, half = middle + step, middle - step, degree // 2
    if degree == 1:
        return 0.0
    if degree % 2:
        return middle * _bend(middle, step, degree - 1) + 2 * _slope(above, below, degree - 1)
    slopes = _slope(above, middle, half) ** 2 + _slope(below, middle, half) ** 2
    return slopes + 2 * middle**half * _bend(middle, step, half)


def _polynomial_terms(x: Value, y: Value) -> tuple[Value, ...]:
    # x² − y² has a sum for each sign, since sparse rows take a slow path where a sum cancels.
    change = (x + y) * (x - y)
    return (x + y) ** 2, (x - y) ** 2, larger(change, 0), smaller(change, 0)


def _polynomial_distance(
    sums: Value, differences: Value, gains: Value, losses: Value, *, gamma: float, coef0: float, degree: float
) -> Value:
    """A sum of parts that are not negative, since the plain formula cancels for close rows.

    Before the power is taken, k(x,x) and k(y,y) are `middle` ± `step`, and k(x,y) is `between`.
    """
    together, apart, power = gamma / 4 * sums + coef0, gamma / 4 * differences, int(degree)
    # Where the powers could overflow or underflow, the pair is computed in units of its own size.
    size, limit = together + apart, 2 ** (600 / power)
    unit = np.where((size > limit) | ((size > 0) & (size < 1 / limit)), size, 1)
    together, apart, step = together / unit, apart / unit, abs(gamma / 2 * (gains + losses)) / unit
    middle, between = together + apart, together - apart
    if power % 2:
        fall = 2 * apart * _slope(middle, between, power)
    else:  # y is then close to −x too
        fall = 4 * apart * together * _slope(middle**2, between**2, power // 2)
    distance = np.sqrt(2 * fall + step**2 * _bend(middle, step, power))
    return np.where(distance == 0, 0, distance * unit ** (power / 2))


POLYNOMIAL = entry(
    "polynomial",
    aliases=("poly",),
    formula="(γ x·y + coef0)^degree",
    summary="The dot product of all products of up to degree columns. gamma defaults to 1/n.",
    parameters={"degree": 3, "gamma": None, "coef0": 1},
    configure=_check,
    term=INNER_PRODUCT.term,
    finish=_polynomial,
    bounds=UNBOUNDED,
    is_metric=True,
    as_distance=entry(
        "polynomial",
        configure=_check_definite,
        term=_polynomial_terms,
        finish=_polynomial_distance,
        traits=Trait.NEEDS_FLOAT64,
    ),
)

SIGMOID = entry(
    "sigmoid",
    formula="tanh(γ x·y + coef0)",
    summary="Not positive definite, so it has no distance. gamma defaults to 1/n.",
    parameters={"gamma": None, "coef0": 1},
    configure=_check,
    term=INNER_PRODUCT.term,
    finish=lambda product, *, gamma, coef0: np.tanh(gamma * product + coef0),
    bounds=(-1, 1),
    traits=Trait.SATURATES,
)


def _gaussian_distance(length: Value, *, gamma: float) -> Value:
    scaled = length * math.sqrt(gamma)
    # For tiny lengths the distance is linear to the last bit, and their squares could underflow.
    return np.where(scaled < 1e-9, math.sqrt(2) * scaled, _distance_from_decay(scaled * scaled))


decaying = partial(entry, configure=_check, bounds=(0, 1), is_metric=True, parameters={"gamma": None})
decaying_distance = partial(
    replace, configure=_check, then=lambda length, *, gamma: _distance_from_decay(gamma * length)
)

RBF = decaying(
    "rbf",
    aliases=("gaussian",),
    formula="exp(−γ Σ (x − y)²)",
    summary="A bell curve of the Euclidean distance. gamma defaults to 1/n.",
    term=EUCLIDEAN.term,
    finish=lambda total, *, gamma: np.exp(-gamma * total),
    as_distance=decaying_distance(
        EUCLIDEAN, then=_gaussian_distance, traits=EUCLIDEAN.traits & ~Trait.PASSES_NON_FINITE
    ),
)

LAPLACIAN = decaying(
    "laplacian",
    formula="exp(−γ Σ |x − y|)",
    summary="An exponential decay of the cityblock distance. gamma defaults to 1/n.",
    term=CITYBLOCK.term,
    finish=RBF.finish,
    as_distance=decaying_distance(CITYBLOCK, traits=CITYBLOCK.traits & ~Trait.PASSES_NON_FINITE),
)

ADDITIVE_CHI2 = entry(
    "additive_chi2",
    formula="−Σ (x − y)² / (x + y)",
    summary="For histograms, which it does not normalise.",
    reference="Zhang, Marszałek, Lazebnik and Schmid 2007",
    prepare=not_negative,
    term=chi_square_term,
    finish=lambda total: 0 - total,
    bounds=(-math.inf, 0),
    traits=ON_AMOUNTS,
)

CHI2 = decaying(
    "chi2",
    formula="exp(−γ Σ (x − y)² / (x + y))",
    summary="The exponential chi-square kernel, for histograms.",
    reference=ADDITIVE_CHI2.reference,
    parameters={"gamma": 1},
    prepare=not_negative,
    term=chi_square_term,
    finish=RBF.finish,
    traits=ON_AMOUNTS,
    as_distance=decaying_distance(ADDITIVE_CHI2, finish=None, bounds=(0, math.inf)),
)
